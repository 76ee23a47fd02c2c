"""The training and test data, read into one kind of record. Energies are in eV and lengths in Å."""

from __future__ import annotations

import csv
import gzip
import io
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import ase.io
import numpy as np
from ase import Atoms
from ase.units import kB

from asecalc.arrays import Array
from asecalc.baselines import levels
from asecalc.baselines.empirical import empirical_terms
from asecalc.baselines.xtb import XtbBaseline
from asecalc.errors import SCFError
from asecalc.structure import Structure
from asecalc.thermo import scope
from asecalc.thermo.elements import elements_enthalpy
from asecalc.units import BOHR, HARTREE, KCALMOL

from .split import molecule_keys, split_of

PROJECT = Path(__file__).resolve().parent.parent
DEFAULT_DATA = PROJECT.parent / "shared" / "data"
ELEMENTS = (1, 6, 7, 8, 9, 14, 15, 16, 17, 35)
ZPE_SCALE = 0.9854  # G4's and G4(MP2)'s, for B3LYP/6-31G(2df,p) frequencies
# The name of a level here: its key in the label files, and the empirical terms that those leave out.
_LABELLED_LEVELS = {
    "b3lyp": ("b3lyp/def2-svp", levels.B3LYP),
    "hf": ("hf/def2-svp", levels.HF),
    "wb97m": ("wb97m/def2-tzvpp", levels.WB97M),
    "wb97m/tzvp": ("wb97m/def2-tzvp", levels.WB97M),
}


@dataclass(eq=False)
class Record:
    """One geometry, and what is known about it by level (`dhf298` is G4's enthalpy of formation)."""

    id: str
    structure: Structure
    energies: dict[str, float] = field(default_factory=dict)
    gradients: dict[str, Array] = field(default_factory=dict)
    gaps: dict[str, float] = field(default_factory=dict)
    smiles: str | None = None

    @cached_property
    def split(self) -> str:
        return split_of(self.structure)

    @cached_property
    def is_reference(self) -> bool:
        return not molecule_keys(self.structure)

    @property
    def in_thermo_scope(self) -> bool:
        return set(self.structure.numbers) <= set(scope.ELEMENTS)

    def has(self, *names: str) -> bool:
        """Whether all these levels are known; GFN2-xTB is computed when first asked for."""
        if not all(name in self.energies for name in names if name != "xtb"):
            return False
        if "xtb" in names and "xtb" not in self.energies:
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


def _record(name: str, atoms: Atoms) -> Record:
    structure = Structure(atoms.numbers, atoms.positions, int(atoms.info.get("charge", 0)))
    return Record(name, structure, smiles=atoms.info.get("smiles"))


def _json_lines(path: Path) -> Iterator[dict[str, Any]]:
    with gzip.open(path, "rt") as lines:
        yield from map(json.loads, lines)


class Datasets:
    """The data under one folder, each set read when first used, joined with this project's own labels."""

    def __init__(self, root: Path = DEFAULT_DATA) -> None:
        self.root = root

    @cached_property
    def _labels(self) -> dict[str, dict[str, Any]]:
        merged = {row["id"]: row for row in _json_lines(self.root / "labels/queue.jsonl.gz")}
        for path in [self.root / "labels/labels.jsonl.gz", *sorted((PROJECT / "data").glob("*.jsonl.gz"))]:
            for row in _json_lines(path):
                earlier = merged.get(row["id"], {})
                by_level = {key: earlier.get(key, {}) | row.get(key, {}) for key in ("E", "G", "gap")}
                merged[row["id"]] = earlier | row | by_level
        return {name: row for name, row in merged.items() if row.get("E")}

    def _with_labels(self, record: Record) -> Record:
        row = self._labels.get(record.id)
        for name, (key, level) in _LABELLED_LEVELS.items():
            if row and key in row["E"]:
                gradient = np.array(row["G"][key]) * (HARTREE / BOHR) if key in row["G"] else None
                record.add_level(name, level, row["E"][key] * HARTREE, gradient)
                record.gaps[name] = row["gap"][key] * HARTREE
        return record

    def _labelled(self, *prefixes: str) -> list[Record]:
        return [
            self._with_labels(
                Record(
                    name,
                    Structure(np.array(row["Z"]), np.array(row["R"]), row["charge"]),
                    smiles=row.get("smiles"),
                )
            )
            for name, row in self._labels.items()
            if name.startswith(prefixes)
        ]

    @cached_property
    def thermal_frames(self) -> list[Record]:
        """Frames of dynamics, dimers, ions and small molecules, with ωB97M energies and gradients."""
        return self._labelled("f-", "small-")

    @cached_property
    def aimnet2(self) -> list[Record]:
        """Distorted, exotic frames with ωB97M energies and gradients."""
        records = []
        for atoms in read_extxyz(self.root / "forces/aimnet2_sample/aimnet2_sample.extxyz.gz"):
            record = self._with_labels(_record(atoms.info["id"], atoms))
            record.add_level("wb97m", levels.WB97M, atoms.info["ref_energy"], -atoms.arrays["ref_forces"])
            records.append(record)
        return records

    @cached_property
    def ppe(self) -> list[Record]:
        """Minima with G4's enthalpy of formation, and its electronic energy worked back from that."""
        records = [self.hydrogen]
        for atoms in read_extxyz(
            self.root / "thermo/ppe1694/ppe1694.extxyz.gz", lambda _, h: "dhf298_g4_" in h
        ):
            info, record = atoms.info, self._with_labels(_record(f"ppe-{atoms.info['ppe_index']}", atoms))
            record.energies["dhf298"] = info["dhf298_g4_kcalmol"] * KCALMOL
            thermal = info["h298_g4mp2_orca_hartree"] - info["u0_g4mp2_orca_hartree"]
            # Despite its name this ZPE has been scaled: only then do the totals match pyCBH's G4 energies.
            nuclear_motion = (thermal + info["zpe_b3lyp_unscaled_hartree"]) * HARTREE
            record.set_nuclear_motion(nuclear_motion)
            records.append(record)
        return records

    @cached_property
    def hydrogen(self) -> Record:
        """H₂, which `ppe` lacks, with G4 from pyCBH's table at the labelled frame nearest to its minimum."""
        with gzip.open(self.root / "thermo/pycbh_fragments/pycbh_fragments.csv.gz", "rt") as lines:
            row = next(row for row in csv.DictReader(lines) if row["formula"] == "H2")
        [record] = self._labelled("small-H2-0")
        u0 = float(row["u0_g4_hartree"]) * HARTREE
        thermal = 3.5 * kB * 298.15
        record.energies["dhf298"] = u0 + thermal - elements_enthalpy(record.structure.numbers)
        record.set_nuclear_motion(float(row["zpe_hartree"]) * HARTREE + thermal)
        return record

    @cached_property
    def qm9(self) -> list[Record]:
        """Minima with G4(MP2): all the smallest, then one in 30, outside the published hold-out."""
        records = []
        for atoms in read_extxyz(
            self.root / "thermo/qm9_g4mp2/qm9_g4mp2.extxyz.gz",
            lambda index, header: "holdout=F" in header and (index < 900 or index % 30 == 0),
        ):
            info, record = atoms.info, self._with_labels(_record(f"qm9-{atoms.info['qm9_index']}", atoms))
            u0, thermal = info["u0_g4mp2_hartree"], info["h298_b3lyp_hartree"] - info["u0_b3lyp_hartree"]
            record.energies["g4mp2"] = (u0 - ZPE_SCALE * info["zpe_b3lyp_hartree"]) * HARTREE
            record.energies["nuclear"] = (u0 + thermal) * HARTREE - record.energies["g4mp2"]
            records.append(record)
        return records

    @cached_property
    def halogens(self) -> list[Record]:
        """Minima of halogen compounds with G4's enthalpy of formation: the small ones, and one in five."""
        records = []
        for atoms in read_extxyz(
            self.root / "thermo/rmg_g4/halogens_g4.extxyz.gz",
            lambda _, header: "multiplicity=1" in header and "smiles_matches_geometry=T" in header,
        ):
            records.append(_record(f"rmg-{atoms.info['smiles']}", atoms))
            records[-1].energies["dhf298"] = atoms.info["dhf298_g4_kcalmol"] * KCALMOL
        return [self._with_labels(r) for i, r in enumerate(records) if len(r.structure) <= 6 or i % 5 == 0]
