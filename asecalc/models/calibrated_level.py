"""The way from one level of theory's energy to G4's, for runs that other programs made."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ase.data import chemical_symbols

from ..arrays import Array, IntArray
from .equilibrium import EquilibriumModel


@dataclass(frozen=True, eq=False)
class CalibratedLevel:
    """Mappings of numbers are by element unless they say otherwise, and energies are in eV."""

    name: str  # as `parse_level` reads it
    empirical: str  # the level whose `empirical_terms` are added to the bare energy
    parts: list[EquilibriumModel]  # they add up to G4's electronic energy; a neighbour's may come first
    functions: dict[str, int]  # the size of the basis, for each element that is covered
    pulls: dict[str, float]  # eV/Å, by kind of bond: the level's slope at G4's minima
    integrals: dict[str, dict[str, float]]  # by how a run treats them: its energy above the labels'
    atom_energies: dict[str, dict[str, float]]  # for uncorrected enthalpies, "with" and "without" dispersion
    card: dict[str, Any] = field(default_factory=dict)  # training size and held-out errors


@dataclass(frozen=True, eq=False)
class Standards:
    """Small molecules at G4's minima, from which `calibrate` chooses. The energies are the model's own."""

    smiles: list[str]
    sizes: IntArray
    numbers: IntArray  # of all the molecules, one after another
    positions: Array
    g4: Array  # electronic, in eV


@dataclass(frozen=True, eq=False)
class Levels:
    levels: list[CalibratedLevel]
    standards: Standards | None = None


def over_atoms(values: Mapping[str, float], numbers: IntArray) -> float:
    """An element without a value adds nothing."""
    return sum(values.get(chemical_symbols[z], 0.0) * n for z, n in Counter(numbers.tolist()).items())
