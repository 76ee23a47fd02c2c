"""Monomials of a unit vector, from which Legendre polynomials of bond angles follow by dot products."""

from functools import cache
from itertools import product
from math import factorial, prod

import numpy as np

from ..arrays import Array, IntArray


@cache
def _powers(max_degree: int) -> IntArray:
    every = product(range(max_degree + 1), repeat=3)
    return np.array(sorted((powers for powers in every if sum(powers) <= max_degree), key=sum))


@cache
def legendre_weights(max_degree: int) -> Array:
    """W such that P_l(u·v) = Σ_m W[l, m] monomial_m(u) monomial_m(v), by the multinomial theorem."""
    powers = _powers(max_degree)
    multinomials = [factorial(sum(row)) / prod(map(factorial, row)) for row in powers.tolist()]
    series = np.zeros((max_degree + 1, max_degree + 1))
    for degree, unit in enumerate(np.eye(max_degree + 1)):
        series[degree, : degree + 1] = np.polynomial.legendre.leg2poly(unit)
    return series[:, powers.sum(axis=1)] * multinomials


@cache
def _differentiation(max_degree: int) -> Array:
    """D such that monomials @ D holds the partial derivatives of the monomials by x, y and z."""
    powers = _powers(max_degree)
    lowered = powers[None, :, :] - np.eye(3, dtype=int)[:, None, :]
    matches = (powers[:, None, None, :] == lowered).all(axis=-1)
    return (matches * powers.T).reshape(len(powers), -1).astype(float)


def monomials(directions: Array, max_degree: int) -> Array:
    """x^a y^b z^c for a + b + c ≤ max_degree: (..., 3) -> (..., m)."""
    table = np.ones((*directions.shape, max_degree + 1))
    for degree in range(max_degree):
        table[..., degree + 1] = table[..., degree] * directions
    a, b, c = _powers(max_degree).T
    return table[..., 0, a] * table[..., 1, b] * table[..., 2, c]


def monomial_gradients(values: Array, directions: Array, distances: Array, max_degree: int) -> Array:
    """Derivatives of `monomials` by the vector that was normalised: (..., m) -> (..., 3, m)."""
    partial = (values @ _differentiation(max_degree)).reshape(*directions.shape, -1)
    along = values * _powers(max_degree).sum(axis=1)  # Euler's theorem for homogeneous functions
    return (partial - directions[..., None] * along[..., None, :]) / distances[..., None, None]
