"""How the weights of a molecular grid move with the nuclei (Becke, J. Chem. Phys. 88, 2547, 1988)."""

import numpy as np

from ..arrays import Array
from ..compiled import compiled

_TINY = 1e-14


@compiled
def weight_response(points: Array, terms: Array, owner: int, nuclei: Array, shifts: Array) -> Array:
    """The gradient of Σ terms, each in proportion to its point's weight; the points move with their owner.

    A weight is P_owner / Σ P, where P_a = Π_b s(μ_ab) and μ_ab = (r_a − r_b) / R_ab. `shifts[a, b]` moves
    the boundary between two atoms of unequal size. Shapes: (3, n), (n,), (atoms, 3), (atoms, atoms).
    """
    n_atoms, n_points = len(nuclei), len(terms)
    radii = np.empty((n_atoms, n_points))
    for a in range(n_atoms):
        x, y, z = nuclei[a]
        radii[a] = np.sqrt((points[0] - x) ** 2 + (points[1] - y) ** 2 + (points[2] - z) ** 2) + _TINY

    cells = np.ones((n_atoms, n_points))
    for a in range(n_atoms):
        for b in range(a):
            length, shift = np.linalg.norm(nuclei[a] - nuclei[b]), shifts[a, b]
            for g in range(n_points):
                step, _ = _step((radii[a, g] - radii[b, g]) / length, shift)
                cells[a, g] *= step
                cells[b, g] *= 1 - step
    by_log_cell = -terms * cells / cells.sum(axis=0)
    by_log_cell[owner] += terms

    gradient, by_radius = np.zeros((n_atoms, 3)), np.zeros((n_atoms, n_points))
    for a in range(n_atoms):
        for b in range(a):
            length, shift, by_length = np.linalg.norm(nuclei[a] - nuclei[b]), shifts[a, b], 0.0
            for g in range(n_points):
                mu = (radii[a, g] - radii[b, g]) / length
                step, slope = _step(mu, shift)
                by_step = by_log_cell[a, g] / step - by_log_cell[b, g] / (1 - step)
                by_difference = by_step * slope / length
                by_radius[a, g] += by_difference
                by_radius[b, g] -= by_difference
                by_length -= by_difference * mu
            gradient[a] += by_length / length * (nuclei[a] - nuclei[b])
            gradient[b] -= by_length / length * (nuclei[a] - nuclei[b])
    for a in range(n_atoms):
        for axis in range(3):
            pull = np.sum(by_radius[a] * (nuclei[a, axis] - points[axis]) / radii[a])
            gradient[a, axis] += pull
            gradient[owner, axis] -= pull
    return gradient


@compiled
def _step(mu: float, shift: float) -> tuple[float, float]:
    """Becke's smooth step from 1 at μ = −1 to 0 at μ = 1, and its slope."""
    x, slope = mu + shift * (1 - mu * mu), 1 - 2 * shift * mu
    for _ in range(3):
        x, slope = 0.5 * x * (3 - x * x), 1.5 * slope * (1 - x * x)
    return min(max(0.5 * (1 - x), _TINY), 1 - _TINY), -0.5 * slope
