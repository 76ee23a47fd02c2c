"""What asecalc needs from an electronic-structure engine."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from ..arrays import Array
from ..structure import Structure


@dataclass(frozen=True, eq=False)
class Solution:
    """A converged calculation. The gradient costs extra, but never a second SCF."""

    energy: float  # eV
    gap: float  # HOMO–LUMO, eV
    gradient: Callable[[], Array]  # eV/Å


class Baseline(Protocol):
    """An engine, which may keep its last density to start the next calculation from."""

    def solve(self, structure: Structure) -> Solution:
        """Raises `SCFError` rather than return anything unconverged."""
        ...


def frontier_gap(orbital_energies: Array, n_occupied: int) -> float:
    """LUMO minus HOMO; infinite where a minimal basis has no empty orbital."""
    if not 0 < n_occupied < len(orbital_energies):
        return float("inf")
    return float(orbital_energies[n_occupied] - orbital_energies[n_occupied - 1])
