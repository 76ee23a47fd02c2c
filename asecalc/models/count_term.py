"""Terms that give a value to each of some countable things: elements, bond types or CBH fragments."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from ase.data import chemical_symbols

from fragments.dual import Dual, Weight
from fragments.vocabulary import Vocabulary

from ..arrays import Array
from ..descriptors.bond_types import bond_type_counts
from ..structure import Structure


def _composition(structure: Structure) -> Mapping[str, Weight]:
    counts = Counter(chemical_symbols[number] for number in structure.numbers)
    if structure.charge:
        counts[f"charge {structure.charge:+d}"] = 1
    return counts


def _cbh(structure: Structure) -> Mapping[str, Weight]:
    from ..descriptors.graph_counts import cbh_counts  # the calculator has no need of RDKit

    return cbh_counts(structure)


COUNTERS = {"composition": _composition, "bond types": bond_type_counts, "cbh": _cbh}


# Several terms, and every round of a fit, ask about the same structures.
_counted: WeakKeyDictionary[Structure, dict[str, Mapping[str, Weight]]] = WeakKeyDictionary()


def _count(kind: str, structure: Structure) -> Mapping[str, Weight]:
    known = _counted.setdefault(structure, {})
    if kind not in known:
        known[kind] = COUNTERS[kind](structure)
    return known[kind]


@dataclass(frozen=True, eq=False)
class CountTerm:
    """Feature m is the count of `names[m]`. Anything else adds nothing, and is listed by `unseen`."""

    kind: str  # a key of COUNTERS
    names: list[str]

    @classmethod
    def covering(cls, kind: str, structures: Iterable[Structure]) -> CountTerm:
        """A term for everything that occurs, more than half, in any of the structures."""
        counts = (_count(kind, structure).items() for structure in structures)
        return cls(kind, sorted({name for items in counts for name, n in items if abs(float(n)) > 0.5}))

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def prior_precision(self) -> Array:
        return np.eye(len(self))

    def features(self, structure: Structure) -> Array:
        features = np.zeros(len(self))
        for column, count in self._known(structure):
            features[column] = float(count)
        return features

    def feature_gradients(self, structure: Structure) -> Array:
        return self.evaluate(structure, np.eye(len(self)))[1]

    def evaluate(self, structure: Structure, weights: Array) -> tuple[Array, Array]:
        energies, gradients = np.zeros(len(weights)), np.zeros((len(structure), 3, len(weights)))
        for column, count in self._known(structure):
            energies += float(count) * weights[:, column]
            for (i, j), slope in count.slopes.items() if isinstance(count, Dual) else ():
                bond = structure.positions[j] - structure.positions[i]
                pull = np.outer(slope / np.linalg.norm(bond) * bond, weights[:, column])
                gradients[j] += pull
                gradients[i] -= pull
        return energies, gradients

    def unseen(self, structure: Structure) -> dict[str, float]:
        counts = _count(self.kind, structure)
        return {name: float(n) for name, n in counts.items() if name not in self._vocabulary.columns}

    def shares(self, structure: Structure, weights: Array) -> Array:
        """Each atom's part of the energy of CBH fragments. Constants for elements count as no atom's."""
        from ..descriptors.graph_counts import AT_MINIMA, graph_of, heavy_atoms, pieces

        shares, columns, heavy = np.zeros(len(structure)), self._vocabulary.columns, heavy_atoms(structure)
        for name, count, atoms in pieces(graph_of(structure), AT_MINIMA):
            if name in columns:
                shares[heavy[list(atoms)]] += count * weights[columns[name]] / len(atoms)
        return shares

    def _known(self, structure: Structure) -> list[tuple[int, Weight]]:
        columns = self._vocabulary.columns
        return [(columns[name], n) for name, n in _count(self.kind, structure).items() if name in columns]
