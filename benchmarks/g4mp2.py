"""G4(MP2) energies of the published GDB9 hold-out and of larger molecules, through `g4mp2_energy`."""

import argparse
from pathlib import Path

from asecalc import g4mp2_energy
from asecalc.units import KCALMOL
from training.datasets import DEFAULT_DATA
from training.ladder.data import LadderData
from training.records import Record
from training.stages import FINAL, within

from .scores import Score, report, summary


def score(record: Record, start: str) -> Score:
    """The truth is given as the correction, since total energies would hide everything."""
    b3lyp, truth = record.energies["b3lyp_2df"], record.energies["g4mp2"]
    found = g4mp2_energy(record.structure.to_atoms(), b3lyp if start == "b3lyp" else None)
    return Score(str(record.smiles), *(x / KCALMOL for x in (truth - b3lyp, found.value - truth, found.std)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--start", choices=("b3lyp", "xtb"), default="b3lyp")
    parser.add_argument("--plot", type=Path, metavar="FILE")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    arguments = parser.parse_args()
    data = LadderData(arguments.data)
    others = data.ppe + data.wider + data.thermal_frames + data.aimnet2 + data.other_levels + data.ani1ccx
    others += data.conformers + data.qm9 + data.halogens
    elsewhere = {key for record in within(FINAL, others) for key in record.molecules}
    for name, records, plot in (("GDB9", data.qm9_hold_out, arguments.plot), ("heavy", data.heavy, None)):
        scores = {record: score(record, arguments.start) for record in records}
        report(f"{name}: G4(MP2) − B3LYP, from {arguments.start}", list(scores.values()), plot)
        unseen = [scores[r] for r in records if r.molecules and elsewhere.isdisjoint(r.molecules)]
        print(f"  in no other set that any rung or its starting network saw: {summary(unseen)}")


if __name__ == "__main__":
    main()
