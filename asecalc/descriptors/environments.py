"""A rotation-invariant description of each atom's surroundings, and its gradient."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, IntArray
from .angular import legendre_weights, monomial_gradients, monomials
from .neighbours import Neighbours
from .radial import RadialBasis, pair_sizes


@dataclass(frozen=True, eq=False)
class EnvironmentDescriptor:
    """Radial densities by element, followed by a power spectrum of the neighbour density.

    The spectrum's entry (l, a, b) is Σ_jk f_a(j) f_b(k) P_l(cos θ_jk) over all neighbours j and k, where a
    channel f is a function of `angular` times a column of `embedding` for the neighbour's element.
    """

    elements: IntArray  # sorted atomic numbers
    embedding: Array  # (elements, kinds): similar elements share kinds, which keeps the spectrum short
    radial: RadialBasis
    angular: RadialBasis
    max_degree: int

    @property
    def cutoff(self) -> float:
        return max(self.radial.cutoff, self.angular.cutoff)

    @property
    def n_radial(self) -> int:
        return len(self.elements) * self.radial.n

    @property
    def n_channels(self) -> int:
        return self.embedding.shape[1] * self.angular.n

    @cached_property
    def _upper(self) -> IntArray:
        """Flat indices of the upper triangle of a channel-by-channel matrix."""
        return np.flatnonzero(np.tri(self.n_channels).T)

    @cached_property
    def _unpack(self) -> IntArray:
        """For every entry of a symmetric channel-by-channel matrix, its place in `_upper`."""
        places = np.zeros((self.n_channels, self.n_channels), dtype=int)
        places.flat[self._upper] = np.arange(len(self._upper))
        return np.maximum(places, places.T)


class Environments:
    """The descriptors of one block of centres, in `values`, with what is needed to differentiate them."""

    def __init__(self, descriptor: EnvironmentDescriptor, numbers: IntArray, neighbours: Neighbours) -> None:
        self._descriptor, self.neighbours = descriptor, neighbours
        n_centres, n_slots = neighbours.indices.shape
        self._species = np.searchsorted(descriptor.elements, numbers)[neighbours.indices]
        sizes = pair_sizes(numbers[neighbours.centres, None], numbers[neighbours.indices])

        radial, self._radial_slopes = descriptor.radial(neighbours.distances, sizes)
        densities = np.eye(len(descriptor.elements))[self._species].mT @ radial

        kinds = descriptor.embedding[self._species][..., None]
        self._channels, self._channel_slopes = (
            (kinds * part[:, :, None, :]).reshape(n_centres, n_slots, -1)
            for part in descriptor.angular(neighbours.distances, sizes)
        )
        self._monomials = monomials(neighbours.directions, descriptor.max_degree)
        moments = self._channels.mT @ self._monomials
        # (centres, l, channels, monomials)
        self._weighted_moments = moments[:, None] * legendre_weights(descriptor.max_degree)[:, None, :]
        spectrum = self._weighted_moments @ moments[:, None].mT
        packed = spectrum.reshape(*spectrum.shape[:2], -1)[..., descriptor._upper]
        self.values: Array = np.hstack([densities.reshape(n_centres, -1), packed.reshape(n_centres, -1)])

    def pull_back(self, by_values: Array, rows: slice = slice(None)) -> Array:
        """The chain rule, from derivatives by `values[rows]` to derivatives by the neighbour vectors.

        Shapes: (centres or 1, k, features) -> (centres, slots, 3, k), for k functions at once.
        """
        descriptor, neighbours = self._descriptor, self.neighbours
        n_functions, n_degrees = by_values.shape[1], descriptor.max_degree + 1
        channels, values = self._channels[rows], self._monomials[rows]
        n_centres, n_slots, n_channels = channels.shape
        directions = neighbours.directions[rows]

        by_densities = by_values[..., : descriptor.n_radial].reshape(
            *by_values.shape[:2], -1, descriptor.radial.n
        )
        by_radial = by_densities[np.arange(len(by_values))[:, None], :, self._species[rows]]
        by_distance = (by_radial @ self._radial_slopes[rows][..., None])[..., 0]

        by_packed = by_values[..., descriptor.n_radial :].reshape(len(by_values), n_functions, n_degrees, -1)
        by_spectrum = by_packed[..., descriptor._unpack] * (1 + np.eye(n_channels))
        by_spectrum = by_spectrum.transpose(0, 1, 3, 2, 4).reshape(
            len(by_values), n_functions * n_channels, -1
        )
        by_moments = by_spectrum @ self._weighted_moments[rows].reshape(n_centres, n_degrees * n_channels, -1)
        by_moments = by_moments.reshape(n_centres, n_functions, n_channels, -1).transpose(0, 2, 3, 1)

        # (centres, slots, 2, monomials, k): through the channels' values, and through their slopes
        both = np.stack([channels, self._channel_slopes[rows]], axis=2).reshape(n_centres, -1, n_channels)
        through = (both @ by_moments.reshape(n_centres, n_channels, -1)).reshape(
            n_centres, n_slots, 2, -1, n_functions
        )
        by_distance += (values[:, :, None, :] @ through[:, :, 1])[:, :, 0]
        turning = monomial_gradients(values, directions, neighbours.distances[rows], descriptor.max_degree)
        return turning @ through[:, :, 0] + directions[..., None] * by_distance[:, :, None, :]
