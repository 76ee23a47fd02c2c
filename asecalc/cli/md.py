"""`asecalc md`."""

import argparse
from collections.abc import Iterator
from dataclasses import asdict, fields
from typing import Any

from .calculator_options import add_calculator_options, prepared
from .jobs import INPUT, Report, entries_of, rows_for
from .output import Column, Row

COLUMNS = (
    INPUT,
    Column("steps", lambda row: str(row["steps"]), numeric=True),
    Column("ps", lambda row: f"{row['time_ps']:.3f}", numeric=True),
    Column("mean K", lambda row: f"{row['mean_temperature_k']:.0f}", numeric=True),
    Column("drift meV/atom/ps", lambda row: f"{row['drift_mev_per_atom_ps']:.3f}", numeric=True),
    Column("trajectory", lambda row: row["trajectory"]),
    Column("log", lambda row: row["log"]),
)


def add_parser(commands: Any) -> argparse.ArgumentParser:
    summary = "molecular dynamics; the same command again continues a run that was stopped"
    parser = commands.add_parser("md", help=summary, description=summary)
    parser.add_argument("input", metavar="INPUT", help="a structure file with one frame, or a SMILES")
    add_calculator_options(parser)
    parser.add_argument("--steps", type=int, default=2000, help="in all; default: %(default)s")
    parser.add_argument("-o", "--output", default="md.traj", help="the trajectory; default: %(default)s")
    # Options that are not given take the defaults of `DynamicsSettings`.
    parser.add_argument("--ensemble", choices=("nvt", "nve"), help="default: nvt")
    parser.add_argument("--temperature", dest="temperature_k", type=float, metavar="K", help="default: 300")
    parser.add_argument("--timestep", dest="timestep_fs", type=float, metavar="FS", help="default: 0.5")
    parser.add_argument("--inner-steps", type=int, metavar="N", help="for each SCF; default: 3 fs of them")
    parser.add_argument("--friction", dest="friction_per_ps", type=float, metavar="1/PS", help="default: 10")
    parser.add_argument("--interval", type=int, metavar="N", help="steps between frames; default: 12")
    parser.add_argument("--seed", type=int, help="default: 0")
    return parser


def run(arguments: argparse.Namespace) -> Iterator[Row]:
    from ..workflows.dynamics import DynamicsSettings, run_dynamics

    def work(molecule: Any, report: Report) -> Row:
        given = {field.name: getattr(arguments, field.name) for field in fields(DynamicsSettings)}
        settings = DynamicsSettings(**{name: value for name, value in given.items() if value is not None})
        atoms, steps = prepared(molecule, arguments, report), arguments.steps
        return asdict(
            run_dynamics(atoms, steps, arguments.output, settings, lambda n: report(f"step {n} of {steps}"))
        )

    return rows_for(entries_of([arguments.input], one_each=True), work)
