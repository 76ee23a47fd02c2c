"""The options and columns that `thermo`, `reaction` and `rank` share."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from .output import Column, Row, UsageError, number

if TYPE_CHECKING:
    from ..thermo.species import Conditions
    from ..workflows.formation import Formation

FORMATION_COLUMNS = (
    Column("SMILES", lambda row: row.get("smiles", "")),
    number("ΔHf(298 K) kcal/mol", "dhf298_kcalmol"),
    number("± 1σ", "uncertainty_kcalmol"),
)
UNSEEN = Column(
    "", lambda row: f"untrained: {', '.join(names)}" if (names := row.get("unseen_fragments")) else ""
)


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--baseline",
        choices=("b3lyp", "hf", "xtb", "none"),
        default="b3lyp",
        help="default: %(default)s; none uses the graph alone, and gives only ΔHf(298 K)",
    )
    add_target_option(parser)
    parser.add_argument(
        "--low-modes",
        choices=("rotors", "quasi-harmonic", "harmonic"),
        default="rotors",
        help="for S, Cp, H and G; default: one-dimensional hindered rotors",
    )
    add_condition_options(parser)


def add_target_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--target",
        choices=("g4", "experiment"),
        default="g4",
        help="what ΔHf stands for; default: %(default)s",
    )


def add_condition_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--temperature", "-T", type=float, default=298.15, metavar="K", help="default: %(default)s"
    )
    state = parser.add_mutually_exclusive_group()
    state.add_argument("--pressure", type=float, metavar="BAR", help="default: 1")
    state.add_argument(
        "--concentration", type=float, metavar="MOLAR", help="in place of a pressure, such as 1"
    )


def conditions_of(arguments: argparse.Namespace) -> Conditions:
    from ..errors import InputError
    from ..thermo.species import Conditions

    try:
        conditions = Conditions(arguments.temperature, arguments.pressure, arguments.concentration)
    except InputError as error:
        raise UsageError(str(error)) from error
    if arguments.baseline == "none" and conditions != Conditions():
        raise UsageError("the baseline none gives only enthalpies at 298.15 K; use xtb for other conditions")
    return conditions


def conditions_row(conditions: Conditions) -> Row:
    if conditions.concentration_molar:
        return {
            "temperature_k": conditions.temperature_k,
            "concentration_molar": conditions.concentration_molar,
        }
    return {"temperature_k": conditions.temperature_k, "pressure_bar": conditions.pressure_bar or 1.0}


def formation_row(formation: Formation) -> Row:
    names = ("smiles", "dhf298_kcalmol", "uncertainty_kcalmol", "baseline", "target", "unseen_fragments")
    return rounded({name: getattr(formation, name) for name in names})


def rounded(row: Row) -> Row:
    """To far less than any uncertainty, and without the values that are absent."""

    def shortened(value: Any) -> Any:
        return round(float(value), 3) + 0.0 if isinstance(value, float) else value

    return {name: shortened(value) for name, value in row.items() if value is not None}
