"""Symmetry numbers and mirror images, of rigid molecules and of those whose groups turn.

A symmetry number counts the ways to renumber the atoms that leave the molecule in its own region of space.
Such a renumbering keeps the bonds, and takes every rigid part onto a part of the same shape and handedness:
each atom with its neighbours, and each axis that does not turn with the atoms at its ends.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from math import lcm, prod

import numpy as np
from scipy.spatial.distance import cdist

from ..arrays import Array
from ..descriptors.atom_classes import atom_classes, bonded_to
from ..structure import Structure
from .torsions import Axis, find_axes

_SAME_PLACE = 0.2  # Å; across an axis this is a twist of about 20°
_SAME_LENGTH = 0.05  # Å
_RADIUS = 8  # bonds

Mapping = dict[int, int]


class Skeleton:
    """A molecule's bonds and axes. Its conformers are given by their positions."""

    def __init__(self, structure: Structure) -> None:
        self._around = around = _joined_up(structure)
        self.axes = find_axes(structure, around)
        self._classes = atom_classes(structure.numbers.tolist(), around, _RADIUS)
        order = [max(range(len(around)), key=lambda atom: sum(len(around[j]) > 1 for j in around[atom]))]
        for atom in order:
            order += [other for other in around[atom] if other not in order]
        # The ends of methyl groups come last, or each later failure would retry all their rotations.
        in_top = [len(near) == 1 and sum(len(around[j]) > 1 for j in around[near[0]]) == 1 for near in around]
        self._order = order[:1] + sorted(order[1:], key=in_top.__getitem__)

    def symmetry_number(self, positions: Array, turning: Collection[Axis] = ()) -> int:
        """The external one, times the internal ones of the axes that turn."""
        search = _Search(self, positions, positions, turning)

        def orbit(depth: int) -> int:
            fixed, atom = {other: other for other in self._order[:depth]}, self._order[depth]
            return sum(
                image == atom or search.extends(fixed | {atom: image}) for image in search.images(fixed)
            )

        return prod(map(orbit, range(len(self._order))))

    def same_conformer(self, first: Array, second: Array, turning: Collection[Axis] = ()) -> bool:
        """Whether rotations, of the whole and about these axes, take one onto the other."""
        return _Search(self, first, second, turning).extends({})

    def periodicity(self, axis: Axis, positions: Array) -> int:
        """How often the potential repeats in a full turn: 3 for ethane, 6 for toluene."""

        def of_end(centre: int, ends: tuple[int, ...]) -> int:
            bonds = positions[[*ends, *(set(self._around[centre]) & set(axis.chain))]] - positions[centre]
            pyramidal = len(ends) == 2 and abs(np.linalg.det(bonds)) > 0.4
            return 1 if pyramidal or len({self._classes[atom] for atom in ends}) > 1 else len(ends)

        return lcm(of_end(axis.chain[0], axis.before), of_end(axis.chain[-1], axis.after))


class _Search:
    """Backtracking over renumberings, atom by atom in the skeleton's order."""

    def __init__(self, skeleton: Skeleton, first: Array, second: Array, turning: Collection[Axis]) -> None:
        self._around, self._classes, self._order = skeleton._around, skeleton._classes, skeleton._order
        self._first, self._second = first, second
        self._lengths = cdist(first, first), cdist(second, second)
        self._completed_by = defaultdict(list)
        parts = [(atom, *near) for atom, near in enumerate(self._around) if len(near) > 1]
        for part in parts + [axis.atoms for axis in skeleton.axes if axis not in turning]:
            self._completed_by[max(part, key=self._order.index)].append(list(part))

    def images(self, mapping: Mapping) -> Iterator[int]:
        """Where the next atom could go, as far as its bonds tell."""
        atom, taken = self._order[len(mapping)], set(mapping.values())
        placed = [other for other in self._around[atom] if other in mapping]
        for image in self._around[mapping[placed[0]]] if placed else range(len(self._order)):
            if image not in taken and self._classes[image] == self._classes[atom]:
                old, new = (
                    self._lengths[0][atom, placed],
                    self._lengths[1][image, [mapping[j] for j in placed]],
                )
                if (np.abs(old - new) < _SAME_LENGTH).all():
                    yield image

    def extends(self, mapping: Mapping) -> bool:
        """Whether this start, of which all but the last atom has been checked, can be completed."""
        for part in self._completed_by[self._order[len(mapping) - 1]] if mapping else ():
            if not _superimposable(self._first[part], self._second[[mapping[atom] for atom in part]]):
                return False
        if len(mapping) == len(self._order):
            return True
        return any(
            self.extends(mapping | {self._order[len(mapping)]: image}) for image in self.images(mapping)
        )


def _superimposable(first: Array, second: Array) -> bool:
    """By a proper rotation (Kabsch). SciPy's version warns about flat and straight groups, and is slower."""
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    left, _, right = np.linalg.svd(first.T @ second)
    left[:, -1] *= np.linalg.det(left @ right)
    return bool(np.square(first @ left @ right - second).sum(axis=1).max() < _SAME_PLACE**2)


def _joined_up(structure: Structure) -> list[list[int]]:
    """The bonds, and the closest contacts between separate pieces, such as those of a transition state."""
    around, distances = [list(near) for near in bonded_to(structure)], cdist(*[structure.positions] * 2)
    while True:
        piece = [0]
        for atom in piece:
            piece += [other for other in around[atom] if other not in piece]
        if not (rest := sorted(set(range(len(around))) - set(piece))):
            return around
        gaps = distances[np.ix_(piece, rest)]
        for row, column in np.argwhere(gaps < gaps.min() + _SAME_LENGTH):
            around[piece[row]].append(rest[column])
            around[rest[column]].append(piece[row])
