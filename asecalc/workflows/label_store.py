"""Labels in an ASE database, each committed as it comes."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import ase.db
import numpy as np
from ase import Atoms
from ase.calculators.singlepoint import SinglePointCalculator

from ..arrays import Array
from ..errors import InputError
from ..structure import Structure

_LIGHT_COLUMNS = ["id", "energy", "forces", "key_value_pairs"]


class Outcome(NamedTuple):
    energy: float | None = None  # eV
    forces: Array | None = None
    error: str | None = None


def digest(*parts: Any) -> str:
    """Text that ASE cannot take for a number."""
    return "k" + hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def key_of(structure: Structure) -> str:
    positions = (structure.positions.round(6) + 0.0).tolist()
    return digest(structure.numbers.tolist(), positions, structure.charge, structure.multiplicity)


def with_state_arrays(structure: Structure) -> Atoms:
    """Databases and most calculators take the charge and the spin from these arrays, not from `info`."""
    atoms, first = structure.to_atoms(), np.arange(len(structure)) == 0
    atoms.set_initial_charges(structure.charge * first)
    atoms.set_initial_magnetic_moments((structure.multiplicity - 1) * first)
    return atoms


class LabelStore:
    """Rows have the keys `level`, `structure_key` and `source`; one that failed has `error` and no energy."""

    def __init__(self, path: Path, level: str) -> None:
        if path.suffix != ".db":
            raise InputError(f"the database's name must end in .db, and is {path.name}")
        if not path.parent.is_dir():
            raise InputError(f"there is no folder {path.parent} for {path.name}")
        # SQLite does its own locking, and ASE's lock file would outlive a killed run.
        self.path, self.level, self._db = path, level, ase.db.connect(path, use_lock_file=False)
        self._known: dict[
            str, tuple[int | None, str | None, bool]
        ] = {}  # the row, its error, and if it has forces
        with self._explained():
            for row in self._db.select("structure_key", columns=_LIGHT_COLUMNS, include_data=False):
                if row.level.lower() == level.lower():
                    self.level, self._known[row.structure_key] = (
                        row.level,
                        (row.id, row.get("error"), "forces" in row),
                    )

    def has(self, structure: Structure, forces: bool, retry: bool = False) -> bool:
        _, error, with_forces = self._known.get(key := key_of(structure), (None, None, False))
        return key in self._known and (not retry if error else with_forces or not forces)

    def error_of(self, structure: Structure) -> str | None:
        return self._known[key_of(structure)][1]

    def add(self, structure: Structure, outcome: Outcome, source: str) -> None:
        """It replaces an earlier failure, or an energy without forces."""
        atoms, key = with_state_arrays(structure), key_of(structure)
        earlier, earlier_error, _ = self._known.get(key, (None, None, False))
        if outcome.error and earlier and not earlier_error:
            return
        if not outcome.error:
            atoms.calc = SinglePointCalculator(atoms, energy=outcome.energy, forces=outcome.forces)
        pairs = {"level": self.level, "structure_key": key, "source": f"from {source}"}
        with self._explained():
            row = self._db.write(
                atoms, pairs | ({"error": outcome.error} if outcome.error else {}), id=earlier
            )
        self._known[key] = row, outcome.error, outcome.forces is not None

    def labels(self) -> Iterator[tuple[Structure, float, Array]]:
        """Those with forces."""
        for row in self._db.select(level=self.level):
            if "forces" in row:
                yield Structure.from_atoms(row.toatoms(), open_shell=True), row.energy, row.forces

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise OSError(
                f"cannot use the database {self.path}: {error}; what it holds is unharmed"
            ) from error
