"""`asecalc reaction`."""

import argparse
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from .jobs import INPUT, Report, rows_for
from .output import Column, Row, number, table
from .thermo_options import FORMATION_COLUMNS, add_model_options, conditions_of, conditions_row, rounded

COLUMNS = (
    INPUT,
    number("ΔH kcal/mol", "dh_kcalmol"),
    number("± 1σ", "uncertainty_kcalmol"),
    number("ΔG kcal/mol", "dg_kcalmol"),
    number("± 1σ", "dg_uncertainty_kcalmol"),
    number("ΔS cal/mol/K", "ds_calmolk"),
    number("T K", "temperature_k"),
)
_SPECIES = (
    Column("n", lambda one: f"{one['coefficient']:+g}", numeric=True),
    *FORMATION_COLUMNS,
    Column("from", lambda one: one["source"]),
)


def add_parser(commands: Any) -> argparse.ArgumentParser:
    summary = "ΔH and ΔG of gas-phase reactions"
    parser = commands.add_parser("reaction", help=summary, description=summary)
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="EQUATION",
        help='such as "CCO + 3 O2 -> 2 CO2 + 3 H2O"; species are SMILES, files or tabulated gases',
    )
    add_model_options(parser)
    return parser


def run(arguments: argparse.Namespace) -> Iterator[Row]:
    from ..workflows.inputs import Entry
    from ..workflows.reactions import reaction_energy

    conditions = conditions_of(arguments)

    def work(equation: str, report: Report) -> Row:
        options = {"target": arguments.target, "low_modes": arguments.low_modes, "conditions": conditions}
        row = rounded(asdict(reaction_energy(equation, arguments.baseline, report, **options)))
        row["species"] = list(map(rounded, row["species"]))
        return row | conditions_row(conditions) | {"baseline": arguments.baseline, "target": arguments.target}

    return rows_for([Entry(equation, {"input": equation}, {}) for equation in arguments.inputs], work)


def details(row: Row) -> str:
    return "" if "error" in row else f"{row['input']}\n{table(row['species'], _SPECIES)}"
