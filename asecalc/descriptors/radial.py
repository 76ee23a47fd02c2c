"""Smooth functions of the distance between two atoms."""

from dataclasses import dataclass

import numpy as np
from ase.data import covalent_radii

from ..arrays import Array, IntArray


def pair_sizes(first: IntArray, second: IntArray) -> Array:
    """A length for pairs of elements, in Å: 1.52 for two carbons, growing more slowly than their radii.

    Bond lengths follow the radii, while contacts between atoms that are not bonded vary much less.
    """
    return 0.6 * (covalent_radii[first] + covalent_radii[second]) + 0.608


@dataclass(frozen=True)
class RadialBasis:
    """Gaussians evenly spaced in log(r / size), damped by (r / size)^-decay and a cutoff function.

    `size` is the pair's own length scale, which lines up the bonds of different elements.
    """

    n: int
    first: float
    last: float
    cutoff: float  # Å
    decay: float
    width: float = 1.0  # in units of the spacing

    def __call__(self, distances: Array, sizes: Array) -> tuple[Array, Array]:
        """Values and their derivatives by the distance, each of shape (*distances.shape, n)."""
        r = distances[..., None]
        u = np.log(r / sizes[..., None])
        centres, spacing = np.linspace(np.log(self.first), np.log(self.last), self.n, retstep=True)
        offsets = (u - centres) / (self.width * spacing)
        # The floor keeps the exponential clear of subnormal numbers, which slow every later product.
        bumps = np.exp(np.maximum(-0.5 * offsets**2 - self.decay * u, -60.0))
        x = np.minimum(r / self.cutoff, 1.0)
        inside = 1 - x**4
        values = bumps * inside**3
        slopes = values * (-offsets / (self.width * spacing) - self.decay) / r
        slopes -= bumps * (12 / self.cutoff * inside**2 * x**3)
        return values, slopes
