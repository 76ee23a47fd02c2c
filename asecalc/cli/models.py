"""`asecalc models`."""

import argparse
from collections.abc import Iterator
from typing import Any

from .correct import add_model_option, levels_of
from .output import Column, Row, number

COLUMNS = (
    Column("level", lambda row: row["level"]),
    Column("elements", lambda row: " ".join(row["elements"])),
    number("trained on", "n_training", 0),
    number("held-out MAE kcal/mol", "mae_kcalmol"),
    number("n", "n_held_out", 0),
    Column("borrows from", lambda row: row.get("neighbour", "")),
)


def add_parser(commands: Any) -> argparse.ArgumentParser:
    summary = "the calibrated levels of theory; each takes runs with and without dispersion"
    parser = commands.add_parser("models", help=summary, description=summary)
    add_model_option(parser)
    return parser


def run(arguments: argparse.Namespace) -> Iterator[Row]:
    return map(level_row, levels_of(arguments))


def level_row(level: Any) -> Row:
    return {"level": level.name, "elements": list(level.functions)} | level.card
