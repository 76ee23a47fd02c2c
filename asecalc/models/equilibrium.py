"""A learned energy that holds at minima only, where it can be far more accurate than a whole surface."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Array
from ..structure import Structure
from .correction import Correction


@dataclass(frozen=True, eq=False)
class Estimate:
    value: float  # eV
    std: float  # eV
    unseen: list[str]  # fragments without training data, which add to `std` and nothing to `value`


@dataclass(frozen=True, eq=False)
class EquilibriumModel:
    correction: Correction
    calibration: Array  # weights of `Correction.energy_signs`
    card: dict[str, Any] = field(default_factory=dict)  # training sets and held-out errors

    def predict(self, minimum: Structure) -> Estimate:
        components = self.correction.energy_signs(minimum)
        unseen = self.correction.unseen(minimum)
        variance = components @ self.calibration + sum(unseen.values())
        return Estimate(self.correction.energy(minimum), float(np.sqrt(variance)), sorted(unseen))
