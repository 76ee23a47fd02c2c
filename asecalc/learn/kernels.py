"""Kernels between points that are already scaled to unit length scale."""

import numpy as np

from ..arrays import Array


def matern52(points: Array, others: Array, others_squared: Array | None = None) -> tuple[Array, Array]:
    """k = (1 + s + s²/3) exp(−s) with s = √5 |x − z|, and g such that ∂k/∂x = g (x − z).

    Shapes: (n, d), (m, d) -> (n, m) each. `others_squared` may hold the squared norms of `others`.
    """
    if others_squared is None:
        others_squared = (others**2).sum(axis=1)
    squared = (points**2).sum(axis=1)[:, None] + others_squared - 2 * points @ others.T
    s = np.sqrt(5 * np.maximum(squared, 0.0))
    falloff = np.exp(-s)
    linear = (1 + s) * falloff
    return linear + s**2 / 3 * falloff, -5 / 3 * linear
