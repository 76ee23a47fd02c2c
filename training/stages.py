"""Every model is fitted twice: first without the validation molecules, to calibrate on them, then with."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from asecalc.arrays import Array
from asecalc.models.correction import Correction, Term
from asecalc.structure import Structure
from asecalc.units import KCALMOL
from asecalc.workflows.fit import Fit, Observation

from .records import Record

FIRST = ("train",)
VALIDATION = ("validation",)
FINAL = ("train", "validation")


def within(splits: Sequence[str], records: Iterable[Record], *levels: str) -> list[Record]:
    return [record for record in records if record.split in splits and record.has(*levels)]


def robust_fit(
    terms: Mapping[str, Term],
    observations: Sequence[Observation],
    priors: Mapping[str, float],
    means: Mapping[str, Array] | None = None,
    refits: int = 2,
) -> Fit:
    """Least squares, then `refits` rounds in which outliers lose weight."""
    fit = Fit(terms, observations, means)
    for _ in range(refits):
        fitted = fit.solve(priors)
        fit = Fit(terms, [seen.reweighted(fitted) for seen in observations], means)
    return fit


def rough_constants(elements: Term, truths: Sequence[tuple[Structure, float]]) -> Array:
    """Total energies are a million times their errors, so most of them must come off before a fit."""
    return np.linalg.lstsq([elements.features(s) for s, _ in truths], [truth for _, truth in truths])[
        0
    ].astype(float)


def energy_evidence(correction: Correction, truths: Iterable[tuple[Structure, float]]) -> tuple[Array, Array]:
    """Variance components and errors, as `calibrate_variance` takes them."""
    rows = [(correction.energy_signs(s), correction.energy(s) - truth) for s, truth in truths]
    return np.array([components for components, _ in rows]), np.array([error for _, error in rows])


def energy_summary(errors: Array) -> dict[str, Any]:
    misses = np.abs(errors) / KCALMOL
    return {
        "n": len(errors),
        "mae_kcalmol": round(float(misses.mean()), 3),
        "median_kcalmol": round(float(np.median(misses)), 3),
    }


def census(records: Iterable[Record]) -> dict[str, int]:
    """How many records each data set gave."""
    return dict(Counter(record.id.split("-")[0] for record in records))
