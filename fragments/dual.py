"""Forward-mode derivatives for the few bonds of a structure that are neither whole nor absent."""

from __future__ import annotations

from dataclasses import dataclass

Pair = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Dual:
    """A number with its derivatives by the distances of some atom pairs; it mixes with floats.

    >>> r = Dual(3.0, {(0, 1): 1.0})
    >>> 1 - r * r
    Dual(value=-8.0, slopes={(0, 1): -6.0})
    """

    value: float
    slopes: dict[Pair, float]

    def __float__(self) -> float:
        return self.value

    def __add__(self, other: Dual | float) -> Dual:
        if not isinstance(other, Dual):
            return Dual(self.value + other, self.slopes)
        slopes = dict(self.slopes)
        for pair, slope in other.slopes.items():
            slopes[pair] = slopes.get(pair, 0.0) + slope
        return Dual(self.value + other.value, slopes)

    def __mul__(self, other: Dual | float) -> Dual:
        if not isinstance(other, Dual):
            return Dual(self.value * other, {pair: slope * other for pair, slope in self.slopes.items()})
        return Dual(self.value * other.value, (self * other.value + other * self.value).slopes)

    def __rsub__(self, other: float) -> Dual:
        return self * -1.0 + other

    __radd__ = __add__
    __rmul__ = __mul__


Weight = Dual | float
