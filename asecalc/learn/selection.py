"""Reduce a cloud of points to a few directions and a few representatives."""

import numpy as np

from ..arrays import Array, IntArray
from .kernels import matern52


def principal_axes(points: Array, n: int) -> tuple[Array, Array]:
    """The n directions of largest variance, as columns, and the standard deviation along each."""
    centred = points - points.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(points))
    return axes[:, ::-1][:, :n], np.sqrt(np.maximum(variances[::-1][:n], 0.0))


def inducing_indices(points: Array, n: int, rng: np.random.Generator) -> IntArray:
    """Up to n points, each drawn in proportion to the variance that the earlier ones leave unexplained.

    This is the randomly pivoted Cholesky factorisation (Chen, Epperly, Tropp and Webber, 2022). It covers
    rare points as well as dense regions, and never picks a duplicate.
    """
    squared = (points**2).sum(axis=1)
    factor = np.zeros((min(n, len(points)), len(points)))
    unexplained = np.ones(len(points))
    chosen: list[int] = []
    while len(chosen) < len(factor) and unexplained.max() > 1e-5:
        pivot, done = rng.choice(len(points), p=unexplained / unexplained.sum()), factor[: len(chosen)]
        column = matern52(points[[pivot]], points, squared)[0][0] - done[:, pivot] @ done
        factor[len(chosen)] = column / np.sqrt(unexplained[pivot])
        unexplained = np.maximum(unexplained - factor[len(chosen)] ** 2, 0.0)
        chosen.append(pivot)
    return np.array(chosen)
