"""NASA seven-coefficient polynomials, and the Cantera and Chemkin files that hold them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from ase import units
from numpy.polynomial import Polynomial

from ..units import CALMOLK, KCALMOL
from .species import ROOM_TEMPERATURE, Species

RANGES = (200.0, 1000.0, 3500.0)  # K
ATMOSPHERE_BAR = 1.01325  # the standard state that both formats assume
_CHEMKIN_NAME = 16


@dataclass(frozen=True)
class Nasa7:
    """Cp/R = a₁ + a₂T + … + a₅T⁴ below and above the middle of `RANGES`; a₆ and a₇ set H and S."""

    smiles: str
    composition: dict[str, int]
    low: list[float]
    high: list[float]


def nasa7(species: Species) -> Nasa7:
    """H and S are exact at 298.15 K. They and Cp, with its slope, are continuous where the ranges meet."""
    coldest, middle, hottest = RANGES
    grid = np.r_[np.linspace(coldest, middle, 33), np.geomspace(middle, hottest, 21)[1:]]
    capacities = np.array([species.at(t).cp_calmolk for t in grid]) * CALMOLK / units.kB
    x, cold = grid / middle - 1, (grid < middle)[:, None]
    curved = x[:, None] ** [2, 3, 4]
    design = np.column_stack([np.ones_like(x), x, curved * cold, curved * ~cold])
    fit = np.linalg.lstsq(design / capacities[:, None], np.ones_like(x))[0]

    state = species.at(ROOM_TEMPERATURE, ATMOSPHERE_BAR)
    start, ranges = ROOM_TEMPERATURE, []
    enthalpy, entropy = state.h_kcalmol * KCALMOL / units.kB, state.s_calmolk * CALMOLK / units.kB
    for own in (fit[2:5], fit[5:]):
        cp = Polynomial(np.r_[fit[:2], own], domain=[0, 2 * middle]).convert()
        h, s = cp.integ(), Polynomial(cp.coef[1:]).integ()
        constants = [enthalpy - h(start), entropy - s(start) - cp.coef[0] * np.log(start)]
        ranges.append(np.r_[cp.coef, constants].tolist())
        enthalpy, entropy = h(middle) + constants[0], s(middle) + cp.coef[0] * np.log(middle) + constants[1]
        start = middle
    return Nasa7(species.smiles, species.composition, *ranges)


def cantera_yaml(named: Sequence[tuple[str, Nasa7]]) -> str:
    """A whole input file, with one ideal-gas phase. A name that recurs gets a number."""
    import yaml

    names = _unique([" ".join(name.split()) for name, _ in named], limit=1000)
    species = [
        {
            "name": name,
            "composition": dict(fit.composition),
            "thermo": {
                "model": "NASA7",
                "temperature-ranges": list(RANGES),
                "data": [[*fit.low], [*fit.high]],
            },
            "note": fit.smiles,
        }
        for name, (_, fit) in zip(names, named, strict=True)
    ]
    document = {
        "generator": "asecalc",
        "phases": [{"name": "gas", "thermo": "ideal-gas"}],
        "species": species,
    }
    return yaml.safe_dump(document, sort_keys=False, default_flow_style=None, allow_unicode=True)


def chemkin(named: Sequence[tuple[str, Nasa7]]) -> str:
    """A THERMO block. Names are cut to the format's 16 characters, and lose those that it reserves."""
    coldest, middle, hottest = RANGES
    plain = [
        re.sub(r"^(?=[^A-Za-z]|end$|ther|reac|tran|$)", "S", name, flags=re.IGNORECASE) for name, _ in named
    ]
    names = _unique([re.sub(r"[^A-Za-z0-9(),_#*-]", "_", name) for name in plain], _CHEMKIN_NAME)
    lines = ["THERMO ALL", f"{coldest:10.3f}{middle:10.3f}{hottest:10.3f}"]
    for name, (_, fit) in zip(names, named, strict=True):
        elements = [(symbol.upper(), n) for symbol, n in fit.composition.items()]
        fields = "".join(f"{symbol:2}{n:3}" for symbol, n in elements) if len(elements) <= 4 else ""
        lines += [f"! {fit.smiles}", f"{name:24}{fields:20}G{coldest:10.3f}{hottest:10.3f}{middle:8.2f}{1:7}"]
        if not fields:
            lines[-1] += "&"
            lines.append(" ".join(f"{symbol} {n}" for symbol, n in elements))
        numbers = [f"{value:15.8E}" for value in fit.high + fit.low]
        lines += [f"{''.join(numbers[5 * row : 5 * row + 5]):79}{row + 2}" for row in range(3)]
    return "\n".join([*lines, "END", ""])


def _unique(names: Sequence[str], limit: int) -> list[str]:
    """Also without regard to case, which Chemkin ignores."""
    taken: dict[str, str] = {}
    for index, name in enumerate(names, start=1):
        candidate = name[:limit]
        while candidate.lower() in taken:
            candidate = f"{name[: limit - len(str(index)) - 1]}_{index}"
            index += len(names)
        taken[candidate.lower()] = candidate
    return list(taken.values())
