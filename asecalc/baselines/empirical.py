"""The dispersion and geometric counterpoise terms of a level."""

import numpy as np
from dftd3.interface import DispersionModel, GeometricCounterpoise, RationalDampingParam, ZeroDampingParam

from ..arrays import Array
from ..structure import Structure
from ..units import BOHR, HARTREE
from .d2 import damped_d2
from .levels import Level

_DAMPINGS = {"D3(BJ)": RationalDampingParam, "D3": ZeroDampingParam}


def dftd3_name(method: str) -> str:
    return method.replace("b3lyp5", "b3lyp").replace("-", "")


def named_dispersion(method: str, variant: str | None, structure: Structure) -> float | None:
    """The term, in eV, that a run of this name has, or `None` if that cannot be worked out here."""
    if variant is None:
        return damped_d2(structure)[0] if method == "wb97x-d" else 0.0
    try:
        damping = _DAMPINGS[variant](method=dftd3_name(method), atm=False)
    except (KeyError, RuntimeError):
        return None
    model = DispersionModel(structure.numbers, structure.positions / BOHR)
    return float(model.get_dispersion(damping, grad=False)["energy"]) * HARTREE


def empirical_terms(level: Level, structure: Structure) -> tuple[float, Array]:
    """Energy (eV) and gradient (eV/Å)."""
    numbers, positions = structure.numbers, structure.positions / BOHR
    terms = []
    if level.d3bj or level.d3zero:
        damping = _DAMPINGS["D3(BJ)" if level.d3bj else "D3"](method=level.d3bj or level.d3zero, atm=False)
        terms.append(DispersionModel(numbers, positions).get_dispersion(damping, grad=True))
    if level.gcp:
        method, basis = level.gcp
        terms.append(
            GeometricCounterpoise(numbers, positions, method=method, basis=basis).get_counterpoise(True)
        )
    energy, gradient = damped_d2(structure) if level.d2 else (0.0, np.zeros_like(positions))
    return (
        energy + sum(float(term["energy"]) for term in terms) * HARTREE,
        gradient + sum(term["gradient"] for term in terms) * (HARTREE / BOHR),
    )
