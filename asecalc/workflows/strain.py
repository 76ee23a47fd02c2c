"""How far another program's geometry is from the minimum that G4 would use, by a few cheap gradients."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from ase.data import chemical_symbols, covalent_radii
from scipy.linalg import cho_factor, cho_solve, orth

from ..arrays import Array
from ..descriptors.atom_classes import bonded_to
from ..structure import Structure
from .hessians import curvatures, internal_motions
from .minima import cheap_surface
from .model_hessian import model_hessian

# eV/Å². In soft modes the file's geometry is more to be trusted than the cheap surface's.
_TETHER = 1.5
_LONGEST_STEP = 0.15  # Å
_SOFT, _SOFTEST, _SADDLE = 0.9, 0.15, -0.1  # eV/Å²
_MULTIPLE_BOND = 0.1  # Å below the sum of the covalent radii


class Strain(NamedTuple):
    minimum: Structure
    energy: float  # eV above that minimum, in the stiff modes


def strain_of(structure: Structure) -> Strain:
    """A Newton step with the model Hessian, whose length a second gradient corrects."""
    surface, positions = cheap_surface("g4-geometry"), structure.positions.ravel()
    hessian = cho_factor(
        model_hessian(structure.numbers, structure.positions) + _TETHER * np.eye(positions.size)
    )

    def gradient(shift: Array) -> Array:
        moved = structure.moved_to((positions + shift).reshape(-1, 3))
        return _TETHER * shift - surface.get_forces(moved.to_atoms()).ravel()

    first = gradient(np.zeros_like(positions))
    trial = -cho_solve(hessian, first)
    if np.abs(trial).max() > _LONGEST_STEP:
        return Strain(structure, np.inf)
    change = gradient(trial) - first
    length = min(-(first @ trial) / max(change @ trial, 1e-12), 4.0)
    left = first + length * change
    rest = -cho_solve(hessian, left)
    minimum = structure.moved_to((positions + length * trial + rest).reshape(-1, 3))
    return Strain(minimum, -0.5 * float(length * first @ trial + left @ rest))


def soft_strain(structure: Structure) -> float:
    """The energy, in eV, that torsions and inversions could still lose; infinite on top of a barrier."""
    internal = internal_motions(structure.positions).reshape(-1, structure.positions.size)
    springs = model_hessian(structure.numbers, structure.positions)
    values, mixtures = np.linalg.eigh(internal @ springs @ internal.T)
    soft = orth(
        np.vstack(
            [mixtures[:, values < _SOFT].T @ internal, _inversions(structure) @ internal.T @ internal]
        ).T
    )
    if not len(directions := soft.T.reshape(-1, len(structure), 3)):
        return 0.0
    surface, atoms = cheap_surface(), structure.to_atoms()
    slopes = np.tensordot(directions, surface.get_forces(atoms), axes=2)
    values, mixtures = np.linalg.eigh(curvatures(atoms, surface, directions, rough=True))
    drop = 0.5 * float(np.sum((slopes @ mixtures) ** 2 / np.maximum(values, _SOFTEST)))
    return drop if values[0] > _SADDLE else np.inf


def _inversions(structure: Structure) -> Array:
    """Each nitrogen that has three neighbours, moving across their plane: (k, 3 atoms)."""
    motions = []
    for atom, near in enumerate(bonded_to(structure)):
        if structure.numbers[atom] == 7 and len(near) == 3:
            motions.append(np.zeros_like(structure.positions))
            motions[-1][atom] = np.cross(*np.diff(structure.positions[near], axis=0))
    return np.reshape(motions, (-1, structure.positions.size))


def bond_slopes(structure: Structure) -> dict[str, Array]:
    """For each kind of bond, from coarse to fine, the gradient of their summed lengths: (atoms, 3)."""
    slopes: dict[str, Array] = defaultdict(lambda: np.zeros_like(structure.positions))
    for i, near in enumerate(bonded_to(structure)):
        for j in near:
            bond, numbers = (
                structure.positions[i] - structure.positions[j],
                np.sort(structure.numbers[[i, j]]),
            )
            pair, length = "-".join(chemical_symbols[number] for number in numbers), np.linalg.norm(bond)
            multiple = numbers[0] > 1 and covalent_radii[numbers].sum() - length > _MULTIPLE_BOND
            for name in ("to H" if numbers[0] == 1 else "heavy", pair, *[f"{pair} multiple"] * int(multiple)):
                slopes[name][i] += bond / length
    return slopes


def pulled(pulls: Mapping[str, float], start: Structure, end: Structure) -> float:
    """The change of an energy, in eV, whose slope along each kind of bond is `pulls` (eV/Å)."""
    step = end.positions - start.positions
    return sum(
        pulls.get(name, 0.0) * float(np.sum(slope * step)) for name, slope in bond_slopes(start).items()
    )
