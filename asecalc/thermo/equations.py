"""Chemical equations, as text and as a balance of elements."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction

from ..errors import InputError

_ARROW = re.compile(r"<=>|<->|->|=>|>>|→|⟶|⇌|\s=\s")
_PLUS = re.compile(r"\+(?![^\[\]]*\])")  # not the charge of an atom in brackets
_TERM = re.compile(r"(\d+/[1-9]\d*|\d*\.\d+|\d+)?[\s*]*(.*)", re.DOTALL)


def parse_equation(equation: str) -> dict[str, Fraction]:
    """Each species as it was written, with its coefficient; a reactant's is negative.

    >>> {name: str(n) for name, n in parse_equation("2 CO + 1/2 O2 -> C[N+](=O)[O-]").items()}
    {'CO': '-2', 'O2': '-1/2', 'C[N+](=O)[O-]': '1'}
    """
    sides = _ARROW.split(equation)
    if len(sides) != 2:
        raise InputError('an equation needs one arrow, as in "C=C + H2 -> CC"; put it in quotes')
    coefficients: dict[str, Fraction] = defaultdict(Fraction)
    for sign, side in zip((-1, 1), sides, strict=True):
        for term in map(str.strip, _PLUS.split(side)):
            match = _TERM.fullmatch(term)
            assert match
            # os.path swallows the error for a name too long, which a SMILES can be.
            number, name = (None, term) if os.path.isfile(term) else match.groups()  # noqa: PTH113
            if not name:
                raise InputError(f"a species is missing in {side.strip()!r}")
            coefficients[name] += sign * Fraction(number or 1)
    return dict(coefficients)


def require_balanced(
    coefficients: Mapping[str, Fraction], compositions: Mapping[str, Mapping[str, int]]
) -> None:
    sides: dict[str, list[Fraction]] = defaultdict(lambda: [Fraction(0)] * 2)
    for name, coefficient in coefficients.items():
        for element, n in compositions[name].items():
            sides[element][coefficient > 0] += abs(coefficient) * n
    faults = [
        f"{element} ({float(left):g} on the left, {float(right):g} on the right)"
        for element, (left, right) in sorted(sides.items())
        if left != right
    ]
    if faults:
        traps = {
            "CO": "CO is methanol, and [C-]#[O+] carbon monoxide",
            "NO": "NO is hydroxylamine, and [N]=O nitric oxide",
        }
        hints = "".join(f"; as a SMILES, {hint}" for name, hint in traps.items() if name in coefficients)
        raise InputError(f"the equation is not balanced in {' and '.join(faults)}{hints}")
