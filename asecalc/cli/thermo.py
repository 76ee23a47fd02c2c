"""`asecalc thermo`."""

import argparse
import zlib
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from .jobs import INPUT, Report, entries_of
from .output import Column, Row, UsageError, number, table
from .saving import add_batch_options, require_free, saved_rows, write, write_beside
from .thermo_options import (
    FORMATION_COLUMNS,
    UNSEEN,
    add_model_options,
    conditions_of,
    conditions_row,
    formation_row,
    rounded,
)

COLUMNS = (
    INPUT,
    *FORMATION_COLUMNS,
    Column("baseline", lambda row: row["baseline"]),
    number("ΔCBH-1", "dhf298_cbh1_kcalmol"),
    number("ΔCBH-2", "dhf298_cbh2_kcalmol"),
    number("± from experiment", "experiment_uncertainty_kcalmol"),
    number("ΔHf(0 K)", "dhf0_kcalmol"),
    number("T K", "temperature_k"),
    number("H", "h_kcalmol"),
    number("G", "g_kcalmol"),
    number("S cal/mol/K", "s_calmolk"),
    number("Cp", "cp_calmolk"),
    Column("", lambda row: row.get("cbh_note", "")),
    UNSEEN,
)
_SHARES = (
    Column("atom", lambda share: f"{share['element']}{share['atom']}"),
    Column("fragment", lambda share: share["fragment"]),
    number("share kcal/mol", "kcalmol"),
)
_OF_THE_GAS = (
    "dhf0_kcalmol",
    "dhf298_ensemble_kcalmol",
    "entropy_uncertainty_calmolk",
    "symmetry_number",
    "optical_isomers",
)


def add_parser(commands: Any) -> argparse.ArgumentParser:
    summary = "gas-phase enthalpies of formation, entropies, heat capacities and Gibbs energies"
    parser = commands.add_parser("thermo", help=summary, description=summary)
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="a SMILES (its best conformer), a structure file (that one), or a table of SMILES",
    )
    add_model_options(parser)
    parser.add_argument(
        "--cbh", action="store_true", help="also give ΔHf with the classical ΔCBH corrections"
    )
    parser.add_argument("--explain", action="store_true", help="each fragment's share, as a table and an SVG")
    parser.add_argument("--pictures", type=Path, default=Path(), metavar="FOLDER", help="for those SVG files")
    parser.add_argument(
        "--cantera", type=Path, metavar="FILE", help="write NASA polynomials as Cantera's YAML"
    )
    parser.add_argument("--chemkin", type=Path, metavar="FILE", help="write them as Chemkin's THERMO block")
    add_batch_options(parser)
    return parser


def run(arguments: argparse.Namespace) -> Iterator[Row]:
    from ..thermo.nasa import Nasa7, cantera_yaml, chemkin

    conditions_of(arguments)
    exports = [pair for pair in ((arguments.cantera, cantera_yaml), (arguments.chemkin, chemkin)) if pair[0]]
    if arguments.baseline == "none" and (exports or arguments.cbh):
        raise UsageError("--cantera, --chemkin and --cbh need a baseline; xtb is the cheapest")
    paths = [path.resolve() for path in (arguments.cantera, arguments.chemkin, arguments.output) if path]
    if len(set(paths)) < len(paths):
        raise UsageError("--cantera, --chemkin and --output each need a file of their own")
    for path, _ in exports:
        require_free(path, arguments)

    settings = argparse.Namespace(**vars(arguments) | {"command": None, "inputs": None})
    named = []
    for row in saved_rows(entries_of(arguments.inputs), partial(_work, settings), arguments):
        if "nasa7" in row and "error" not in row:
            name = next(
                (value for key, value in row.items() if key.lower() == "name" and value.strip()), None
            )
            named.append((name or row["smiles"], Nasa7(row["smiles"], **row["nasa7"])))
        yield row
    for path, text_of in exports if named else ():
        write_beside(path, text_of(named), arguments)


def details(row: Row) -> str:
    if "fragments" not in row or "error" in row:
        return ""
    total = {
        "element": "all",
        "atom": "",
        "fragment": "",
        "kcalmol": sum(s["kcalmol"] for s in row["fragments"]),
    }
    return f"{row['smiles']}, drawn in {row['picture']}\n{table([*row['fragments'], total], _SHARES)}"


def _work(arguments: argparse.Namespace, molecule: Any, report: Report) -> Row:
    from ..thermo.nasa import nasa7
    from ..workflows.formation import distance_from_experiment, formation_enthalpy
    from ..workflows.thermochemistry import thermochemistry

    if arguments.baseline == "none":
        row = formation_row(formation := formation_enthalpy(molecule, "none", target=arguments.target))
    else:
        conditions = conditions_of(arguments)
        gas = thermochemistry(
            molecule, arguments.baseline, report, target=arguments.target, low_modes=arguments.low_modes
        )
        row = formation_row(formation := gas.formation) | rounded(
            {name: getattr(gas, name) for name in _OF_THE_GAS}
        )
        row |= conditions_row(conditions) | rounded(asdict(gas.under(conditions)))
        if arguments.cantera or arguments.chemkin:
            row["nasa7"] = {name: value for name, value in asdict(nasa7(gas)).items() if name != "smiles"}
    if arguments.target == "g4":
        row |= rounded({"experiment_uncertainty_kcalmol": distance_from_experiment(formation)})
    return (
        row
        | (_classical(formation) if arguments.cbh else {})
        | (_explained(formation, arguments) if arguments.explain else {})
    )


def _classical(formation: Any) -> Row:
    from ..errors import InputError
    from ..workflows.explanation import classical_cbh

    row: Row = {}
    for rung in (2, 1):
        try:
            row[f"dhf298_cbh{rung}_kcalmol"] = round(classical_cbh(formation, rung), 3)
        except InputError as error:
            row[f"dhf298_cbh{rung}_kcalmol"], row["cbh_note"] = None, f"no ΔCBH-{rung}: {error}"
    return row


def _explained(formation: Any, arguments: argparse.Namespace) -> Row:
    from rdkit.Chem.rdMolDescriptors import CalcMolFormula

    from ..workflows.explanation import explain

    explanation = explain(formation)
    svg = explanation.svg()
    # Named by its content, so that it never replaces another picture.
    picture = arguments.pictures / f"{CalcMolFormula(explanation.mol)}-{zlib.crc32(svg.encode()):08x}.svg"
    picture.parent.mkdir(parents=True, exist_ok=True)
    write(picture, svg)
    return {"fragments": [rounded(asdict(share)) for share in explanation.shares], "picture": str(picture)}
