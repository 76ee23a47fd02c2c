"""`asecalc thermo`."""

import argparse
from collections.abc import Iterator
from typing import Any

from .jobs import INPUT, Report, rows_for
from .output import Column, Row

COLUMNS = (
    INPUT,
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
    from ..workflows.formation import formation_enthalpy

    def work(molecule: Any, report: Report) -> Row:
        result = formation_enthalpy(molecule, arguments.baseline, report)
        return {
            "smiles": result.smiles,
            "dhf298_kcalmol": round(result.dhf298_kcalmol, 3),
            "uncertainty_kcalmol": round(result.uncertainty_kcalmol, 3),
            "baseline": result.baseline,
            "target": arguments.target,
            "unseen_fragments": result.unseen_fragments,
        }

    return rows_for(arguments.inputs, work)
