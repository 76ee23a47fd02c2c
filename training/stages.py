"""Every model is fitted twice: first without the validation molecules, to calibrate on them, then with."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from asecalc.arrays import Array
from asecalc.models.correction import Correction
from asecalc.structure import Structure
from asecalc.units import KCALMOL

from .records import Record

FIRST = ("train",)
VALIDATION = ("validation",)
FINAL = ("train", "validation")


def within(splits: Sequence[str], records: Iterable[Record], *levels: str) -> list[Record]:
    return [record for record in records if record.split in splits and record.has(*levels)]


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
