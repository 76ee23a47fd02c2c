"""`asecalc thermo`."""

import argparse
from collections.abc import Iterator
from functools import partial
from typing import Any

from .output import Column, Row, progress

COLUMNS = (
    Column("input", lambda row: row["input"] + (f" #{row['frame']}" if "frame" in row else "")),
    Column("SMILES", lambda row: row["smiles"]),
    Column("ΔHf(298 K) kcal/mol", lambda row: f"{row['dhf298_kcalmol']:.2f}", numeric=True),
    Column("± 1σ", lambda row: f"{row['uncertainty_kcalmol']:.2f}", numeric=True),
    Column("baseline", lambda row: row["baseline"]),
    Column(
        "", lambda row: f"untrained: {', '.join(row['unseen_fragments'])}" if row["unseen_fragments"] else ""
    ),
)


def add_parser(commands: Any) -> argparse.ArgumentParser:
    summary = "gas-phase enthalpies of formation at 298.15 K"
    parser = commands.add_parser("thermo", help=summary, description=summary)
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="a SMILES (its best conformer) or a structure file (that one)",
    )
    parser.add_argument(
        "--baseline", choices=("b3lyp", "hf", "xtb"), default="b3lyp", help="default: %(default)s"
    )
    parser.add_argument(
        "--target", choices=("g4",), default="g4", help="the level that the result stands for"
    )
    return parser


def run(arguments: argparse.Namespace) -> Iterator[Row]:
    from ..errors import CalculatorError, InputError
    from ..workflows.formation import formation_enthalpy
    from ..workflows.inputs import read_molecules

    jobs = []
    for argument in arguments.inputs:
        molecules = read_molecules(argument)
        for frame, molecule in enumerate(molecules, start=1):
            jobs.append(({"input": argument} | ({"frame": frame} if len(molecules) > 1 else {}), molecule))

    with progress(len(jobs)) as show:

        def report(done: int, stage: str) -> None:
            show(done, f"{jobs[done][0]['input']}: {stage}")

        for done, (origin, molecule) in enumerate(jobs):
            try:
                if isinstance(molecule, InputError):
                    raise molecule
                result = formation_enthalpy(molecule, arguments.baseline, partial(report, done))
            except CalculatorError as error:
                yield origin | {"error": str(error)}
            except Exception as error:  # a fault in one molecule must not lose the others' hours
                yield origin | {"error": f"unexpected {type(error).__name__}: {error}"}
            else:
                yield origin | {
                    "smiles": result.smiles,
                    "dhf298_kcalmol": round(result.dhf298_kcalmol, 3),
                    "uncertainty_kcalmol": round(result.uncertainty_kcalmol, 3),
                    "baseline": result.baseline,
                    "target": arguments.target,
                    "unseen_fragments": result.unseen_fragments,
                }
