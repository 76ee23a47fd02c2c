"""The many-body term: a sparse Gaussian process on atomic environments, summed over the atoms."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.linalg import block_diag

from ..arrays import Array
from ..descriptors.environments import EnvironmentDescriptor, Environments
from ..descriptors.neighbours import neighbour_blocks
from ..learn.kernels import matern52
from ..structure import Structure


@dataclass(frozen=True, eq=False)
class ElementKernel:
    """How environments of one central element are compared."""

    projection: Array  # (1 + descriptor features, dimensions); the first row takes the total charge
    inducing: Array  # (points, dimensions)

    @cached_property
    def _squared(self) -> Array:
        return (self.inducing**2).sum(axis=1)

    def __call__(self, descriptors: Array, charge: int) -> tuple[Array, Array, Array]:
        """The projected points, and `matern52` between them and the inducing points."""
        points = descriptors @ self.projection[1:] + charge * self.projection[0]
        return points, *matern52(points, self.inducing, self._squared)


def environments_by_element(
    descriptor: EnvironmentDescriptor, structure: Structure
) -> Iterator[tuple[Environments, list[tuple[int, slice]]]]:
    """Blocks of environments, each with the species (index into `elements`) of its runs of rows."""
    species = np.searchsorted(descriptor.elements, structure.numbers)
    for block in neighbour_blocks(structure.positions, descriptor.cutoff, np.argsort(species, kind="stable")):
        present, starts, counts = np.unique(species[block.centres], return_index=True, return_counts=True)
        runs = [(int(s), slice(a, a + n)) for s, a, n in zip(present, starts, counts, strict=True)]
        yield Environments(descriptor, structure.numbers, block), runs


@dataclass(frozen=True, eq=False)
class KernelTerm:
    """Feature m is Σ_i k(x_i, z_m), over the atoms i that have the element of inducing point z_m."""

    descriptor: EnvironmentDescriptor
    kernels: list[ElementKernel]  # one for each of the descriptor's elements

    @cached_property
    def _columns(self) -> list[slice]:
        ends = np.cumsum([0] + [len(kernel.inducing) for kernel in self.kernels])
        return [slice(start, end) for start, end in pairwise(ends)]

    def __len__(self) -> int:
        return int(self._columns[-1].stop)

    def prior_precision(self) -> Array:
        """The precision of the weights that makes this a process of unit variance."""
        blocks = [matern52(kernel.inducing, kernel.inducing)[0] for kernel in self.kernels]
        return block_diag(*blocks) + 1e-7 * np.eye(len(self))

    def features(self, structure: Structure) -> Array:
        features = np.zeros(len(self))
        for environments, runs in environments_by_element(self.descriptor, structure):
            for species, rows in runs:
                _, k, _ = self.kernels[species](environments.values[rows], structure.charge)
                features[self._columns[species]] += k.sum(axis=0)
        return features

    def feature_gradients(self, structure: Structure) -> Array:
        gradients = np.zeros((len(structure), 3, len(self)))
        for environments, runs in environments_by_element(self.descriptor, structure):
            for species, rows in runs:
                kernel = self.kernels[species]
                points, _, g = kernel(environments.values[rows], structure.charge)
                jacobian = environments.pull_back(kernel.projection[1:].T[None], rows)
                by_vector = jacobian.reshape(-1, points.shape[1]) @ -kernel.inducing.T
                by_vector = by_vector.reshape(*jacobian.shape[:3], -1)
                by_vector += jacobian @ points[:, None, :, None]
                by_vector *= g[:, None, None, :]
                gradients[..., self._columns[species]] += environments.neighbours.scatter(by_vector, rows)
        return gradients

    def evaluate(self, structure: Structure, weights: Array) -> tuple[Array, Array]:
        energies, gradients = np.zeros(len(weights)), np.zeros((len(structure), 3, len(weights)))
        for environments, runs in environments_by_element(self.descriptor, structure):
            by_values = []
            for species, rows in runs:
                kernel, own_weights = self.kernels[species], weights[:, self._columns[species]]
                points, k, g = kernel(environments.values[rows], structure.charge)
                energies += own_weights @ k.sum(axis=0)
                pulls = (g[:, None, :] * own_weights).reshape(-1, g.shape[1])
                by_points = (
                    pulls.sum(axis=1)[:, None] * points.repeat(len(weights), axis=0) - pulls @ kernel.inducing
                )
                by_values.append((by_points @ kernel.projection[1:].T).reshape(len(points), len(weights), -1))
            gradients += environments.neighbours.scatter(environments.pull_back(np.concatenate(by_values)))
        return energies, gradients

    def novelty(self, structure: Structure) -> Array:
        """For each atom, 1 − k² to the nearest inducing point: 0 on the training data and 1 far from it."""
        novelty = np.zeros(len(structure))
        for environments, runs in environments_by_element(self.descriptor, structure):
            for species, rows in runs:
                _, k, _ = self.kernels[species](environments.values[rows], structure.charge)
                novelty[environments.neighbours.centres[rows]] = np.maximum(1 - k.max(axis=1) ** 2, 0.0)
        return novelty
