"""The inversion of ammonia: a nudged elastic band on the fast surface, then two SCFs for the barrier."""

from ase import units
from ase.build import molecule
from ase.mep import NEB
from ase.optimize import BFGS

from asecalc import DeltaCalculator, frequencies, relax, vibrations

start = molecule("NH3", calculator=DeltaCalculator("xtb"))
relax(start)
images = [start.copy() for _ in range(7)]
images[-1].positions[:, 2] *= -1
for image in images:
    image.calc = DeltaCalculator("xtb")  # each image restarts from its own density

band = NEB(images, climb=True, method="improvedtangent")
band.interpolate()
BFGS(band, logfile=None).run(fmax=0.02)
top = max(images, key=lambda image: image.get_potential_energy())
print(f"imaginary frequency {-frequencies(vibrations(top))[0]:.0f}i cm⁻¹")

accurate = DeltaCalculator()
barrier = accurate.get_potential_energy(top) - accurate.get_potential_energy(start)
print(f"barrier {barrier / (units.kcal / units.mol):.2f} kcal/mol; from spectroscopy, 5.1")
