"""A learned energy: a sum of terms, each linear in its weights."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..arrays import Array
from ..learn.linear import Posterior
from ..structure import Structure
from .count_term import CountTerm
from .kernel_term import KernelTerm
from .network_term import NetworkTerm


class Term(Protocol):
    """Smooth features of a structure."""

    def __len__(self) -> int: ...

    def prior_precision(self) -> Array:
        """Of the weights, (features, features), for a term of unit size."""

    def features(self, structure: Structure) -> Array:
        """(features,)"""

    def feature_gradients(self, structure: Structure) -> Array:
        """(atoms, 3, features), for training."""

    def evaluate(self, structure: Structure, weights: Array) -> tuple[Array, Array]:
        """Energies (k,) and gradients (atoms, 3, k) for weights (k, features), in linear time."""


@dataclass(frozen=True, eq=False)
class FittedTerm:
    term: Term
    weights: Posterior
    prior_std: float  # eV


@dataclass(frozen=True, eq=False)
class Correction:
    terms: list[FittedTerm]

    def energy(self, structure: Structure) -> float:
        return float(sum(fitted.weights.mean @ fitted.term.features(structure) for fitted in self.terms))

    def energy_and_gradient(self, structure: Structure) -> tuple[float, Array]:
        parts = [fitted.term.evaluate(structure, fitted.weights.mean[None]) for fitted in self.terms]
        return float(sum(energy[0] for energy, _ in parts)), np.sum(
            [grad[..., 0] for _, grad in parts], axis=0
        )

    def energy_signs(self, structure: Structure) -> Array:
        """Three signs of uncertainty, whose weights in the variance `calibrate_variance` finds.

        They are the variance over the posterior draws, the atoms' novelty, and the number of atoms.
        """
        spread = np.mean(np.square(self.draws(structure)))
        return np.array([spread, self.novelty(structure).sum(), len(structure)])

    def draws(self, structure: Structure) -> Array:
        """Deviations of the energy from its mean, drawn from the posterior."""
        return np.sum(
            [fitted.weights.deviations @ fitted.term.features(structure) for fitted in self.terms], 0
        )

    def force_signs(self, structure: Structure) -> Array:
        """The same for each force component, and a blend of the first two: (atoms, 3, 4)."""
        draws = sum(fitted.term.evaluate(structure, fitted.weights.deviations)[1] for fitted in self.terms)
        spread, novelty = np.mean(np.square(draws), axis=-1), self.novelty(structure)[:, None]
        return np.stack(np.broadcast_arrays(spread, novelty, 1.0, spread * np.sqrt(novelty)), axis=-1)

    def unseen(self, structure: Structure) -> dict[str, float]:
        """The fragments that have no weight, each with the variance that its prior gives the energy."""
        return {
            name: (count * fitted.prior_std) ** 2
            for fitted in self.terms
            if isinstance(fitted.term, CountTerm)
            for name, count in fitted.term.unseen(structure).items()
        }

    def novelty(self, structure: Structure) -> Array:
        local = [fitted.term for fitted in self.terms if isinstance(fitted.term, NetworkTerm | KernelTerm)]
        return local[0].novelty(structure) if local else np.zeros(len(structure))
