"""Dynamics with multiple time steps, at constant energy or temperature."""

from typing import Any

import numpy as np
from ase import Atoms, units
from ase.md import VelocityVerlet
from ase.md.md import MolecularDynamics

from ..arrays import Array
from ..errors import InputError
from .surrogate import cheap_twin


class MultipleTimeStep(MolecularDynamics):
    """Reversible RESPA (Tuckerman, Berne and Martyna, J. Chem. Phys. 97, 1990, 1992), as ASE dynamics.

    One step is `inner_steps` velocity Verlet steps of `timestep` on the `xtb` tier, between two half kicks by
    the difference from the atoms' own calculator. With one inner step it is velocity Verlet on that alone.

    With `temperature_K`, each step begins with a Langevin thermostat's exact update of the momenta, and
    `heat` adds up what that puts in. The noise depends on `seed` and `nsteps` only, so a run can be resumed.
    """

    def __init__(
        self,
        atoms: Atoms,
        timestep: float,
        inner_steps: int = 6,
        temperature_K: float | None = None,
        friction: float = 0.01 / units.fs,
        seed: int = 0,
        **keywords: Any,
    ) -> None:
        if inner_steps < 1:
            raise InputError(f"there must be at least one inner step, not {inner_steps}")
        self._inner = atoms.copy()
        self._inner.calc = atoms.calc if inner_steps == 1 else cheap_twin(atoms)
        if self._inner.calc is None:
            raise InputError("inner steps need a DeltaCalculator with an SCF baseline; set them to 1")
        super().__init__(atoms, timestep * inner_steps, **keywords)
        self._verlet, self._inner_steps = VelocityVerlet(self._inner, timestep), inner_steps
        self._temperature, self._friction, self._seed = temperature_K, friction, seed
        self.heat = 0.0  # eV

    def step(self) -> None:
        if self._temperature is not None:
            self._thermostat(self._temperature)
        self._inner.positions = self.atoms.positions
        self._inner.set_momenta(self.atoms.get_momenta() + self._half_kick())
        for _ in range(self._inner_steps):
            self._verlet.step()
        self.atoms.positions = self._inner.positions
        self.atoms.set_momenta(self._inner.get_momenta() + self._half_kick())

    def _half_kick(self) -> Array | float:
        if self._inner_steps == 1:
            return 0.0
        return self.dt / 2 * (self.atoms.get_forces(md=True) - self._inner.get_forces(md=True))

    def _thermostat(self, temperature: float) -> None:
        before, kept = self.atoms.get_kinetic_energy(), np.exp(-self._friction * self.dt)
        spread = np.sqrt((1 - kept**2) * units.kB * temperature * self.atoms.get_masses())[:, None]
        noise = np.random.default_rng([self._seed, 1, self.nsteps]).standard_normal((len(self.atoms), 3))
        self.atoms.set_momenta(kept * self.atoms.get_momenta() + spread * noise)
        self.heat += self.atoms.get_kinetic_energy() - before
