"""Molecules as the network sees them: atoms, and the pairs within its cutoff."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Array, IntArray
from ..structure import Structure


@dataclass(frozen=True, eq=False)
class Graph:
    """Any number of molecules, one after another."""

    numbers: IntArray  # (atoms,)
    positions: Array  # (atoms, 3)
    pairs: IntArray  # (pairs, 2), each once
    starts: IntArray  # (molecules,): the first atom of each
    charges: IntArray  # (molecules,)

    @classmethod
    def of(cls, structure: Structure, cutoff: float) -> Graph:
        pairs = KDTree(structure.positions).query_pairs(cutoff, output_type="ndarray")
        return cls(structure.numbers, structure.positions, pairs, np.array([0]), np.array([structure.charge]))

    @classmethod
    def joined(cls, molecules: Sequence[Graph]) -> Graph:
        starts = np.cumsum([0] + [len(molecule.numbers) for molecule in molecules[:-1]])
        return cls(
            np.concatenate([molecule.numbers for molecule in molecules]),
            np.concatenate([molecule.positions for molecule in molecules]),
            np.concatenate([m.pairs + start for m, start in zip(molecules, starts, strict=True)]),
            starts,
            np.concatenate([molecule.charges for molecule in molecules]),
        )

    @property
    def sizes(self) -> IntArray:
        return np.diff(self.starts, append=len(self.numbers))

    @property
    def signed_charges(self) -> IntArray:
        """The positive and the negative part of each charge, (molecules, 2)."""
        return np.maximum(self.charges[:, None] * [1, -1], 0)

    def scatter(self, by_vector: Array) -> Array:
        """Turn derivatives by the vectors from each pair's first atom to its second into a gradient."""
        gradient = np.zeros_like(self.positions)
        for axis, column in enumerate(by_vector.T):
            first, second = (np.bincount(end, column, len(gradient)) for end in self.pairs.T)
            gradient[:, axis] = second - first
        return gradient
