"""Fit any number of terms at once to energies and gradients, which may be of several levels of theory."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
from scipy.linalg import block_diag

from ..arrays import Array
from ..learn.linear import NormalEquations, Posterior
from ..models.correction import Correction, FittedTerm, Term
from ..structure import Structure

N_DRAWS = 32
_DEGREES_OF_FREEDOM = 3


@dataclass(frozen=True, eq=False)
class Observation:
    """What the sum of the named terms should be for a structure, and to what accuracy (eV, eV/Å)."""

    structure: Structure
    terms: tuple[str, ...]
    energy: float = 0.0
    energy_noise: float = np.inf
    gradient: Array | None = None
    gradient_noise: Array | float = np.inf  # one value, or a column with one for each atom
    trusted: bool = False  # never taken for an outlier
    reference: Structure | None = None  # the energy is relative to this one's, and there is no gradient

    @property
    def parts(self) -> list[tuple[int, Structure]]:
        """The structures whose energies add up to this one, with their signs."""
        return [(1, self.structure)] + ([] if self.reference is None else [(-1, self.reference)])

    def reweighted(self, fitted: Mapping[str, FittedTerm]) -> "Observation":
        """Raise the noise where an earlier fit missed, as a Student-t likelihood does.

        Refitting with the result keeps wrong labels and exotic structures from bending the rest.
        """
        if self.trusted:
            return self
        model, dof = Correction([fitted[name] for name in self.terms]), _DEGREES_OF_FREEDOM
        if self.gradient is None:
            energy = sum(sign * model.energy(structure) for sign, structure in self.parts)
            gradient_noise = self.gradient_noise
        else:
            energy, gradient = model.energy_and_gradient(self.structure)
            misses = np.sum((gradient - self.gradient) ** 2, axis=1, keepdims=True)
            gradient_noise = np.sqrt((dof * self.gradient_noise**2 + misses) / (dof + 3))
        energy_noise = np.sqrt((dof * self.energy_noise**2 + (energy - self.energy) ** 2) / (dof + 1))
        return replace(self, energy_noise=energy_noise, gradient_noise=gradient_noise)


class Fit:
    """Collects observations, and can be solved at any time, for priors of any width around `means`."""

    def __init__(
        self,
        terms: Mapping[str, Term],
        observations: Iterable[Observation] = (),
        means: Mapping[str, Array] | None = None,
    ) -> None:
        self._terms = terms
        self._columns = _spans(terms)
        self._means = np.concatenate([(means or {}).get(name, np.zeros(len(terms[name]))) for name in terms])
        self._n_features = sum(map(len, terms.values()))
        self._equations = NormalEquations(self._n_features)
        self.add(observations)

    def add(self, observations: Iterable[Observation]) -> None:
        # Neighbours in this order use the same columns, and the normal equations skip the others.
        for seen in sorted(observations, key=lambda o: (o.terms, sorted(set(o.structure.numbers))[::-1])):
            gradient = np.empty((0, 3)) if seen.gradient is None else seen.gradient
            rows = np.zeros((1 + gradient.size, self._n_features))
            for name in seen.terms:
                term, columns = self._terms[name], self._columns[name]
                if np.isfinite(seen.energy_noise):
                    rows[0, columns] = sum(sign * term.features(part) for sign, part in seen.parts)
                if gradient.size:
                    rows[1:, columns] = term.feature_gradients(seen.structure).reshape(gradient.size, -1)
            noise = np.r_[seen.energy_noise, np.broadcast_to(seen.gradient_noise, gradient.shape).ravel()]
            self._equations.add(rows, np.r_[seen.energy, gradient.ravel()] - rows @ self._means, noise)

    def solve(self, prior_std: Mapping[str, float]) -> dict[str, FittedTerm]:
        """The terms that have a prior size (eV) in `prior_std`; the others must have a mean of zero."""
        terms = {name: term for name, term in self._terms.items() if name in prior_std}
        columns = np.r_[tuple(self._columns[name] for name in terms)]
        posterior = self._equations.solve(
            columns,
            block_diag(*(term.prior_precision() / prior_std[name] ** 2 for name, term in terms.items())),
            N_DRAWS,
        )
        # Draws only set error bars, for which single precision is plenty; it halves their size on disk.
        deviations = posterior.deviations.astype(np.float32).astype(float)
        mean = posterior.mean + self._means[columns]
        return {
            name: FittedTerm(terms[name], Posterior(mean[span], deviations[:, span]), prior_std[name])
            for name, span in _spans(terms).items()
        }


def robust_fit(
    terms: Mapping[str, Term],
    observations: Sequence[Observation],
    priors: Mapping[str, float],
    means: Mapping[str, Array] | None = None,
    refits: int = 2,
) -> Fit:
    """Least squares, then `refits` rounds in which outliers lose weight."""
    fit = Fit(terms, observations, means)
    for _ in range(refits):
        fitted = fit.solve(priors)
        fit = Fit(terms, [seen.reweighted(fitted) for seen in observations], means)
    return fit


def rough_constants(elements: Term, truths: Sequence[tuple[Structure, float]]) -> Array:
    """Total energies are a million times their errors, so most of them must come off before a fit."""
    return np.linalg.lstsq([elements.features(s) for s, _ in truths], [truth for _, truth in truths])[
        0
    ].astype(float)


def _spans(terms: Mapping[str, Term]) -> dict[str, slice]:
    ends = accumulate(map(len, terms.values()), initial=0)
    return {name: slice(*span) for name, span in zip(terms, pairwise(ends), strict=True)}
