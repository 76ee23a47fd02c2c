"""A value from a molecule's graph alone: a sum over its fragments, at several rungs at once."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Array
from .estimate import Estimate, weighted

# Reading any model file imports this module, and the calculator has no need of RDKit.
if TYPE_CHECKING:
    from fragments.graph import MolGraph


@dataclass(frozen=True, eq=False)
class FragmentModel:
    """A piece without a weight adds nothing, so the smaller pieces that it contains stand in for it."""

    name: str
    priors: dict[str, float]  # eV: the size of a weight, for each kind of piece that counts
    names: list[str]
    weights: Array  # eV
    examples: Array  # how many training molecules had each piece
    calibration: Array  # weights of the variances of `signs`
    card: dict[str, Any] = field(default_factory=dict)  # training sets and held-out errors

    @cached_property
    def _known(self) -> dict[str, tuple[float, float]]:
        return dict(
            zip(self.names, zip(self.weights.tolist(), self.examples.tolist(), strict=True), strict=True)
        )

    def counts(self, molecule: MolGraph) -> dict[str, float]:
        from ..descriptors.graph_counts import pieces, totals

        return totals(pieces(molecule, self.priors))

    def predict(self, molecule: MolGraph) -> Estimate:
        counts = self.counts(molecule)
        errors = weighted(self.signs(counts), self.calibration.tolist())
        return Estimate(self.value(counts), {(self.name, source): size for source, size in errors.items()})

    def value(self, counts: dict[str, float]) -> float:
        return sum(n * self._known[name][0] for name, n in counts.items() if name in self._known)

    def unseen(self, molecule: MolGraph) -> list[str]:
        return sorted(self.counts(molecule).keys() - self._known.keys())

    def signs(self, counts: dict[str, float]) -> list[dict[Hashable, float]]:
        """Sources of error: rare pieces, rare rings, and whatever no piece describes."""
        from ..descriptors.graph_counts import kind_of

        of_chains: dict[Hashable, float] = {}
        of_rings: dict[Hashable, float] = {}
        for name, n in counts.items():
            kind, examples = kind_of(name), self._known.get(name, (0.0, 0.0))[1]
            if kind != "element":
                (of_rings if "ring" in kind else of_chains)[name] = (
                    n * self.priors[kind] / (1 + examples) ** 0.5
                )
        size = sum(n for name, n in counts.items() if kind_of(name) == "element" and name != "element H")
        return [of_chains, of_rings, {frozenset(counts.items()): max(size, 1.0)}]

    def shares(self, molecule: MolGraph) -> Array:
        """Each heavy atom's part of the value."""
        from ..descriptors.graph_counts import pieces

        shares = np.zeros(len(molecule.graph))
        for piece in pieces(molecule, self.priors):
            shares[list(piece.atoms)] += self.value({piece.name: piece.weight}) / len(piece.atoms)
        return shares
