"""Wall times of the fragmenter, the command line and the calculator, the last beside its bare engines."""

import argparse
import csv
import gzip
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from ase import Atoms
from tblite.ase import TBLite

from asecalc import DeltaCalculator
from asecalc.structure import Structure
from fragments import MolGraph, cbh_reaction
from training.datasets import DEFAULT_DATA

from .common import PyscfScanner, force_field_minimum, seconds

ASPIRIN = "CC(=O)Oc1ccccc1C(=O)O"


def trajectory(smiles: str, n_steps: int) -> list[Atoms]:
    """Frames about as far apart as those of dynamics at room temperature."""
    start = force_field_minimum(smiles)
    velocity = 0.005 * np.random.default_rng(0).standard_normal(start.positions.shape)
    return [
        Atoms(start.numbers, start.positions + np.sin(step / 5) * 5 * velocity) for step in range(n_steps + 1)
    ]


def per_step(forces: Callable[[Atoms], object], frames: list[Atoms]) -> float:
    forces(frames[0])
    return float(np.median([seconds(lambda frame=frame: forces(frame)) for frame in frames[1:]]))


def fragmenter(data: Path) -> None:
    with gzip.open(data / "thermo/qm9_g4mp2/qm9_g4mp2.csv.gz", "rt") as lines:
        smiles = [row["smiles"] for row in csv.DictReader(lines)][::10]
    elapsed = seconds(lambda: [cbh_reaction(MolGraph.from_smiles(text), 2) for text in smiles])
    print(f"CBH-2 from SMILES: {len(smiles) / elapsed:.0f} molecules a second (n = {len(smiles)})")


def command_line() -> None:
    for arguments in (
        ["--help"],
        ["thermo", "CCO"],
        ["thermo", "CC(=O)Nc1ccccc1"],
        ["thermo", "CCO", "--baseline", "xtb"],
    ):
        command = [sys.executable, "-m", "asecalc", *arguments]
        elapsed = seconds(lambda command=command: subprocess.run(command, check=True, capture_output=True))
        print(f"asecalc {' '.join(arguments)}: {elapsed:.2f} s")


def steps() -> None:
    for smiles in (ASPIRIN, "C" * 20):
        frames = trajectory(smiles, 50)
        ours, bare = (
            per_step(calc.get_forces, frames) for calc in (DeltaCalculator("xtb"), TBLite(verbosity=0))
        )
        print(f"xtb step, {len(frames[0])} atoms: {1000 * ours:.1f} ms; tblite alone {1000 * bare:.1f} ms")

    frames = trajectory("CC(=O)NCCO", 3)
    ours, bare = (per_step(calc.get_forces, frames) for calc in (DeltaCalculator(), PyscfScanner()))
    print(f"b3lyp step, {len(frames[0])} atoms: {ours:.2f} s; PySCF's gradient scanner {bare:.2f} s")


def learned_terms() -> None:
    correction, [one] = DeltaCalculator("xtb").potential.correction(), trajectory(ASPIRIN, 0)
    one.center(vacuum=1.5)
    for side in (2, 4, 8):
        cluster = one.repeat(side)
        elapsed = seconds(lambda c=cluster: correction.energy_and_gradient(Structure(c.numbers, c.positions)))
        print(f"learned terms alone, {len(cluster)} atoms: {1e6 * elapsed / len(cluster):.0f} µs an atom")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    fragmenter(parser.parse_args().data)
    command_line()
    steps()
    learned_terms()


if __name__ == "__main__":
    main()
