"""The recipe for the levels that `asecalc correct` knows, and for the molecules that `calibrate` draws on."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from ase.data import chemical_symbols

from asecalc.baselines.any_level import molecule
from asecalc.baselines.empirical import empirical_terms
from asecalc.baselines.levels import G4_GEOMETRY_LEVEL, Level, level_named
from asecalc.errors import InputError
from asecalc.models.calibrated_level import CalibratedLevel, Levels, Standards
from asecalc.outputs.spelling import parse_level
from asecalc.structure import Structure
from asecalc.thermo.scope import checked_atoms, smiles_of
from asecalc.units import KCALMOL
from asecalc.workflows.level_fit import Sample, borrowed_level, fitted_atom_energies
from asecalc.workflows.strain import bond_slopes

from ..records import Record
from ..stages import FINAL, energy_summary, within
from .data import LadderData
from .integrals import offsets
from .rungs import Rungs

# Each with the level whose heads and slopes it shares.
DIRECT = {
    level: level.replace("b3lyp5", "b3lyp").replace("+vv10", "")
    for level in (
        *(
            f"{b3lyp}/{basis}"
            for basis in ("def2-svp", "6-31g(d)", "6-311+g(d,p)", "def2-tzvp")
            for b3lyp in ("b3lyp", "b3lyp5")
        ),
        G4_GEOMETRY_LEVEL,
        "hf/def2-svp",
        *(f"{method}/def2-tzvp" for method in ("pbe0", "m06-2x", "wb97x-d", "wb97m", "wb97m+vv10")),
    )
}
BORROWED = (
    "r2scan/def2-mtzvpp",
    *(f"{b3lyp}/{basis}" for basis in ("6-31g(d) 5d", "6-31g(d,p)") for b3lyp in ("b3lyp", "b3lyp5")),
    *(f"{method}/def2-svp" for method in ("pbe0", "m06-2x", "wb97x-d")),
)
_FEWEST, _FEWEST_WITH_AN_ELEMENT = 250, 8  # labelled molecules
# Exact exchange at short range, which is where fitting errs.
_EXCHANGE = {
    "hf": 1.0,
    "b3lyp": 0.2,
    "b3lyp5": 0.2,
    "pbe0": 0.25,
    "m06-2x": 0.54,
    "wb97x-d": 0.222,
    "r2scan": 0.0,
}
_EXCHANGE |= dict.fromkeys(("wb97m", "wb97m+vv10"), 0.15)
_PULL_SIZE, _PULL_NOISE = 0.15, 0.05  # eV/Å
_MOST_HEAVY_ATOMS, _WELL_KNOWN = 7, 0.3 * KCALMOL


def train_levels(data: LadderData, rungs: Rungs) -> Levels:
    direct = [_direct(level, data, rungs) for level in DIRECT]
    borrowed = [
        _borrowed(level, direct, data, rungs) for level in BORROWED if len(data.minima_at(level)) >= _FEWEST
    ]
    return Levels(direct + borrowed, _standards(data, rungs))


def _direct(level: str, data: LadderData, rungs: Rungs) -> CalibratedLevel:
    model, records = rungs.to_g4(level, DIRECT[level]), within(FINAL, data.minima_at(level))
    fitted = CalibratedLevel(
        str(parse_level(level)),
        level,
        [model],
        _functions(level, records),
        _pulls([record for record in records if DIRECT[level] in record.gradients], DIRECT[level]),
        _offsets(level),
        fitted_atom_energies(_samples(level, records, rungs), level),
        {"n_training": sum(model.card["training"].values())},
    )
    return _tested(fitted, level, data, rungs)


def _borrowed(
    level: str, direct: Sequence[CalibratedLevel], data: LadderData, rungs: Rungs
) -> CalibratedLevel:
    records = within(FINAL, data.minima_at(level))
    functions = _functions(level, records)
    covered = _covered(records, functions)
    shuffled = [covered[index] for index in np.random.default_rng(0).permutation(len(covered))]
    name = "r2SCAN-3c" if level == "r2scan/def2-mtzvpp" else str(parse_level(level))
    fitted = borrowed_level(name, _samples(level, shuffled, rungs), functions, direct)
    pulls = _pulls([record for record in records if level in record.gradients], level)
    return _tested(
        replace(fitted, integrals=_offsets(level), pulls=pulls or fitted.pulls), level, data, rungs
    )


def _covered(records: Sequence[Record], functions: dict[str, int]) -> list[Record]:
    return [r for r in records if {chemical_symbols[z] for z in r.structure.numbers} <= functions.keys()]


def _tested(fitted: CalibratedLevel, level: str, data: LadderData, rungs: Rungs) -> CalibratedLevel:
    """With its error on the test molecules in its card. Nothing is chosen by it."""
    records = _covered(within(["test"], data.minima_at(level)), fitted.functions)
    errors = [
        bare
        + empirical_terms(level_named(fitted.empirical), s)[0]
        + sum(p.correction.energy(s) for p in fitted.parts)
        - g4
        for s, bare, g4 in _samples(level, records, rungs)
    ]
    mae = energy_summary(np.array(errors))["mae_kcalmol"]
    return replace(fitted, card=fitted.card | {"n_held_out": len(errors), "mae_kcalmol": mae})


def _samples(level: str, records: Sequence[Record], rungs: Rungs) -> list[Sample]:
    return [
        Sample(
            r.structure,
            r.energies[level] - empirical_terms(level_named(level), r.structure)[0],
            rungs.final.g4(r),
        )
        for r in records
    ]


def _functions(level: str, records: Sequence[Record]) -> dict[str, int]:
    """For the elements that have enough labels."""
    theory, counts = (
        parse_level(level),
        Counter(z for r in records for z in set(r.structure.numbers.tolist())),
    )

    def size(number: int) -> int:
        atom = molecule(
            Structure(np.array([number]), np.zeros((1, 3)), 0, 1 + number % 2), Level(None, theory.basis)
        )
        # Gaussian's 6-31G bases have six d functions, but seven f.
        cartesian = sum(atom.bas_angular(shell) == 2 for shell in range(atom.nbas)) * theory.is_cartesian
        return int(atom.nao + cartesian)

    return {chemical_symbols[z]: size(z) for z, n in sorted(counts.items()) if n >= _FEWEST_WITH_AN_ELEMENT}


def _offsets(level: str) -> dict[str, dict[str, float]]:
    method, basis = level.split("/")
    if level != G4_GEOMETRY_LEVEL:
        return offsets(basis, _EXCHANGE[method])
    # These labels are Gaussian's, and fitting costs much the same in any 6-31G basis.
    return {"fitted": {symbol: -x for symbol, x in offsets("6-31g(d,p)", _EXCHANGE[method])["exact"].items()}}


def _pulls(records: Sequence[Record], level: str) -> dict[str, float]:
    """From gradients at G4's minima, by ridge regression."""
    records = [record for record in records if record.source == "ppe"]
    slopes = [bond_slopes(record.structure) for record in records]
    if not (names := sorted({name for own in slopes for name in own})):
        return {}
    design = np.vstack([np.column_stack([own[name].ravel() for name in names]) for own in slopes])
    gradients = np.concatenate([record.gradients[level].ravel() for record in records])
    ridge = (_PULL_NOISE / _PULL_SIZE) ** 2 * np.diag([1.0 if "-" in name else 0.01 for name in names])
    return dict(
        zip(names, np.linalg.solve(design.T @ design + ridge, design.T @ gradients).tolist(), strict=True)
    )


def _standards(data: LadderData, rungs: Rungs) -> Standards:
    """This project's geometries and the `b3lyp` tier's energies, for molecules where that tier is right."""
    chosen, model = [], rungs.to_g4("b3lyp/def2-svp", "b3lyp/def2-svp")
    for record in within(FINAL, data.ppe_as_found, "b3lyp"):
        structure = record.structure.moved_to(record.structure.positions.round(4))
        estimate = record.energies["b3lyp"] + model.correction.energy(structure)
        if (structure.numbers > 1).sum() <= _MOST_HEAVY_ATOMS and abs(
            estimate - rungs.final.g4(record)
        ) < _WELL_KNOWN:
            with suppress(InputError):
                chosen.append((smiles_of(checked_atoms(structure.to_atoms())), structure, estimate))
    smiles, structures, energies = zip(*chosen, strict=True)
    numbers, positions = (
        np.concatenate([getattr(s, name) for s in structures]) for name in ("numbers", "positions")
    )
    return Standards(
        list(smiles), np.array(list(map(len, structures))), numbers, positions, np.array(energies)
    )
