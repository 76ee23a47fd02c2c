"""`asecalc fragments`."""

import argparse
from collections.abc import Iterator
from typing import Any

from .output import Column, Row

COLUMNS = (Column("input", lambda row: row["input"]), Column("reaction", lambda row: row["reaction"]))


def add_parser(commands: Any) -> argparse.ArgumentParser:
    summary = "balanced reactions of the connectivity-based hierarchy (CBH)"
    parser = commands.add_parser("fragments", help=summary, description=summary)
    parser.add_argument("inputs", nargs="+", metavar="SMILES")
    parser.add_argument("--rung", type=int, default=2, metavar="N", help="0 or more; default: %(default)s")
    return parser


def run(arguments: argparse.Namespace) -> Iterator[Row]:
    from fragments import FragmentError, MolGraph, cbh_reaction

    for smiles in arguments.inputs:
        try:
            reaction = cbh_reaction(MolGraph.from_smiles(smiles), arguments.rung)
        except FragmentError as error:
            yield {"input": smiles, "error": str(error)}
        else:
            yield {
                "input": smiles,
                "smiles": reaction.molecule,
                "rung": arguments.rung,
                "reactants": dict(sorted(reaction.reactants.items())),
                "products": dict(sorted(reaction.products.items())),
                "reaction": str(reaction),
            }
