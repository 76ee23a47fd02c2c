"""What a calculation was and what it found, whichever program made it."""

from dataclasses import dataclass

from ..arrays import Array, IntArray
from .spelling import Theory


@dataclass(frozen=True, eq=False)
class Run:
    """A file's last job. Anything that the file does not say is `None`."""

    program: str
    theory: Theory
    energy_hartree: float | None = None  # electronic, with dispersion and solvation
    numbers: IntArray | None = None
    positions: Array | None = None  # Å
    charge: int = 0
    multiplicity: int = 1
    empirical_hartree: float | None = None  # the dispersion and counterpoise terms in the energy
    n_basis: int | None = None
    integrals: str = "exact"  # "fitted" with def2-universal-jkfit, or "coulomb fitted" as in RIJCOSX
    solvent: str | None = None
    modified: str | None = None  # what else makes this differ from the level that it names
    optimised: bool = False  # at this level
    frequencies_cm1: Array | None = None  # at this geometry, perhaps from an earlier job; imaginary ones < 0
    failure: str | None = None  # why the run is not sound, and what to do about it

    @property
    def level(self) -> str:
        return f"{self.theory} {self.solvent}" if self.solvent else str(self.theory)


def solvation(model: str, solvent: str | None) -> str:
    return f"{model}({solvent.lower()})" if solvent else model
