"""`asecalc rank`."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from .jobs import INPUT, Report, entries_of, rows_for
from .output import Column, Row, UsageError, number
from .saving import add_jobs_option, require_free
from .thermo_options import (
    FORMATION_COLUMNS,
    UNSEEN,
    add_model_options,
    conditions_of,
    formation_row,
    rounded,
)

COLUMNS = (
    INPUT,
    Column("conformer", lambda row: str(row.get("conformer", "")), numeric=True),
    Column("formula", lambda row: row["formula"]),
    Column("rank", lambda row: str(row["rank"]), numeric=True),
    *FORMATION_COLUMNS[:2],
    number("relative", "relative_kcalmol"),
    number("± 1σ", "relative_uncertainty_kcalmol"),
    number("relative G", "relative_g_kcalmol"),
    Column("population", lambda row: f"{row['population']:.1%}" if "population" in row else "", numeric=True),
    UNSEEN,
)


def add_parser(commands: Any) -> argparse.ArgumentParser:
    summary = "isomers or conformers in order of stability"
    parser = commands.add_parser("rank", help=summary, description=summary)
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a SMILES, a structure file or a table")
    parser.add_argument(
        "--conformers", action="store_true", help="give each conformer of a SMILES its own row"
    )
    parser.add_argument(
        "--structures", type=Path, metavar="FILE", help="write the minima there, as extended XYZ"
    )
    add_model_options(parser)
    add_jobs_option(parser)
    parser.set_defaults(output=None)
    return parser


def run(arguments: argparse.Namespace) -> Iterator[Row]:
    import ase.io

    from ..files import replacing
    from ..workflows.ranking import rank

    conditions, entries = conditions_of(arguments), entries_of(arguments.inputs)
    if arguments.baseline == "none" and (arguments.conformers or arguments.structures):
        raise UsageError("the baseline none sees no conformers; use xtb")
    if arguments.structures:
        require_free(arguments.structures, arguments)
    if arguments.conformers:
        entries = list(_expanded(entries, arguments.jobs))
    work = partial(_work, arguments.baseline, arguments.target, arguments.low_modes)
    rows = list(rows_for(entries, work, arguments.jobs))
    done = [row for row in rows if "error" not in row]
    results = [row.pop("$result") for row in done]
    for row, place in zip(done, rank(results, conditions), strict=True):
        row |= rounded(asdict(place))
    if arguments.structures and done:
        frames = [result.formation.atoms for result in results]
        for atoms, row in zip(frames, done, strict=True):
            atoms.info |= {key: row[key] for key in ("rank", "dhf298_kcalmol")}
        with replacing(arguments.structures) as unfinished:
            ase.io.write(unfinished, frames, format="extxyz")
    return iter(rows)


def order(row: Row) -> tuple[bool, str, int]:
    """For the table; JSON keeps the order of the input."""
    return ("error" in row, "", 0) if "error" in row else (False, row["formula"], row["rank"])


def _expanded(entries: Sequence[Any], jobs: int | None) -> Iterator[Any]:
    from ..errors import InputError

    for entry, row in zip(entries, rows_for(entries, _conformers, jobs), strict=True):
        if "error" in row:
            yield entry._replace(molecule=InputError(row["error"]))
        for place, atoms in enumerate(row.get("$conformers", ()), start=1):
            yield entry._replace(molecule=atoms, origin=entry.origin | {"conformer": place})


def _conformers(molecule: Any, report: Report) -> Row:
    from ..workflows.ranking import conformers

    return {"$conformers": conformers(molecule, report=report) if isinstance(molecule, str) else [molecule]}


def _work(baseline: str, target: str, low_modes: str, molecule: Any, report: Report) -> Row:
    from ..workflows.formation import formation_enthalpy
    from ..workflows.thermochemistry import thermochemistry

    if baseline == "none":
        return formation_row(formation := formation_enthalpy(molecule, baseline, target=target)) | {
            "$result": formation
        }
    gas = thermochemistry(molecule, baseline, report, target=target, low_modes=low_modes)
    return formation_row(gas.formation) | {"$result": gas}
