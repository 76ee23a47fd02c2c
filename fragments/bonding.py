"""Which atoms of a geometry are bonded, as a smooth function of the positions."""

from collections import defaultdict

import numpy as np
from ase.data import covalent_radii
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from .dual import Dual, Pair, Weight

# A pair's stretch is its distance minus its covalent radii, in Å. The bond fades between these two values,
# where the bond's own restoring force is near its largest and so dwarfs any force that the fading adds.
WHOLE_BELOW = 0.35
ABSENT_ABOVE = 0.75
# Two atoms that share n neighbours have their stretch magnified by 1 + SCREENING n². That tells the diagonals
# of small rings and cages (n = 2 or 3) from real bonds, which are hardly stretched at all.
SCREENING = 0.25


def bond_weights(numbers: ArrayLike, positions: ArrayLike) -> dict[Pair, Weight]:
    """Weights in (0, 1] for the pairs i < j that are at least partly bonded; positions in Å.

    A whole bond has the float 1.0. A partial one has a `Dual`, which carries its derivatives.
    """
    radii = covalent_radii[np.asarray(numbers, dtype=int)]
    xyz = np.asarray(positions, dtype=float)
    pairs = KDTree(xyz).query_pairs(2 * radii.max() + ABSENT_ABOVE, output_type="ndarray")
    stretches = np.linalg.norm(xyz[pairs[:, 0]] - xyz[pairs[:, 1]], axis=1) - radii[pairs].sum(axis=1)
    near = stretches < ABSENT_ABOVE
    stretch_of = {
        (i, j): Dual(stretch, {(i, j): 1.0})
        for (i, j), stretch in zip(pairs[near].tolist(), stretches[near].tolist(), strict=True)
    }
    unscreened: defaultdict[int, dict[int, Weight]] = defaultdict(dict)
    for (i, j), stretch in stretch_of.items():
        unscreened[i][j] = unscreened[j][i] = _fade(stretch)

    weights = {}
    for (i, j), stretch in stretch_of.items():
        weight = unscreened[i][j]
        if common := unscreened[i].keys() & unscreened[j].keys():
            shared = sum(unscreened[i][k] * unscreened[j][k] for k in common)
            weight = _fade(stretch * (1 + SCREENING * shared * shared))
        if float(weight) > 0:
            weights[i, j] = weight
    return weights


def find_bonds(numbers: ArrayLike, positions: ArrayLike) -> list[Pair]:
    """The pairs i < j that are more bonded than not.

    >>> find_bonds([8, 1, 1], [[0, 0, 0], [0.96, 0, 0], [-0.24, 0.93, 0]])
    [(0, 1), (0, 2)]
    """
    return sorted(pair for pair, weight in bond_weights(numbers, positions).items() if float(weight) > 0.5)


def _fade(stretch: Dual) -> Weight:
    """A quintic step from 1 to 0, whose first two derivatives vanish at both ends."""
    width = ABSENT_ABOVE - WHOLE_BELOW
    t = (stretch.value - WHOLE_BELOW) / width
    if not 0 < t < 1:
        return float(t <= 0)
    slope = -30 * (t * (1 - t)) ** 2 / width
    return Dual(1 - t**3 * (10 - 15 * t + 6 * t * t), (stretch * slope).slopes)
