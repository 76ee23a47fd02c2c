"""The molecules that a new level is calibrated on, and which of them teach the most."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist

from ..arrays import Array, IntArray
from ..errors import InputError
from ..models.calibrated_level import Levels
from ..models.count_term import CountTerm
from ..models.storage import shipped_model
from ..structure import Structure
from .rung_fit import NOISE, PRIORS

_SAME_GEOMETRY = 2e-3  # Å
_ELEMENT_SIZE = 0.3  # eV; large enough that every element is pinned down first


class Standard(NamedTuple):
    smiles: str
    structure: Structure
    g4: float  # eV


@cache
def standards() -> list[Standard]:
    table = shipped_model("levels", Levels).standards
    assert table
    ends = np.cumsum(table.sizes)[:-1]
    structures = map(Structure, np.split(table.numbers, ends), np.split(table.positions, ends))
    return list(map(Standard, table.smiles, structures, table.g4.tolist()))


def standard_at(numbers: IntArray, positions: Array) -> Standard | None:
    """However a program has turned it."""
    same_atoms = (one for one in standards() if np.array_equal(one.structure.numbers, numbers))
    distances = pdist(positions)
    alike = (
        one for one in same_atoms if np.allclose(pdist(one.structure.positions), distances, 0, _SAME_GEOMETRY)
    )
    return next(alike, None)


def most_telling(n: int, elements: Collection[int], like: Sequence[Structure]) -> list[Standard]:
    """Each time the one that, for its cost, most lowers the variance of molecules `like` these, or of all.

    A larger `n` only adds to the list.
    """
    pool = [one for one in standards() if set(one.structure.numbers) <= set(elements)]
    if n > len(pool):
        raise InputError(f"there are only {len(pool)} molecules of these elements to choose from")
    structures = [one.structure for one in pool] + list(like)
    network = shipped_model("levels", Levels).levels[0].parts[0].correction.terms[1].term
    terms = [(CountTerm.covering("composition", structures), _ELEMENT_SIZE), (network, PRIORS["network"])]
    terms.append((CountTerm.covering("cbh", structures), PRIORS["cbh"]))
    features = np.hstack([[size * term.features(s) for s in structures] for term, size in terms])
    covariance = features @ features.T
    importance = np.r_[np.ones(len(pool)) / len(pool), np.full(len(like), 5 / max(len(like), 1))]
    costs, chosen = np.array([20.0 + one.structure.numbers.sum() for one in pool]), list[int]()
    for _ in range(n):
        noisy = covariance.diagonal() + NOISE**2
        gains = (importance @ covariance**2 / noisy)[: len(pool)] / costs
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        covariance = covariance - np.outer(covariance[best], covariance[best]) / noisy[best]
    return [pool[index] for index in chosen]
