"""Turn raw signs of uncertainty into error bars that hold on data left out of the fit."""

from collections.abc import Hashable, Iterable, Mapping

import numpy as np
from scipy.optimize import minimize

from ..arrays import Array

Z95 = 1.959964


def variances(signs: Iterable[Mapping[Hashable, float]]) -> Array:
    """Of sums of independent sources, each given by its size."""
    return np.array([sum(size**2 for size in sign.values()) for sign in signs])


def calibrate_variance(components: Array, errors: Array, judges: int | None = None) -> Array:
    """Positive c such that `components @ c` is a variance whose 95% interval holds 95% of the errors.

    The mixture maximises a Laplace likelihood, since model errors have heavy tails, and is then scaled.
    With `judges`, only so many rows from the top set that scale. Shapes: (n, k), (n,) -> (k,).
    """
    sizes = components.mean(axis=0)
    sizes[sizes == 0] = np.inf  # a component that never occurs gets no weight
    start = np.log(np.mean(errors**2) / len(sizes)) * np.ones(len(sizes))

    def cost(log_weights: Array) -> float:
        std = np.sqrt(components @ (np.exp(log_weights) / sizes))
        # A weak pull towards equal shares keeps a component that only stranger cases than these will need.
        return float(np.mean(np.abs(errors) / std + np.log(std)) + 1e-3 * np.var(log_weights) * len(sizes))

    weights = np.exp(minimize(cost, start, method="Nelder-Mead").x) / sizes
    misses = np.abs(errors) / np.sqrt(components @ weights)
    return weights * (np.quantile(misses[:judges], 0.95) / Z95) ** 2
