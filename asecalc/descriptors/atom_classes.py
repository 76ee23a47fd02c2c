"""Atoms that look alike in the graph of a geometry's bonds."""

from functools import lru_cache
from zlib import crc32

from fragments.bonding import find_bonds

from ..structure import Structure


@lru_cache(maxsize=64)
def bonded_to(structure: Structure) -> list[list[int]]:
    """Each atom's neighbours. Shared between callers, so not to be changed."""
    around: list[list[int]] = [[] for _ in structure.numbers]
    for i, j in find_bonds(structure.numbers, structure.positions):
        around[i].append(j)
        around[j].append(i)
    return around


def atom_classes(numbers: list[int], around: list[list[int]], radius: int) -> list[int]:
    """Equal for atoms whose surroundings are equal out to this many bonds, in any molecule.

    >>> len(set(atom_classes([6, 1, 1, 8], [[1, 2, 3], [0], [0], [0]], radius=1)))
    3
    """
    labels = numbers
    for _ in range(radius):
        described = ([own, sorted(labels[j] for j in near)] for own, near in zip(labels, around, strict=True))
        labels = [crc32(str(description).encode()) for description in described]
    return labels
