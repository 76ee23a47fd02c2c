"""GFN2-xTB through tblite."""

from contextlib import suppress

import numpy as np
from tblite.exceptions import TBLiteRuntimeError
from tblite.interface import Calculator, Result

from ..errors import InputError, SCFError
from ..structure import Structure
from ..units import BOHR, HARTREE
from .protocol import Solution, frontier_gap

MAX_ATOMS = 2000
_RADON = 86
# tblite's `accuracy`. Its default of 1 will do for a step of dynamics, but would swamp a finite difference.
# At 3, a run at constant energy cools by up to 0.5 meV/atom/ps.
_TIGHT, _LOOSE = 0.1, 1.0
_SHORT_STEP = 0.004  # Å, of the median atom
_ANNEALING_HARTREE = 0.02  # about 6,000 K


class XtbBaseline:
    def __init__(self) -> None:
        self._previous: tuple[Structure, Calculator, Result] | None = None

    def solve(self, structure: Structure) -> Solution:
        if structure.numbers.max() > _RADON:
            raise InputError("GFN2-xTB covers the elements up to Rn")
        if len(structure) > MAX_ATOMS:
            raise InputError(f"{len(structure)} atoms are more than the xtb baseline's limit of {MAX_ATOMS}")
        previous, self._previous = self._previous, None
        result = None
        if previous and structure.is_near(previous[0]):
            before, engine, start = previous
            squares = np.sort(np.square(structure.positions - before.positions).sum(axis=1))
            engine.set(
                "accuracy", min(max(squares[(len(squares) - 1) // 2] / _SHORT_STEP**2, _TIGHT), _LOOSE)
            )
            engine.update(structure.positions / BOHR)
            with suppress(TBLiteRuntimeError):
                result = engine.singlepoint(start)
        if result is None:
            engine, result = _from_scratch(structure)
        self._previous = structure, engine, result
        gradient = result["gradient"] * (HARTREE / BOHR)
        gap = frontier_gap(result["orbital-energies"], round(result["orbital-occupations"].sum() / 2))
        return Solution(float(result["energy"]) * HARTREE, gap * HARTREE, lambda: gradient)


def _from_scratch(structure: Structure) -> tuple[Calculator, Result]:
    engine = Calculator(
        "GFN2-xTB",
        structure.numbers,
        structure.positions / BOHR,
        structure.charge,
        structure.multiplicity - 1,
    )
    engine.set("verbosity", 0)
    engine.set("accuracy", _TIGHT)
    with suppress(TBLiteRuntimeError):
        return engine, engine.singlepoint()
    # Charge sloshes between fragments when the gap closes; starting hot and cooling down settles it.
    engine.set("annealing", _ANNEALING_HARTREE)
    engine.set("mixer-damping", 0.1)
    try:
        return engine, engine.singlepoint()
    except TBLiteRuntimeError as error:
        raise SCFError(f"GFN2-xTB failed ({error}); check the geometry and the charge") from error
