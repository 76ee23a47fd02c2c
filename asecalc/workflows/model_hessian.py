"""A rough Hessian from springs on bonds, angles and torsions, to start an optimiser from."""

from itertools import combinations

import numpy as np
from ase.data import covalent_radii
from ase.geometry import get_angles, get_angles_derivatives, get_dihedrals_derivatives
from numpy.typing import NDArray

from fragments.bonding import find_bonds

from ..arrays import Array, IntArray

# eV/Å² for a single bond, eV/rad² for the angles.
STRETCH, BEND, TWIST, OUT_OF_PLANE = 30.0, 4.0, 0.1, 0.5
FLOOR = 0.05  # eV/Å², which also holds separate molecules together
_LINEAR_DEGREES = 160.0


def model_hessian(numbers: IntArray, positions: Array) -> Array:
    """Positive definite, of shape (3 atoms, 3 atoms), in eV/Å²."""
    n_atoms = len(numbers)
    hessian = FLOOR * np.eye(3 * n_atoms)
    bonds = find_bonds(numbers, positions)
    if not bonds:
        return hessian

    def add_springs(atoms: IntArray, derivatives: Array, stiffness: Array | float) -> None:
        index = (3 * atoms[:, :, None] + np.arange(3)).reshape(len(atoms), -1)
        rows = derivatives.reshape(index.shape) * np.sqrt(np.reshape(stiffness, (-1, 1)))
        np.add.at(hessian, (index[:, :, None], index[:, None, :]), rows[:, :, None] * rows[:, None, :])

    def links(chains: IntArray) -> Array:
        return np.diff(positions[chains], axis=1).swapaxes(0, 1)

    pairs = np.array(bonds)
    [vectors] = links(pairs)
    lengths = np.linalg.norm(vectors, axis=1)
    # A bond stiffens as it shortens (Badger's rule), and twisting it stiffens much faster.
    shortening = np.clip(covalent_radii[numbers[pairs]].sum(axis=1) - lengths, -0.2, 0.35)
    units = vectors / lengths[:, None]
    add_springs(pairs, np.stack([-units, units], axis=1), STRETCH * np.exp(3.5 * shortening))

    around: list[list[int]] = [[] for _ in numbers]
    for i, j in bonds:
        around[i].append(j)
        around[j].append(i)
    angles = np.array([(i, j, k) for j in range(n_atoms) for i, k in combinations(around[j], 2)])
    if not len(angles):
        return hessian

    def is_bent(triples: IntArray) -> NDArray[np.bool_]:
        first, second = links(triples)
        return np.abs(get_angles(-first, second) - 90) < _LINEAR_DEGREES - 90

    if len(bent := angles[is_bent(angles)]):
        first, second = links(bent)
        add_springs(bent, np.radians(get_angles_derivatives(-first, second)), BEND)
    if len(straight := angles[~is_bent(angles)]):
        for axis in np.eye(3):
            add_springs(straight, np.tile(np.outer([1, -2, 1], axis), (len(straight), 1, 1)), BEND / 4)

    twists = [
        ((i, j, k, m), TWIST * np.exp(10 * min(short, 0.2)))
        for (j, k), short in zip(bonds, shortening, strict=True)
        for i in around[j]
        for m in around[k]
        if len({i, j, k, m}) == 4
    ]
    twists += [
        ((ends[0], ends[1], j, ends[2]), OUT_OF_PLANE) for j, ends in enumerate(around) if len(ends) == 3
    ]
    if twists:
        chains, stiffness = (np.array(column) for column in zip(*twists, strict=True))
        if (defined := is_bent(chains[:, :3]) & is_bent(chains[:, 1:])).any():
            derivatives = np.radians(get_dihedrals_derivatives(*links(chains[defined])))
            add_springs(chains[defined], derivatives, stiffness[defined])
    return hessian
