"""The two-body term: one smooth curve for each pair of elements."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, IntArray
from ..descriptors.neighbours import Neighbours, neighbour_blocks
from ..descriptors.radial import RadialBasis, pair_sizes
from ..structure import Structure


@dataclass(frozen=True, eq=False)
class PairTerm:
    """Feature (pair of elements, n) is the sum of radial function n over all such pairs of atoms."""

    elements: IntArray
    radial: RadialBasis

    @cached_property
    def _pair_index(self) -> IntArray:
        table = np.zeros((len(self.elements),) * 2, dtype=int)
        upper = np.triu_indices(len(table))
        table[upper] = np.arange(len(upper[0]))
        return np.maximum(table, table.T)

    def __len__(self) -> int:
        return int(self._pair_index.max() + 1) * self.radial.n

    def prior_precision(self) -> Array:
        return np.eye(len(self))

    def features(self, structure: Structure) -> Array:
        features = np.zeros(len(self))
        for _, columns, values, _ in self._blocks(structure):
            features += np.bincount(columns.ravel(), values.ravel(), len(self))
        return features

    def feature_gradients(self, structure: Structure) -> Array:
        gradients = np.zeros((len(structure), 3, len(self)))
        for block, columns, _, slopes in self._blocks(structure):
            # Every pair is met from both ends, so doubling the centre's share covers the neighbour's.
            on_centres = -2 * block.directions[..., None] * slopes[:, :, None, :]
            where = (block.centres[:, None, None, None], np.arange(3)[:, None], columns[:, :, None, :])
            np.add.at(gradients, where, on_centres)
        return gradients

    def evaluate(self, structure: Structure, weights: Array) -> tuple[Array, Array]:
        energies, gradients = np.zeros(len(weights)), np.zeros((len(structure), 3, len(weights)))
        for block, columns, values, slopes in self._blocks(structure):
            own_weights = weights.T[columns]
            energies += np.tensordot(values, own_weights, axes=3)
            gradients[block.centres] = (
                -2 * block.directions.mT @ (slopes[:, :, None, :] @ own_weights)[:, :, 0]
            )
        return energies, gradients

    def _blocks(self, structure: Structure) -> Iterator[tuple[Neighbours, IntArray, Array, Array]]:
        """Neighbours, and for each slot and radial function its column, half its value and half its slope."""
        species = np.searchsorted(self.elements, structure.numbers)
        for block in neighbour_blocks(structure.positions, self.radial.cutoff, np.arange(len(structure))):
            pairs = self._pair_index[species[block.centres, None], species[block.indices]]
            sizes = pair_sizes(structure.numbers[block.centres, None], structure.numbers[block.indices])
            values, slopes = self.radial(block.distances, sizes)
            yield block, pairs[..., None] * self.radial.n + np.arange(self.radial.n), values / 2, slopes / 2
