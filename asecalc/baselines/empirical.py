"""The dispersion and geometric counterpoise terms of a level."""

import numpy as np
from dftd3.interface import DispersionModel, GeometricCounterpoise, RationalDampingParam

from ..arrays import Array
from ..structure import Structure
from ..units import BOHR, HARTREE
from .d2 import damped_d2
from .levels import Level


def empirical_terms(level: Level, structure: Structure) -> tuple[float, Array]:
    """Energy (eV) and gradient (eV/Å)."""
    numbers, positions = structure.numbers, structure.positions / BOHR
    terms = []
    if level.d3bj:
        damping = RationalDampingParam(method=level.d3bj, atm=False)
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
