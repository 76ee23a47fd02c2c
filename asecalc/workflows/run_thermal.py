"""Quasi-harmonic thermochemistry from a run's own frequencies, for any species."""

from dataclasses import dataclass

import numpy as np
from ase import Atoms

from ..errors import InputError
from ..outputs.run import Run
from ..structure import Structure
from ..thermo.ideal_gas import IdealGas, moments_of
from ..thermo.species import Conditions
from ..thermo.symmetry import Skeleton
from ..units import HARTREE, WAVENUMBER

NOISE_CM1 = 50.0  # an imaginary frequency below this is taken for an error of the grid


@dataclass(frozen=True)
class Thermal:
    """Total energies at the run's own level, with no learned correction."""

    zpe_hartree: float
    h_hartree: float
    g_hartree: float


def uncorrected_thermal(run: Run, conditions: Conditions | None = None, scale: float = 1.0) -> Thermal:
    """A saddle point's imaginary modes are left out. `scale` multiplies the frequencies."""
    if (gas := gas_of(run, scale)) is None or run.energy_hartree is None:
        raise InputError(run.failure or "the run has no frequencies")
    return thermal_of(gas, run.energy_hartree, conditions or Conditions())


def thermal_of(gas: IdealGas, energy_hartree: float, conditions: Conditions) -> Thermal:
    thermal, entropy, _ = gas.thermal(conditions.temperature_k, conditions.pressure_pa)
    zero_point = float(gas.quanta.sum()) / 2 / HARTREE
    enthalpy = energy_hartree + zero_point + thermal / HARTREE
    return Thermal(zero_point, enthalpy, enthalpy - conditions.temperature_k * entropy / HARTREE)


def gas_of(run: Run, scale: float = 1.0) -> IdealGas | None:
    """The one conformer, with the symmetry number that its geometry has."""
    if run.failure or run.numbers is None or run.positions is None:
        return None
    wavenumbers = np.zeros(0) if len(run.numbers) == 1 else run.frequencies_cm1
    if wavenumbers is None:
        return None
    atoms, real = Atoms(run.numbers, run.positions), np.abs(wavenumbers[wavenumbers >= -NOISE_CM1])
    symmetry = Skeleton(Structure(run.numbers, run.positions)).symmetry_number(run.positions)
    quanta, weights = scale * WAVENUMBER * np.maximum(real, 1.0), np.array([run.multiplicity / symmetry])
    return IdealGas(atoms.get_masses().sum(), moments_of(atoms), quanta, weights, quasi_harmonic=True)
