"""ΔHf(298 K) against G4 on the test molecules of ppe1694, through `formation_enthalpy`."""

import json
import sys
import time

import numpy as np

from asecalc import formation_enthalpy
from asecalc.errors import CalculatorError
from asecalc.learn.calibration import Z95
from asecalc.thermo.scope import smiles_of
from asecalc.units import KCALMOL
from training.datasets import Datasets
from training.records import Record
from training.stages import FINAL, within

from .common import parser_for

ELEMENTS = (1, 6, 7, 8, 9, 16, 17)
BROMINE = 35


def composition(record: Record) -> list[int]:
    return [np.count_nonzero(record.structure.numbers == number) for number in (*ELEMENTS, BROMINE)]


def fitted_atom_energies(data: Datasets, baseline: str) -> np.ndarray:
    """The best that the uncorrected baseline can do with one constant an element."""
    records = [record for record in within(FINAL, data.ppe, baseline) if record.in_thermo_scope]
    offsets = [record.energies["dhf298"] - record.energies[baseline] for record in records]
    return np.linalg.lstsq([composition(record) for record in records], offsets)[0]


def score(record: Record, baseline: str, from_smiles: bool, atom_energies: np.ndarray) -> dict:
    smiles, g4 = smiles_of(record.structure), record.energies["dhf298"] / KCALMOL
    row = {"id": record.id, "smiles": smiles, "bromine": BROMINE in record.structure.numbers}
    start = time.perf_counter()
    try:
        result = formation_enthalpy(smiles if from_smiles else record.structure.to_atoms(), baseline)
    except CalculatorError as error:
        return row | {"refused": str(error)}
    return row | {
        "error": result.dhf298_kcalmol - g4,
        "std": result.uncertainty_kcalmol,
        "bare": (result.baseline_energy_ev + composition(record) @ atom_energies) / KCALMOL - g4,
        "seconds": time.perf_counter() - start,
    }


def summarise(title: str, rows: list[dict]) -> None:
    scored = [row for row in rows if "error" in row]
    error, std, bare, seconds = np.array(
        [[row[key] for key in ("error", "std", "bare", "seconds")] for row in scored]
    ).T
    print(
        f"{title}: n = {len(scored)} of {len(rows)}, MAE {np.abs(error).mean():.2f}, "
        f"median {np.median(np.abs(error)):.2f}, mean signed {error.mean():+.2f}, "
        f"uncorrected {np.abs(bare).mean():.2f} kcal/mol; "
        f"{np.mean(np.abs(error) < Z95 * std):.0%} inside the 95% interval; "
        f"median σ {np.median(std):.2f} kcal/mol; median {np.median(seconds):.1f} s"
    )
    for row in sorted(scored, key=lambda row: -abs(row["error"]))[:5]:
        print(f"  {row['error']:+6.2f} ± {row['std']:.2f}  {row['smiles']}")
    for row in rows:
        if "refused" in row:
            print(f"  refused {row['smiles']}: {row['refused']}")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument(
        "--from-smiles", action="store_true", help="search conformers; the default is the set's own"
    )
    arguments = parser.parse_args()
    data = Datasets(arguments.data)
    atom_energies = fitted_atom_energies(data, arguments.baseline)
    rows = []
    for record in within(["test"], data.ppe):
        if record.in_thermo_scope:
            rows.append(score(record, arguments.baseline, arguments.from_smiles, atom_energies))
            print(json.dumps(rows[-1]), file=sys.stderr, flush=True)
    summarise("H C N O F S Cl", [row for row in rows if not row["bromine"]])
    summarise("with Br", [row for row in rows if row["bromine"]])


if __name__ == "__main__":
    main()
