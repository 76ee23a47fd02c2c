"""GMTKN55's reaction energies and barriers, and torsion scans, against coupled cluster."""

import csv
import gzip
from collections import defaultdict
from functools import cache

import numpy as np

from asecalc.units import KCALMOL
from training.datasets import Datasets
from training.records import Record

from .common import GROUPS, Replaying, group_of, parser_for

SUBSETS = ("ISO34", "DARC", "BSR36", "MCONF", "S66", "BHPERI", "BHROT27", "BHDIV10")


class Scorer:
    def __init__(self, data: Datasets, baseline: str, target: str, labelled_only: bool) -> None:
        self._baseline, self._labelled_only = baseline, labelled_only
        self._calculator, self._narrow = Replaying(baseline, target), target == "ccsdt"
        sets = data.thermal_frames + data.aimnet2 + data.other_levels + data.ani1ccx + data.conformers
        sets += data.ppe + data.qm9 + data.halogens
        self._trained = {key for record in sets if record.split != "test" for key in record.molecules}
        self.energies = cache(self._energies)

    def covers(self, records: list[Record | None]) -> bool:
        known = all(record and (not self._labelled_only or record.has(self._baseline)) for record in records)
        return known and not (self._narrow and group_of(r.structure for r in records) != GROUPS[0])

    def is_unseen(self, records: list[Record]) -> bool:
        """Whether the largest structure's molecules are in no training set, in any conformer."""
        largest = max(len(record.structure) for record in records)
        return not any(self._trained & set(r.molecules) for r in records if len(r.structure) == largest)

    def _energies(self, record: Record) -> np.ndarray:
        """Corrected and bare, in kcal/mol."""
        corrected = self._calculator.atoms_of(record).get_potential_energy()
        return np.array([corrected, record.energies[self._baseline]]) / KCALMOL


def summarise(title: str, rows: list[tuple[str, bool, np.ndarray]]) -> None:
    for group in GROUPS:
        for kind, wanted in (("all", (True, False)), ("unseen", (True,))):
            if errors := [error for own, unseen, error in rows if own == group and unseen in wanted]:
                ours, bare = np.abs(errors).mean(axis=0)
                print(f"{title}, {group}, {kind}: n = {len(errors)}; {ours:.2f}, bare {bare:.2f}", flush=True)


def reactions(data: Datasets, scorer: Scorer, subset: str) -> None:
    rows = []
    with gzip.open(data.root / "thermo/gmtkn55/reactions.csv.gz", "rt") as lines:
        for row in (row for row in csv.DictReader(lines) if row["subset"] == subset):
            if scorer.covers(records := [data.gmtkn55.get(name) for name in row["species"].split()]):
                energy = np.array(row["coefficients"].split(), float) @ [scorer.energies(r) for r in records]
                group = group_of(record.structure for record in records)
                rows.append((group, scorer.is_unseen(records), energy - float(row["reference_kcalmol"])))
    summarise(f"{subset} MAE", rows)


def torsions(data: Datasets, scorer: Scorer) -> None:
    scans, rows = defaultdict(list), []
    for record in data.torsions:
        scans[record.series].append(record)
    for scan in filter(scorer.covers, scans.values()):
        truth = np.array([record.energies["ccsdt"] for record in scan]) / KCALMOL
        errors = np.array([scorer.energies(record) for record in scan]) - truth[:, None]
        from_minimum = np.sqrt(np.mean((errors - errors[truth.argmin()]) ** 2, axis=0))
        rows.append((group_of([scan[0].structure]), scorer.is_unseen(scan), from_minimum))
    summarise("torsions, mean RMSE from the reference's minimum", rows)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("sets", nargs="*", default=[*SUBSETS, "torsions"])
    parser.add_argument("--targets", nargs="+", default=["g4", "ccsdt", "wb97m"])
    parser.add_argument("--labelled-only", action="store_true", help="leave out what would need a new SCF")
    arguments = parser.parse_args()
    data = Datasets(arguments.data)
    for target in arguments.targets:
        print(f"Target {target}, in kcal/mol. 'Unseen': the largest species is in no training set.")
        scorer = Scorer(data, arguments.baseline, target, arguments.labelled_only)
        for name in arguments.sets:
            torsions(data, scorer) if name == "torsions" else reactions(data, scorer, name)


if __name__ == "__main__":
    main()
