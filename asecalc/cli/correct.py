"""`asecalc correct`."""

import argparse
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from .jobs import INPUT, Report, error_row
from .output import Column, Row, UsageError, number
from .saving import add_batch_options, saved_rows
from .thermo_options import (
    FORMATION_COLUMNS,
    UNSEEN,
    add_condition_options,
    add_target_option,
    conditions_of,
    conditions_row,
    formation_row,
    rounded,
)

_OF_THE_RUN = (
    Column("level", lambda row: row.get("level", "")),
    number("E hartree", "file_energy_hartree", 6),
    number("uncorrected H", "uncorrected_h_hartree", 6),
    number("uncorrected G", "uncorrected_g_hartree", 6),
)
COLUMNS = (
    INPUT,
    *(replace(column, despite_error=True) for column in _OF_THE_RUN),
    FORMATION_COLUMNS[0],
    number("raw ΔHf", "raw_dhf298_kcalmol"),
    *FORMATION_COLUMNS[1:],
    Column("route", lambda row: row.get("note") or row["route"]),
    UNSEEN,
)


def add_parser(commands: Any) -> argparse.ArgumentParser:
    summary = "enthalpies of formation from the outputs of Gaussian, ORCA, Q-Chem, Psi4, NWChem and xtb"
    parser = commands.add_parser("correct", help=summary, description=summary)
    parser.add_argument(
        "inputs", nargs="+", metavar="FILE", help="an output, perhaps compressed, or a folder"
    )
    add_target_option(parser)
    parser.add_argument(
        "--baseline",
        choices=("b3lyp", "hf", "xtb"),
        default="b3lyp",
        help="what is run where a file's own energy cannot be used; default: %(default)s",
    )
    add_model_option(parser)
    add_condition_options(parser)
    parser.add_argument("--scale", type=float, default=1.0, help="for the file's frequencies, in H, S and G")
    add_batch_options(parser)
    return parser


def add_model_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", action="append", default=[], metavar="FILE", help="a level from calibrate; may be repeated"
    )


def levels_of(arguments: argparse.Namespace) -> list[Any]:
    from ..errors import InputError
    from ..workflows.correction import known_levels

    try:
        return known_levels(arguments.model)
    except InputError as error:
        raise UsageError(str(error)) from error


def run(arguments: argparse.Namespace) -> Iterator[Row]:
    conditions_of(arguments)
    levels_of(arguments)
    if not 0.5 < arguments.scale < 1.5:
        raise UsageError(f"the scale of the frequencies should be near 1, not {arguments.scale:g}")
    entries = [entry for name in arguments.inputs for entry in _entries(name, arguments.output)]
    arguments.model_stamps = list(map(_stamped, arguments.model))
    settings = argparse.Namespace(**vars(arguments) | {"command": None, "inputs": None})
    return saved_rows(entries, partial(_work, settings), arguments)


def _entries(argument: str, own_output: Path | None) -> list[Any]:
    from ..errors import InputError
    from ..outputs.reading import SUFFIXES, outputs_in
    from ..workflows.inputs import Entry

    if not Path(argument).is_dir():
        return [Entry(_stamped(argument), {"input": argument}, {})]
    paths = [
        path
        for path in outputs_in(Path(argument))
        if not own_output or path.resolve() != own_output.resolve()
    ]
    nothing = InputError(f"the folder has no file whose name ends in {', '.join(SUFFIXES)}")
    return [Entry(_stamped(str(path)), {"input": str(path)}, {}) for path in paths] or [
        Entry(nothing, {"input": argument}, {})
    ]


def _stamped(name: str) -> Any:
    """With its size and time, so that a resumed batch reads a file again if it has changed."""
    from ..errors import InputError

    try:
        return name, (status := Path(name).stat()).st_size, status.st_mtime_ns
    except OSError as error:
        return InputError(f"cannot read the file: {error.strerror}")


def _work(arguments: argparse.Namespace, stamped: tuple[str, int, int], report: Report) -> Row:
    from ..outputs.reading import read_output
    from ..thermo.species import Species
    from ..workflows.correction import correct
    from ..workflows.run_thermal import gas_of, thermal_of

    found, conditions = read_output(Path(stamped[0])), conditions_of(arguments)
    if found.failure:
        return {"error": found.failure}
    row: Row = {"program": found.program, "level": found.level, "file_energy_hartree": found.energy_hartree}
    if (gas := gas_of(found, arguments.scale)) and found.energy_hartree is not None:
        thermal = asdict(thermal_of(gas, found.energy_hartree, conditions))
        row |= conditions_row(conditions) | {f"uncorrected_{key}": round(x, 7) for key, x in thermal.items()}
    try:
        options = {"target": arguments.target, "baseline": arguments.baseline, "models": arguments.model}
        result = correct(found, report=report, **options)
    except Exception as error:
        return row | error_row(error)
    row |= formation_row(result.formation) | {"route": result.route}
    row |= rounded({"raw_dhf298_kcalmol": result.raw_dhf298_kcalmol})
    if result.reason:
        row["note"] = f"recomputed in the gas phase, since {result.reason}"
    if gas:
        row |= rounded(asdict(Species("", {}, gas, result.formation.estimate, 0.0).under(conditions)))
    return row
