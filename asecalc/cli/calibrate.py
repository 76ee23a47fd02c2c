"""`asecalc calibrate`."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .jobs import Report, rows_for
from .models import COLUMNS as LEVEL_COLUMNS
from .models import level_row
from .output import Column, Row, number, table

COLUMNS = (LEVEL_COLUMNS[0], Column("", lambda row: row["status"]))
_CURVE = (
    number("molecules", "n", 0),
    number("cross-validated MAE", "cv_mae_kcalmol"),
    number("expected against G4", "mae_kcalmol"),
)


def add_parser(commands: Any) -> argparse.ArgumentParser:
    summary = "teach asecalc correct another level of theory"
    how = "The first call writes inputs. Run them, leave the outputs beside them, and repeat the call."
    parser = commands.add_parser("calibrate", help=summary, description=f"{summary}. {how}")
    parser.add_argument("level", metavar="LEVEL", help="method/basis, as your program spells them")
    programs = ("pyscf", "gaussian", "orca", "qchem", "psi4", "nwchem")
    parser.add_argument(
        "--program", choices=programs, default="pyscf", help="default: pyscf, which is run at once"
    )
    parser.add_argument(
        "--folder", type=Path, help="for the inputs and outputs; default: named after the level"
    )
    parser.add_argument("-n", type=int, default=60, help="molecules; default: %(default)s")
    parser.add_argument(
        "--elements", nargs="+", metavar="SYMBOL", help="default: H C N O, or those of --like"
    )
    parser.add_argument("--like", nargs="+", default=[], metavar="SMILES", help="molecules such as yours")
    parser.add_argument("--keywords", default="", help="more for each input, such as a grid or dispersion")
    parser.add_argument("--output", "-o", type=Path, metavar="FILE", help="default: model.npz in the folder")
    return parser


def run(arguments: argparse.Namespace) -> Iterator[Row]:
    from ..workflows.calibration import calibrate
    from ..workflows.inputs import Entry

    def work(level: str, report: Report) -> Row:
        names = ("program", "folder", "n", "elements", "like", "keywords", "output")
        done = calibrate(level, report=report, **{name: getattr(arguments, name) for name in names})
        row = {"folder": str(done.folder), "n_waiting": done.n_waiting, "unusable": done.unusable}
        waiting = (
            f"{done.n_waiting} inputs in {done.folder} have no output yet; run them, and repeat this command"
        )
        if done.level is None:
            return row | {"level": level, "status": waiting}
        status = f"saved as {done.model}; use it with asecalc correct --model" + f". {waiting}" * bool(
            done.n_waiting
        )
        return level_row(done.level) | row | {"model": str(done.model), "status": status}

    return (
        {"level": arguments.level} | row
        for row in rows_for([Entry(arguments.level, {"input": arguments.level}, {})], work)
    )


def details(row: Row) -> str:
    unusable = [f"not used: {name}: {cause}" for name, cause in row.get("unusable", {}).items()]
    return "\n".join([table(row["curve"], _CURVE), *unusable] if "curve" in row else unusable)
