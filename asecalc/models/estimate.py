"""A number with an error that can be added to others, so that what two molecules share cancels."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from math import hypot


@dataclass(frozen=True, eq=False)
class Estimate:
    """The error is a sum of independent sources of unit variance, each times its entry in `errors`.

    >>> first, second = Estimate(5.0, {"shared": 3.0, "own": 4.0}), Estimate(1.0, {"shared": 3.0})
    >>> first.std, (first - second).std
    (5.0, 4.0)
    """

    value: float = 0.0  # eV
    errors: Mapping[Hashable, float] = field(default_factory=dict)

    @classmethod
    def independent(cls, value: float, std: float) -> Estimate:
        return cls(value, {object(): std})

    @property
    def std(self) -> float:
        return hypot(*self.errors.values())

    def __add__(self, other: Estimate) -> Estimate:
        errors = dict(self.errors)
        for source, size in other.errors.items():
            errors[source] = errors.get(source, 0.0) + size
        return Estimate(self.value + other.value, errors)

    def __rmul__(self, factor: float) -> Estimate:
        return Estimate(factor * self.value, {source: factor * size for source, size in self.errors.items()})

    def __sub__(self, other: Estimate) -> Estimate:
        return self + -1.0 * other


def weighted(signs: list[dict[Hashable, float]], calibration: list[float]) -> dict[Hashable, float]:
    """One set of sources from several, where `calibration` scales each set's variance."""
    return {
        (index, source): size * weight**0.5
        for index, (sign, weight) in enumerate(zip(signs, calibration, strict=False))
        for source, size in sign.items()
    }
