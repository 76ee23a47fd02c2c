"""The data sets of minima, and which of their molecules the ladder may learn from."""

import csv
import gzip
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from rdkit import Chem, rdBase
from scipy.spatial.distance import pdist

from asecalc.baselines import LEVEL_NAMES
from asecalc.baselines.levels import G4_GEOMETRY_LEVEL, level_named
from asecalc.calculator import DeltaCalculator
from asecalc.errors import CalculatorError, InputError
from asecalc.models.potential import Potential
from asecalc.models.storage import shipped_model
from asecalc.structure import Structure
from asecalc.thermo.conformers import candidate_conformers
from asecalc.thermo.elements import elements_enthalpy
from asecalc.thermo.scope import checked_smiles, smiles_of
from asecalc.units import HARTREE, KCALMOL
from asecalc.workflows.minima import cheap_surface, relaxed
from fragments.bonding import find_bonds

from ..datasets import PROJECT, ZPE_SCALE, Datasets, json_lines
from ..records import Record, read_extxyz, record_of
from ..split import smiles_keys, split_of_keys

MINIMA = PROJECT / "data/minima.jsonl.gz"


@dataclass(frozen=True, eq=False)
class Entry:
    """An enthalpy of formation (eV) that is known by its SMILES."""

    source: str
    smiles: str
    dhf298: float

    @property
    def id(self) -> str:
        return f"{self.source}-{self.smiles}"

    @cached_property
    def molecules(self) -> list[str]:
        return smiles_keys(self.smiles)

    @property
    def split(self) -> str:
        return split_of_keys(self.molecules)


class LadderData(Datasets):
    def _rows(self, name: str) -> Iterator[dict[str, str]]:
        with gzip.open(self.root / "thermo" / name, "rt") as lines:
            yield from csv.DictReader(lines)

    @cached_property
    def entries(self) -> list[Entry]:
        """G4 values in scope, from every set."""
        found = [("ppe", smiles_of(r.structure), r.energies["dhf298"]) for r in self.ppe if r.in_thermo_scope]
        found += [
            ("tcit", row["smiles"], float(row["dhf298_g4_kcalmol"]) * KCALMOL)
            for row in self._rows("tcit_g4/tcit_g4.csv.gz")
            if row["smiles_matches_inchikey"] == "True"
        ]
        found += [
            ("chon", row["smiles"], float(row["dhf298_g4_kcalmol"]) * KCALMOL)
            for row in self._rows("rmg_g4/no_geometry_g4.csv.gz")
            if row["multiplicity"] == "1"
        ]
        found += [("rmg", str(r.smiles), r.energies["dhf298"]) for r in self.all_halogens]
        return _in_scope(found)

    @cached_property
    def measured(self) -> list[Entry]:
        """Experimental values in scope: PPE1694's, then ATcT's or else the NIST WebBook's."""
        found = [
            ("ppe", smiles_of(record.structure), record.energies["experiment"])
            for record in self.ppe
            if record.in_thermo_scope and "experiment" in record.energies
        ]
        for row in self._rows("exp_dhf/exp_dhf.csv.gz"):
            source = "atct" if row["dhf298_atct_kcalmol"] else "webbook"
            found.append((source, row["smiles"], float(row[f"dhf298_{source}_kcalmol"]) * KCALMOL))
        return _in_scope(found)

    @cached_property
    def wider(self) -> list[Record]:
        """Molecules of `entries` at the minima that `training.ladder.geometries` found for them."""
        entries, records = {entry.id: entry for entry in self.entries}, []
        for row in json_lines(MINIMA):
            entry, structure = entries[row["id"]], Structure(np.array(row["Z"]), np.array(row["R"]))
            energies = {
                "dhf298": entry.dhf298,
                "enthalpy": entry.dhf298 + elements_enthalpy(structure.numbers),
            }
            records.append(self._with_labels(Record(entry.id, structure, energies, smiles=entry.smiles)))
        return records

    @cached_property
    def ppe_as_found(self) -> list[Record]:
        """PPE1694 at the minima that `thermo` reaches from its structures, a few mÅ away."""
        surface, records = cheap_surface("g4-geometry"), []
        for record in self.ppe:
            if record.in_thermo_scope:
                with suppress(CalculatorError):
                    records.append(_as_found(record, surface))
        return records

    def minima_at(self, level: str) -> list[Record]:
        """Those in scope that have G4 and this level, at the geometries of their labels."""
        if level == G4_GEOMETRY_LEVEL:
            return self._in_qm9 + self._pycbh
        return [record for record in self.ppe if record.in_thermo_scope and record.has(level)]

    @cached_property
    def _in_qm9(self) -> list[Record]:
        """Where QM9 has the same conformer as PPE1694, its B3LYP energy goes with that set's G4."""
        by_molecule, records = defaultdict(list), []
        for record in self.qm9_rest + self.qm9_hold_out:
            by_molecule[len(record.structure), *record.molecules].append(record)
        for record in self.ppe:
            for other in by_molecule[len(record.structure), *record.molecules]:
                ours, theirs = (np.sort(pdist(one.structure.positions)) for one in (record, other))
                if np.allclose(ours, theirs, atol=0.02):
                    energies = record.energies | {G4_GEOMETRY_LEVEL: other.energies[G4_GEOMETRY_LEVEL]}
                    records.append(Record(record.id, record.structure, energies))
                    break
        return records

    @cached_property
    def _pycbh(self) -> list[Record]:
        """For the elements that QM9 lacks, and H₂. The table has no geometries, so these are `thermo`'s."""
        rows = {row["smiles"]: row for row in self._rows("pycbh_fragments/pycbh_fragments.csv.gz")}
        wanted = [
            row
            for row in rows.values()
            if re.search("S|Cl|F|^H2$", row["formula"]) and row["energy_b3lyp_gtbas1_hartree"]
        ]
        surface, records = cheap_surface("g4-geometry"), []
        for row in wanted:
            with suppress(CalculatorError):
                starts, bonds = candidate_conformers(checked_smiles(row["smiles"]))
                g4 = float(row["u0_g4_hartree"]) - float(row["zpe_hartree"])
                energies = {
                    "g4": g4 * HARTREE,
                    "b3lyp_2df": float(row["energy_b3lyp_gtbas1_hartree"]) * HARTREE,
                }
                records.append(
                    Record(f"pycbh-{row['id']}", relaxed(starts[0], bonds, surface).structure, energies)
                )
        return _with_dispersion(records)

    @cached_property
    def qm9_hold_out(self) -> list[Record]:
        """The published test set."""
        return _with_dispersion(self.read_qm9(lambda _, header: "holdout=T" in header))

    @cached_property
    def qm9_rest(self) -> list[Record]:
        return _with_dispersion(self.read_qm9(lambda _, header: "holdout=F" in header))

    @cached_property
    def heavy(self) -> list[Record]:
        """For testing only: G4(MP2) for molecules larger than QM9's."""
        records = []
        for atoms in read_extxyz(self.root / "thermo/g4mp2_heavy/g4mp2_heavy.extxyz.gz"):
            info, record = atoms.info, record_of(f"heavy-{atoms.info['name']}", atoms)
            record.energies["g4mp2"] = (
                info["u0_g4mp2_hartree"] - ZPE_SCALE * info["zpe_b3lyp_hartree"]
            ) * HARTREE
            record.energies["b3lyp_2df"] = info["energy_b3lyp_hartree"] * HARTREE
            records.append(record)
        return _with_dispersion(records)

    @cached_property
    def _withheld(self) -> set[str]:
        """QM9 is so large that it gives up only those molecules that some other test or validation has."""
        others = [entry.molecules for entry in self.entries + self.measured if entry.split != "train"]
        return set().union(*others, *(record.molecules for record in self.qm9_hold_out + self.heavy))

    def qm9_split(self, split: str) -> list[Record]:
        """`train`, or the one in a hundred that is for `validation`."""
        usable = [record for record in self.qm9_rest if self._withheld.isdisjoint(record.molecules)]
        return [
            r for r in usable if (r.id.endswith("07") and len(r.structure) > 9) == (split == "validation")
        ]


def _as_found(record: Record, surface: DeltaCalculator) -> Record:
    labelled = record.structure
    before = surface.get_potential_energy(labelled.to_atoms())
    found, after = relaxed(labelled, set(find_bonds(labelled.numbers, labelled.positions)), surface)
    energies = {name: energy for name, energy in record.energies.items() if name != "xtb"}
    for baseline in {"b3lyp", "hf"} & energies.keys():
        # With this correction the baseline has its minimum at the labelled structure, and the same curvature.
        correction = shipped_model(baseline, Potential).correction("g4-geometry")
        energies[baseline] += correction.energy(labelled) - correction.energy(found) + before - after
        energies[LEVEL_NAMES[baseline]] = energies[baseline]
    return Record(record.id, found, energies)


def _with_dispersion(records: list[Record]) -> list[Record]:
    for record in records:
        record.add_level(
            G4_GEOMETRY_LEVEL, level_named(G4_GEOMETRY_LEVEL), record.energies["b3lyp_2df"], None
        )
    return records


def _in_scope(found: list[tuple[str, str, float]]) -> list[Entry]:
    """Where a set repeats a molecule, its lowest value counts: the others are higher conformers."""
    entries = {}
    with rdBase.BlockLogs():
        for source, smiles, value in sorted(found, key=lambda item: -item[2]):
            try:
                entry = Entry(source, Chem.MolToSmiles(checked_smiles(smiles)), value)
            except InputError:
                continue
            entries[entry.id] = entry
    return [entries[name] for name in sorted(entries)]
