"""Half a picosecond of constant-energy dynamics of ethanol on the fast surface, watching the uncertainty."""

import numpy as np
from ase import units
from ase.build import molecule
from ase.md import VelocityVerlet
from ase.md.velocitydistribution import thermalize_momenta

from asecalc import DeltaCalculator

atoms = molecule("CH3CH2OH")
atoms.calc = DeltaCalculator(baseline="xtb")
thermalize_momenta(atoms, temperature_K=600, rng=np.random.default_rng(0))

times_ps, totals = [], []
with VelocityVerlet(atoms, 0.5 * units.fs, trajectory="ethanol.traj", loginterval=10) as dynamics:
    for step, _ in enumerate(dynamics.irun(1000)):
        times_ps.append(dynamics.get_time() / (1000 * units.fs))
        totals.append(atoms.get_total_energy())
        if step % 200 == 0:
            worst = atoms.calc.get_uncertainty(atoms).forces.max()
            print(
                f"{times_ps[-1]:.2f} ps  {atoms.get_temperature():4.0f} K  forces ± {worst:.3f} eV/Å at worst"
            )

drift = np.polyfit(times_ps, totals, 1)[0] / len(atoms)
print(f"drift {1000 * drift:.3f} meV/atom/ps")
