"""Enthalpy, entropy and heat capacity of an ideal gas, all from one partition function."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from ase import Atoms, units
from scipy.special import softmax, xlogy

from ..arrays import Array
from ..units import WAVENUMBER

# ħ in the units of eV, Å and amu, so that ħ²/2I and ħ√(k/m) are in eV.
HBAR: float = units._hbar * units.J * units.s
_FREE_BELOW = 100 * WAVENUMBER
_AVERAGE_MOMENT = 1e-44 * units.kg * units.m**2  # Grimme's cap on the moment of a free rotor
_LINEAR = 1e-3  # the smallest moment of inertia over the largest


@dataclass(frozen=True, eq=False)
class Rotor:
    """A hindered rotation, which replaces the harmonic well that the frequencies describe."""

    potential: Array  # eV, evenly spaced over its period
    compliance: float  # rad²/eV: one over the force constant of the harmonic well


@dataclass(frozen=True, eq=False)
class IdealGas:
    """Conformers differ in their energies and weights, and share the rest."""

    mass: float  # amu
    moments: Array  # amu Å², one for each rotation: none for an atom, two for a linear molecule
    quanta: Array  # eV, of the vibrations
    weights: Array  # of each conformer: mirror images times spin multiplicity, over the symmetry number
    energies: Array = field(default_factory=lambda: np.zeros(1))  # eV, of each conformer
    rotors: tuple[Rotor, ...] = ()
    quasi_harmonic: bool = False

    def thermal(self, temperature: float, pressure_pa: float) -> tuple[float, float, float]:
        """H(T) − H(0) in eV; S and Cp in eV/K."""
        kt = units.kB * temperature
        # Each motion gives ln q, its energy over kT, and its heat capacity over k.
        volume = kt / (pressure_pa * units.Pascal)
        total = np.array([np.log(volume * (self.mass * kt / (2 * np.pi * HBAR**2)) ** 1.5), 2.5, 2.5])
        total += _free_rotations(self.moments, kt).sum(axis=1)
        total[0] -= np.log(np.pi) * (len(self.moments) > 0)
        total += self._vibrations(kt).sum(axis=1) + _levels(self.energies / kt, self.weights)
        for rotor in self.rotors:
            # Pitzer and Gwinn: quantum oscillator × classical rotor / classical oscillator.
            total += _levels(
                rotor.potential / kt, np.full(len(rotor.potential), 2 * np.pi / len(rotor.potential))
            )
            total -= [0.5 * np.log(2 * np.pi * kt * rotor.compliance), 0.5, 0.5]
        log_q, energy, capacity = total.tolist()
        return energy * kt, (log_q + energy) * units.kB, capacity * units.kB

    def _vibrations(self, kt: float) -> Array:
        x = self.quanta / kt
        empty = -np.expm1(-x)
        harmonic = np.array([-np.log(empty), x * np.exp(-x) / empty, x**2 * np.exp(-x) / empty**2])
        if not self.quasi_harmonic:
            return harmonic
        # Grimme, Chem. Eur. J. 18, 9955 (2012), applied to ln q so that H, S and Cp agree with each other.
        moments = 1 / (2 * self.quanta / HBAR**2 + 1 / _AVERAGE_MOMENT)
        kept = 1 / (1 + (_FREE_BELOW / self.quanta) ** 4)
        return kept * harmonic + (1 - kept) * _free_rotations(moments, kt)


def moments_of(atoms: Atoms) -> Array:
    """The principal moments of inertia that belong to a rotation."""
    moments = np.sort(atoms.get_moments_of_inertia())
    return moments[moments > max(_LINEAR * min(moments[-1], 100.0), 1e-6)]


def _free_rotations(moments: Array, kt: float) -> Array:
    half = np.full(len(moments), 0.5)
    return np.array([0.5 * np.log(2 * np.pi * moments * kt / HBAR**2), half, half])


def _levels(x: Array, weights: Array) -> Array:
    """For energies x, in units of kT."""
    populations = softmax(np.log(weights) - x)
    mean = populations @ x
    entropy = -xlogy(populations, populations / weights).sum()
    return np.array([entropy - mean, mean, populations @ (x - mean) ** 2])
