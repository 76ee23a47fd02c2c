"""One kind of record for every data set. Energies are in eV and lengths in Å."""

from __future__ import annotations

import gzip
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import ase.io
import numpy as np
from ase import Atoms

from asecalc.arrays import Array
from asecalc.baselines import levels
from asecalc.baselines.empirical import empirical_terms
from asecalc.baselines.xtb import XtbBaseline
from asecalc.errors import SCFError
from asecalc.structure import Structure
from asecalc.thermo import scope
from asecalc.thermo.elements import elements_enthalpy

from .split import molecule_keys, split_of_keys

ELEMENTS = (1, 6, 7, 8, 9, 14, 15, 16, 17, 35)


@dataclass(eq=False)
class Record:
    """One geometry, and what is known about it by level (`dhf298` is G4's enthalpy of formation)."""

    id: str
    structure: Structure
    energies: dict[str, float] = field(default_factory=dict)
    gradients: dict[str, Array] = field(default_factory=dict)
    gaps: dict[str, float] = field(default_factory=dict)
    smiles: str | None = None
    series: str | None = None  # conformers of one molecule, or a scan: only their differences are reliable

    @property
    def source(self) -> str:
        return self.id.split("-")[0]

    @cached_property
    def molecules(self) -> list[str]:
        return molecule_keys(self.structure)

    @cached_property
    def split(self) -> str:
        return split_of_keys(self.molecules)

    @cached_property
    def is_reference(self) -> bool:
        return not self.molecules

    @property
    def in_thermo_scope(self) -> bool:
        return set(self.structure.numbers) <= set(scope.ELEMENTS)

    def has(self, *names: str) -> bool:
        """Whether all these levels are known; GFN2-xTB is computed when first asked for."""
        stored = all(name in self.energies for name in names if name != "xtb")
        return stored and ("xtb" not in names or self._xtb_converges)

    @cached_property
    def _xtb_converges(self) -> bool:
        if "xtb" in self.energies:
            return True
        try:
            solution = XtbBaseline().solve(self.structure)
        except SCFError:
            return False
        self.energies["xtb"], self.gradients["xtb"] = solution.energy, solution.gradient()
        self.gaps["xtb"] = solution.gap
        return True

    def set_nuclear_motion(self, energy: float) -> None:
        """Store H(298.15 K) − E(electronic), and with it work G4's electronic energy back from `dhf298`."""
        self.energies["nuclear"] = energy
        self.energies["g4"] = self.energies["dhf298"] + elements_enthalpy(self.structure.numbers) - energy

    def add_level(self, name: str, level: levels.Level, energy: float, gradient: Array | None) -> None:
        """Store an SCF result together with its level's dispersion and counterpoise terms."""
        extra_energy, extra_gradient = empirical_terms(level, self.structure)
        self.energies[name] = energy + extra_energy
        if gradient is not None:
            self.gradients[name] = gradient + extra_gradient


def far_apart(first: Record, second: Record) -> Record:
    """Two molecules out of each other's reach, with the sums of their energies."""
    one, other = first.structure, second.structure
    structure = Structure(
        np.r_[one.numbers, other.numbers],
        np.r_[one.positions, other.positions + 1000.0],
        one.charge + other.charge,
    )
    energies = {
        name: e + second.energies[name] for name, e in first.energies.items() if name in second.energies
    }
    return Record(f"separated-{first.id}+{second.id}", structure, energies)


def read_extxyz(
    path: Path, wanted: Callable[[int, str], bool] = lambda index, header: True
) -> Iterator[Atoms]:
    """Closed-shell frames of the supported elements. `wanted` spares parsing the rest of a large file."""
    with gzip.open(path, "rt") as lines:
        for index, count in enumerate(lines):
            block = [count, *(next(lines) for _ in range(int(count) + 1))]
            if wanted(index, block[1]):
                atoms = next(ase.io.iread(io.StringIO("".join(block)), format="extxyz"))
                in_scope = atoms.info.get("multiplicity", 1) == 1 and abs(atoms.info.get("charge", 0)) <= 1
                if in_scope and set(atoms.numbers) <= set(ELEMENTS):
                    yield atoms


def record_of(name: str, atoms: Atoms) -> Record:
    structure = Structure(atoms.numbers, atoms.positions, int(atoms.info.get("charge", 0)))
    return Record(name, structure, smiles=atoms.info.get("smiles"))
