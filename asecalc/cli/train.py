"""`asecalc train`."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .jobs import INPUT, Report, rows_for
from .output import Column, Row, number
from .saving import add_jobs_option

COLUMNS = (
    INPUT,
    number("frames", "n_training", 0),
    number("held out", "n_test", 0),
    number("energy MAE meV", "energy_mae_mev"),
    number("force MAE meV/Å", "force_mae_mev_per_angstrom"),
    Column("model", lambda row: row["model"]),
    Column("report", lambda row: row["report"]),
)


def add_parser(commands: Any) -> argparse.ArgumentParser:
    summary = "a potential of your own, from labelled structures"
    parser = commands.add_parser("train", help=summary, description=summary)
    parser.add_argument(
        "inputs", nargs="+", metavar="DATA", help="extended XYZ, a database, or what else ASE reads"
    )
    parser.add_argument("--output", "-o", type=Path, default=Path("model.npz"), help="default: %(default)s")
    parser.add_argument("--overwrite", action="store_true", help="replace that model and its report")
    parser.add_argument(
        "--baseline", choices=("xtb", "b3lyp", "hf", "none"), default="xtb", help="default: xtb"
    )
    parser.add_argument("--start", default="shipped", help="shipped (the default), scratch, or a model file")
    parser.add_argument(
        "--energy-key", default="energy", type=_key, help="default: energy; none to leave it out"
    )
    parser.add_argument(
        "--forces-key", default="forces", type=_key, help="default: forces; none to leave them out"
    )
    parser.add_argument("--energy-unit", default="eV", help="eV (the default), hartree, kcal/mol or kJ/mol")
    parser.add_argument("--forces-unit", default="eV/A", help="one of those with /A, or hartree/bohr")
    parser.add_argument("--gradients", action="store_true", help="the forces' key holds gradients")
    parser.add_argument("--level", help="which of a database's levels")
    parser.add_argument("--trust", action="store_true", help="do not check signs, units and levels")
    parser.add_argument("--steps", type=int, help="default: 25 for each frame, from 1,500 to 9,000")
    add_jobs_option(parser)
    return parser


def run(arguments: argparse.Namespace) -> Iterator[Row]:
    from dataclasses import fields

    from ..workflows.frames import Columns
    from ..workflows.inputs import Entry
    from ..workflows.training import train

    def work(_: str, report: Report) -> Row:
        columns = Columns(**{field.name: getattr(arguments, field.name) for field in fields(Columns)})
        options = {
            name: getattr(arguments, name) for name in ("start", "steps", "overwrite", "trust", "jobs")
        }
        done = train(
            arguments.inputs, arguments.output, arguments.baseline, columns, report=report, **options
        )
        card = dict(done.potential.card)
        return {"model": str(done.model), "report": str(done.report)} | card.pop("test") | card

    return rows_for([Entry("", {"input": " ".join(arguments.inputs)}, {})], work)


def _key(text: str) -> str | None:
    return None if text.lower() == "none" else text
