"""Relax formaldehyde on the default surface (B3LYP plus the learned correction) with ASE's BFGS."""

from ase.build import molecule
from ase.optimize import BFGS

from asecalc import DeltaCalculator

atoms = molecule("H2CO")
atoms.calc = DeltaCalculator()
BFGS(atoms, trajectory="formaldehyde.traj").run(fmax=0.01)

uncertainty = atoms.calc.get_uncertainty(atoms)
print(f"energy {atoms.get_potential_energy():.3f} ± {uncertainty.energy:.3f} eV")
print(f"C=O {atoms.get_distance(0, 1):.2f} Å, C–H {atoms.get_distance(1, 2):.2f} Å")
