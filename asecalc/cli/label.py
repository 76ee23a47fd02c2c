"""`asecalc label`."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from .jobs import INPUT, entries_of
from .output import Column, Row, UsageError, number, progress
from .saving import add_jobs_option, add_scheduler_option

COLUMNS = (
    INPUT,
    Column("level", lambda row: row["level"]),
    number("structures", "n_structures", 0),
    number("new", "n_new", 0),
    Column("database", lambda row: row["database"]),
)


def add_parser(commands: Any) -> argparse.ArgumentParser:
    summary = "energies and forces at any level, into a database that a rerun completes"
    parser = commands.add_parser("label", help=summary, description=summary)
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a SMILES, a structure file or a table")
    oracle = parser.add_mutually_exclusive_group(required=True)
    oracle.add_argument(
        "--level", help='method/basis, such as "CCSD(T)/cc-pVTZ" or PBE0-D3BJ/def2-SVP; or xtb'
    )
    oracle.add_argument(
        "--calculator", metavar="MODULE:NAME", help="a class or function that gives an ASE calculator"
    )
    parser.add_argument("--output", "-o", type=Path, default=Path("labels.db"), help="default: %(default)s")
    parser.add_argument(
        "--sample", choices=("conformers", "modes", "md", "torsions"), help="default: as given"
    )
    parser.add_argument(
        "-n", type=int, help="samples for each molecule (default: 50), or how many structures to take"
    )
    parser.add_argument(
        "--temperature", "-T", type=float, default=500.0, metavar="K", help="default: %(default)s"
    )
    parser.add_argument("--select", choices=("diversity", "uncertainty"), help="choose the n by this")
    parser.add_argument("--model", metavar="FILE", help="whose uncertainty; default: the xtb tier's")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--charge", type=int, help="default: what the SMILES or the file says, else 0")
    parser.add_argument("--multiplicity", type=int, help="default: likewise, else the lowest")
    parser.add_argument("--no-forces", action="store_true", help="energies only")
    parser.add_argument("--retry", action="store_true", help="repeat the calculations that failed")
    parser.add_argument("--gpu", action="store_true", help="through GPU4PySCF")
    add_jobs_option(parser)
    add_scheduler_option(parser)
    return parser


def run(arguments: argparse.Namespace) -> Iterator[Row]:
    from ..errors import InputError
    from ..workflows.labelling import Labelled, label, name_of
    from ..workflows.level_calculator import LevelCalculator
    from ..workflows.sampling import Sampling

    entries = entries_of(arguments.inputs)
    molecules = [entry.molecule for entry in entries if not isinstance(entry.molecule, InputError)]
    options = {
        name: getattr(arguments, name) for name in ("charge", "multiplicity", "jobs", "scheduler", "retry")
    }
    try:
        oracle = (
            LevelCalculator(arguments.level, arguments.gpu)
            if arguments.level
            else _imported(arguments.calculator)
        )
        sampling = Sampling(
            arguments.sample,
            arguments.n,
            arguments.temperature,
            arguments.select,
            arguments.model,
            arguments.seed,
        )
        with progress(1) as show:
            options |= {"forces": not arguments.no_forces, "report": lambda stage: show(0, stage)}
            done = iter(label(molecules, oracle, arguments.output, sampling, **options))
    except InputError as error:
        raise UsageError(str(error)) from error
    shared = {"level": name_of(oracle), "database": str(arguments.output)}
    for entry in entries:
        own = Labelled(error=str(entry.molecule)) if isinstance(entry.molecule, InputError) else next(done)
        row = (
            entry.origin
            | shared
            | {"n_structures": own.n_structures, "n_new": own.n_new, "n_failed": len(own.failures)}
        )
        causes = "; ".join(
            f"{n} of {own.n_structures} failed: {cause}" for cause, n in Counter(own.failures).items()
        )
        yield row | ({"error": own.error or causes} if own.error or causes else {})


def _imported(name: str) -> Any:
    sys.path.append("")  # for a module in the working directory
    try:
        return resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(f"cannot find the calculator {name}: {error}") from error
