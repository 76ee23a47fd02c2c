"""The many-body term: a network's features of each atom, summed, and fading where the atom is unfamiliar."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..arrays import Array
from ..network.graph import Graph
from ..network.model import Network, Pass
from ..structure import Structure

_ATOMS_AT_ONCE = 400
_STEP = 1e-7  # Å, for finite differences
_POOLED_ATOMS = 300  # a rare element borrows the spread of the others, with the weight of this many atoms
_RIDGE = 0.03


class _Atoms(NamedTuple):
    run: Pass
    centred: Array  # (atoms, features)
    novelty: Array  # (atoms,)
    novelty_slopes: Array  # by the last hidden layer, (atoms, width)
    kept: Array  # (atoms,): 1 near the training data, 0 far from it


@dataclass(frozen=True, eq=False)
class NetworkTerm:
    """Feature m is Σ_i (φ_im − centre_m) / (1 + (n_i / fade_at)⁶): far away, a constant an atom survives.

    An atom's novelty n is the squared Mahalanobis distance of its last hidden layer from its element's
    centre, scaled so that one training atom in a thousand is above 1.
    """

    network: Network
    centres: Array  # (elements, features)
    whitening: Array  # (elements, width, width)
    fade_at: float = 3.0  # the novelty at which an atom keeps half of its correction

    @classmethod
    def around(cls, network: Network, structures: Sequence[Structure]) -> NetworkTerm:
        """With the novelty measured from these structures, which must hold every element."""
        graphs = [Graph.of(structure, network.radial.cutoff) for structure in structures]
        features = np.vstack([Pass(network, batch).features for batch in _batches(graphs)])
        numbers = np.concatenate([graph.numbers for graph in graphs])
        groups = [features[numbers == number] for number in network.elements]
        centres = np.array([group.mean(axis=0) for group in groups])
        last = [(group - centre)[:, -network.width :] for group, centre in zip(groups, centres, strict=True)]
        pooled = np.cov(np.vstack(last).T)
        spreads = np.array([(x.T @ x + _POOLED_ATOMS * pooled) / (len(x) + _POOLED_ATOMS) for x in last])
        variances, axes = np.linalg.eigh(spreads)
        whitening = axes / np.sqrt(variances + _RIDGE * variances.mean(axis=1, keepdims=True))[:, None]
        distances = np.concatenate(
            [np.sum((x @ w) ** 2, axis=1) for x, w in zip(last, whitening, strict=True)]
        )
        whitening /= np.sqrt(np.quantile(distances, 0.999))
        return cls(network, centres, whitening.astype(np.float16).astype(float))

    def __len__(self) -> int:
        return self.network.n_features

    def prior_precision(self) -> Array:
        return np.eye(len(self))

    def features(self, structure: Structure) -> Array:
        return self._described(structure)[0]

    def feature_gradients(self, structure: Structure) -> Array:
        """By finite differences, since there are more features than coordinates."""
        if structure in self._gradients:
            return self._gradients[structure]
        graph = self._graph(structure)
        steps = _STEP * np.eye(graph.positions.size).reshape(-1, len(structure), 3)
        copies = [graph, *(replace(graph, positions=graph.positions + step) for step in steps)]
        features = np.vstack([self._summed(batch) for batch in _batches(copies)])
        self._gradients[structure] = ((features[1:] - features[0]) / _STEP).reshape(len(structure), 3, -1)
        return self._gradients[structure]

    def evaluate(self, structure: Structure, weights: Array) -> tuple[Array, Array]:
        atoms = self._atoms(self._graph(structure))
        fading = -6 * atoms.kept**2 * atoms.novelty**5 / self.fade_at**6
        energies, gradients = atoms.centred @ weights.T, np.empty((len(structure), 3, len(weights)))
        for k, own in enumerate(weights):
            by_features = np.outer(atoms.kept, own)
            by_features[:, -self.network.width :] += (energies[:, k] * fading)[:, None] * atoms.novelty_slopes
            gradients[..., k] = atoms.run.gradient(atoms.run.backward(by_features))
        return atoms.kept @ energies, gradients

    def novelty(self, structure: Structure) -> Array:
        """As a variance, since errors grow in proportion to an atom's novelty."""
        return self._described(structure)[1] ** 2

    def shares(self, structure: Structure, weights: Array) -> Array:
        """Each atom's part of the energy."""
        atoms = self._atoms(self._graph(structure))
        return atoms.kept * (atoms.centred @ weights)

    def _described(self, structure: Structure) -> tuple[Array, Array]:
        if structure not in self._features:
            atoms = self._atoms(self._graph(structure))
            self._features[structure] = atoms.kept @ atoms.centred, atoms.novelty
        return self._features[structure]

    # Several terms, and every round of a fit, ask about the same structures.
    @cached_property
    def _features(self) -> WeakKeyDictionary[Structure, tuple[Array, Array]]:
        return WeakKeyDictionary()

    @cached_property
    def _gradients(self) -> WeakKeyDictionary[Structure, Array]:
        return WeakKeyDictionary()

    @cached_property
    def _precisions(self) -> Array:
        return self.whitening @ self.whitening.mT

    def _graph(self, structure: Structure) -> Graph:
        return Graph.of(structure, self.network.radial.cutoff)

    def _summed(self, graph: Graph) -> Array:
        atoms = self._atoms(graph)
        return np.add.reduceat(atoms.kept[:, None] * atoms.centred, graph.starts)

    def _atoms(self, graph: Graph) -> _Atoms:
        run, species = Pass(self.network, graph), np.searchsorted(self.network.elements, graph.numbers)
        centred = run.features - self.centres[species]
        last = centred[:, -self.network.width :]
        scaled = np.empty_like(last)
        for element in set(species.tolist()):
            rows = species == element
            scaled[rows] = last[rows] @ self._precisions[element]
        novelty = np.vecdot(scaled, last)
        return _Atoms(run, centred, novelty, 2 * scaled, 1 / (1 + (novelty / self.fade_at) ** 6))


def _batches(graphs: Sequence[Graph]) -> list[Graph]:
    size = max(1, _ATOMS_AT_ONCE // len(graphs[0].numbers))
    return [Graph.joined(graphs[start : start + size]) for start in range(0, len(graphs), size)]
