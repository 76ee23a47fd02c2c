"""The axes that parts of a molecule can turn about."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from ase.geometry import get_dihedrals_derivatives
from scipy.spatial.transform import Rotation

from ..arrays import Array
from ..structure import Structure

_STRAIGHT = np.cos(np.radians(160))


@dataclass(frozen=True)
class Axis:
    """A bond, or a straight chain of them, with atoms off its line at both ends."""

    chain: tuple[int, ...]
    before: tuple[int, ...]  # the neighbours of the chain's first atom that are off the line
    after: tuple[int, ...]  # and those of its last
    turning: tuple[int, ...]  # all atoms on the side of the last; none if the axis is part of a ring

    @property
    def atoms(self) -> tuple[int, ...]:
        return self.before + self.chain + self.after

    def turned(self, positions: Array, angle: float) -> Array:
        """With the far side rotated rigidly, by an angle in radians."""
        origin, line = positions[self.chain[-1]], positions[self.chain[-1]] - positions[self.chain[0]]
        rotation, moved = Rotation.from_rotvec(angle * line / np.linalg.norm(line)), positions.copy()
        moved[list(self.turning)] = rotation.apply(positions[list(self.turning)] - origin) + origin
        return moved

    def slopes(self, positions: Array) -> Array:
        """The gradient of the mean dihedral angle across the axis, in rad/Å: (atoms, 3)."""
        quadruples = np.array(
            [(i, self.chain[0], self.chain[-1], m) for i, m in product(self.before, self.after)]
        )
        derivatives = get_dihedrals_derivatives(*np.diff(positions[quadruples], axis=1).swapaxes(0, 1))
        slopes = np.zeros_like(positions)
        np.add.at(slopes, quadruples, np.radians(derivatives) / len(quadruples))
        return slopes


def find_axes(structure: Structure, around: list[list[int]]) -> list[Axis]:
    """`around` has each atom's neighbours."""
    positions = structure.positions

    def off_line(previous: int, atom: int) -> tuple[int, ...]:
        others = [other for other in around[atom] if other != previous]
        bonds = positions[[previous, *others]] - positions[atom]
        bonds /= np.linalg.norm(bonds, axis=1, keepdims=True)
        return tuple(
            other for other, bond in zip(others, bonds[1:], strict=True) if bond @ bonds[0] > _STRAIGHT
        )

    axes = []
    for first, second in ((i, j) for i, near in enumerate(around) for j in near):
        if before := off_line(second, first):
            chain = [first, second]
            while not (after := off_line(*chain[-2:])) and len(around[chain[-1]]) == 2:
                chain.append(sum(around[chain[-1]]) - chain[-2])
            if after and first < chain[-1]:
                side = _reached(around, chain[-1], avoiding=chain[-2])
                axes.append(Axis(tuple(chain), before, after, () if first in side else tuple(side)))
    return axes


def _reached(around: list[list[int]], start: int, avoiding: int) -> list[int]:
    """Without stepping from `start` to `avoiding`."""
    found = [start]
    for atom in found:
        found += [
            other for other in around[atom] if other not in found and (atom, other) != (start, avoiding)
        ]
    return found
