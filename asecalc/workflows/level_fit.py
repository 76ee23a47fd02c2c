"""A level with few labels, learned as its difference from a blend of the levels that have many."""

from collections.abc import Sequence
from math import hypot
from typing import NamedTuple

import numpy as np
from ase.data import chemical_symbols

from ..arrays import Array, IntArray
from ..baselines.empirical import empirical_terms
from ..baselines.levels import level_named
from ..learn.calibration import calibrate_variance, variances
from ..models.calibrated_level import CalibratedLevel
from ..models.correction import Correction
from ..models.equilibrium import EquilibriumModel
from ..models.network_term import NetworkTerm
from ..structure import Structure
from ..units import KCALMOL
from .rung_fit import Label, fit_rung

_FOLDS = 5
_ROUGHNESSES = (0.2, 0.5, 1.2, 3.0)
_BLEND_SIZE, _BLEND_NOISE = 0.4, 0.02  # of a neighbour's weight; eV


class Sample(NamedTuple):
    structure: Structure  # at G4's minimum
    bare: float  # the level's energy, in eV
    g4: float


def borrowed_level(
    name: str, samples: Sequence[Sample], functions: dict[str, int], levels: Sequence[CalibratedLevel]
) -> CalibratedLevel:
    """The card's curve follows the order of the samples."""
    neighbours = [
        level for level in levels if len(level.parts) == 1 and functions.keys() <= level.functions.keys()
    ]
    difference = min(
        (_Difference(samples, level, neighbours) for level in neighbours), key=_Difference.spread
    )
    parent, everything = difference.parent, np.arange(len(samples))
    tried = {roughness: difference.cross_validated(roughness, len(samples)) for roughness in _ROUGHNESSES}
    roughness = min(tried, key=lambda roughness: np.abs(tried[roughness][1]).mean())
    model = EquilibriumModel(
        difference.fitted(everything, roughness), calibrate_variance(*tried[roughness]), name=name
    )

    def scores(errors: Array) -> dict[str, float]:
        """The neighbour knows these molecules, so its own error has to be added."""
        mae = float(np.abs(errors).mean()) / KCALMOL
        return {
            "cv_mae_kcalmol": round(mae, 3),
            "mae_kcalmol": round(hypot(mae, parent.card["mae_kcalmol"]), 3),
        }

    sizes = [n for n in (len(samples) // 8, len(samples) // 4, len(samples) // 2) if n >= 2 * len(functions)]
    curve = [{"n": n} | scores(difference.cross_validated(roughness, n)[1]) for n in sizes]
    curve.append({"n": len(samples)} | (final := scores(tried[roughness][1])))
    card = {"n_training": len(samples), "n_held_out": len(samples), "neighbour": parent.name, "curve": curve}
    blend = list(zip(difference.blend(everything)[0].tolist(), neighbours, strict=True))
    pulls = {
        bond: own + sum(weight * (level.pulls.get(bond, own) - own) for weight, level in blend)
        for bond, own in parent.pulls.items()
    }
    atom_energies = fitted_atom_energies(samples, parent.empirical)
    parts = [parent.parts[0], model]
    return CalibratedLevel(name, parent.empirical, parts, functions, pulls, {}, atom_energies, card | final)


def fitted_atom_energies(samples: Sequence[Sample], empirical: str) -> dict[str, dict[str, float]]:
    structures, left = [s.structure for s in samples], np.array([s.g4 - s.bare for s in samples])
    terms = [empirical_terms(level_named(empirical), structure)[0] for structure in structures]
    return {"with": by_element(structures, left - terms), "without": by_element(structures, left)}


def by_element(structures: Sequence[Structure], values: Array) -> dict[str, float]:
    """The constants, one for each element, whose sums come nearest to the values."""
    elements, counts = _compositions(structures)
    constants = np.linalg.lstsq(counts, values)[0].tolist()
    return {chemical_symbols[number]: constant for number, constant in zip(elements, constants, strict=True)}


def _compositions(structures: Sequence[Structure]) -> tuple[list[int], Array]:
    elements = sorted({number for structure in structures for number in structure.numbers.tolist()})
    return elements, np.array([(s.numbers[:, None] == elements).sum(axis=0) for s in structures], float)


class _Difference:
    """What is left of G4 once the new level's energy has had a parent's correction."""

    def __init__(
        self, samples: Sequence[Sample], parent: CalibratedLevel, neighbours: Sequence[CalibratedLevel]
    ):
        self.parent, self._structures = parent, [sample.structure for sample in samples]
        correction, empirical = parent.parts[0].correction, level_named(parent.empirical)
        left = [
            g4 - bare - empirical_terms(empirical, s)[0] - correction.energy(s) for s, bare, g4 in samples
        ]
        self._values, self._counts = np.array(left), _compositions(self._structures)[1]
        self._network, own = _head_of(parent)
        self._heads = np.array([_head_of(level)[1] - own for level in neighbours])
        self._responses = np.array([self._heads @ self._network.features(s) for s in self._structures])

    def blend(self, chosen: IntArray) -> tuple[Array, Array]:
        """The neighbours' weights, and what they and constants for the elements leave."""
        columns = np.column_stack([self._responses, self._values])[chosen]
        columns -= self._counts[chosen] @ np.linalg.lstsq(self._counts[chosen], columns)[0]
        x, y = columns[:, :-1], columns[:, -1]
        weights = np.linalg.solve(x.T @ x + (_BLEND_NOISE / _BLEND_SIZE) ** 2 * np.eye(x.shape[1]), x.T @ y)
        return weights, y - x @ weights

    def spread(self) -> float:
        """Small for a parent that is near, and that needs little of the others."""
        weights, left = self.blend(np.arange(len(self._values)))
        return float(np.abs(left).mean() + 0.1 * KCALMOL * np.linalg.norm(weights))

    def fitted(self, chosen: IntArray, roughness: float) -> Correction:
        labels = [
            Label(self._structures[i], self._values[i], trusted=len(self._structures[i]) < 4) for i in chosen
        ]
        return fit_rung(self._network, self.blend(chosen)[0] @ self._heads, labels, roughness)

    def cross_validated(self, roughness: float, n: int) -> tuple[Array, Array]:
        """Signs of uncertainty and errors, with only the first `n` samples to learn from."""
        signs, errors, everything = [], [], np.arange(len(self._values))
        for fold in range(_FOLDS):
            chosen = everything[(everything < n) & (everything % _FOLDS != fold)]
            model = EquilibriumModel(self.fitted(chosen, roughness), np.ones(0))
            # A molecule whose make-up the others do not span has no constants to go by.
            rank = np.linalg.matrix_rank(self._counts[chosen])
            for i in everything[fold::_FOLDS]:
                if np.linalg.matrix_rank(self._counts[[*chosen, i]]) == rank:
                    signs.append(variances(model.signs(self._structures[i])))
                    errors.append(model.correction.energy(self._structures[i]) - self._values[i])
        return np.array(signs), np.array(errors)


def _head_of(level: CalibratedLevel) -> tuple[NetworkTerm, Array]:
    terms = level.parts[0].correction.terms
    return next((one.term, one.weights.mean) for one in terms if isinstance(one.term, NetworkTerm))
