"""The time that `asecalc thermo` takes for a table of QM9-sized molecules on `xtb`, start to finish."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from training.datasets import DEFAULT_DATA
from training.ladder.data import LadderData

from .common import seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-n", type=int, default=1000)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    arguments = parser.parse_args()
    records = LadderData(arguments.data).qm9_hold_out
    smiles = [str(record.smiles) for record in records[:: len(records) // arguments.n][: arguments.n]]
    with tempfile.TemporaryDirectory() as folder:
        (table := Path(folder, "in.smi")).write_text("\n".join(smiles))
        command = [sys.executable, "-m", "asecalc", "thermo", table, "--baseline", "xtb"]
        taken = seconds(
            lambda: subprocess.run([*command, "-o", Path(folder, "out.json")], capture_output=True)
        )
        rows = json.loads(Path(folder, "out.json").read_text())
    print(f"{len(rows)} molecules in {taken / 60:.1f} minutes")
    print(*(f"refused {row['input']}: {row['error']}" for row in rows if "error" in row), sep="\n")


if __name__ == "__main__":
    main()
