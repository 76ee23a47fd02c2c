"""A learned energy that holds at minima only, where it can be far more accurate than a whole surface."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Array
from ..descriptors.atom_classes import atom_classes, bonded_to
from ..structure import Structure
from .correction import Correction
from .count_term import CountTerm
from .estimate import Estimate, weighted
from .network_term import NetworkTerm

UNSEEN_BONDS = 4  # their place among the `signs`
_ALIKE = 2  # bonds: atoms that agree this far are taken to share their errors


@dataclass(frozen=True, eq=False)
class EquilibriumModel:
    correction: Correction
    calibration: Array  # weights of the variances of `signs`
    card: dict[str, Any] = field(default_factory=dict)  # elements, training sets and held-out errors
    name: str = ""

    def predict(self, minimum: Structure) -> Estimate:
        errors = weighted(self.signs(minimum), self.calibration.tolist())
        return Estimate(
            self.correction.energy(minimum), {(self.name, key): size for key, size in errors.items()}
        )

    def signs(self, minimum: Structure) -> list[dict[Hashable, float]]:
        """Sources of error. All but the third cancel, in part, between similar molecules.

        They are the posterior draws, the novelty of each kind of atom, this structure's own error,
        the number of each kind of atom, and the bonds and the larger fragments that have no weight.
        """
        draws, unseen = self.correction.draws(minimum), self.correction.unseen(minimum)
        classes = atom_classes(minimum.numbers.tolist(), bonded_to(minimum), _ALIKE)
        novelty: dict[Hashable, float] = defaultdict(float)
        for kind, variance in zip(classes, self.correction.novelty(minimum).tolist(), strict=True):
            novelty[kind] += variance**0.5
        heavy: Counter[Hashable] = Counter(
            kind for kind, z in zip(classes, minimum.numbers, strict=True) if z > 1
        )
        return [
            dict(enumerate((draws / len(draws) ** 0.5).tolist())),
            novelty,
            {minimum: len(minimum) ** 0.5},
            dict(heavy),
            {name: variance**0.5 for name, variance in unseen.items() if name.startswith("CBH-1")},
            {name: variance**0.5 for name, variance in unseen.items() if not name.startswith("CBH-1")},
        ]

    def shares(self, minimum: Structure) -> Array:
        """Each atom's part of the energy, beyond the constant of its element."""
        shares = np.zeros(len(minimum))
        for fitted in self.correction.terms:
            if isinstance(fitted.term, NetworkTerm | CountTerm):
                shares += fitted.term.shares(minimum, fitted.weights.mean)
        return shares
