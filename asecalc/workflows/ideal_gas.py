"""A molecule's partition function, from its minimum on the cheap surface."""

from typing import NamedTuple

import numpy as np
from rdkit import Chem

from ..arrays import Array
from ..descriptors.graph_counts import lewis_structure
from ..structure import Structure
from ..thermo.ideal_gas import HBAR, IdealGas, Rotor, moments_of
from ..thermo.scope import smiles_of
from ..thermo.symmetry import Skeleton
from ..thermo.torsions import Axis
from ..units import WAVENUMBER
from .hessians import curvatures, internal_motions
from .minima import NormalModes, Relaxed, cheap_surface, distinct
from .rotors import rotor_potentials

FREQUENCY_SCALE = 0.985  # from the cheap surface's harmonic frequencies to fundamentals
_SOFT = 1.5  # eV/Å²; below it, the rough Hessian is too rough
LOWEST_QUANTUM = 30 * WAVENUMBER  # a softer mode is not harmonic, and its entropy would have no bound


class Ensemble(NamedTuple):
    gas: IdealGas
    harmonic: IdealGas  # the one conformer, as G4 treats it
    symmetry_number: int  # of the rigid conformer
    optical_isomers: int  # of the same
    flexible: int  # rotors that lead to other conformers


def ensemble_of(modes: NormalModes, others: list[Relaxed] | None, low_modes: str, racemic: bool) -> Ensemble:
    """`others` is `None` to stay with the one conformer; only symmetric groups such as methyl turn then."""
    minimum = modes.minimum
    skeleton, atoms = Skeleton(minimum), minimum.to_atoms()
    rotors = _rotors(minimum, skeleton) if low_modes == "rotors" else {}
    rotors = {axis: n for axis, n in rotors.items() if others is not None or n > 1}
    quanta, compliance = _vibrations(minimum, _sharpened(modes))
    slopes = [axis.slopes(minimum.positions).ravel() for axis in rotors]
    potentials = rotor_potentials(minimum, rotors, cheap_surface())

    own, mirror = smiles_of(minimum), smiles_of(minimum.moved_to(-minimum.positions))
    with_mirror = racemic or own == mirror

    def optical_isomers(positions: Array, turning: dict[Axis, int]) -> int:
        return 2 if with_mirror and not skeleton.same_conformer(positions, -positions, turning) else 1

    # Where the SMILES left the stereochemistry open, the search has met other compounds too.
    same = [other for other in others or () if smiles_of(other.structure) in (own, mirror)]
    conformers = distinct([Relaxed(minimum, 0.0), *same], rotors)
    shapes = [conformer.structure.positions for conformer in conformers]
    rigid = atoms.get_masses().sum(), moments_of(atoms), quanta
    gas = IdealGas(
        *rigid,
        np.array([optical_isomers(x, rotors) / skeleton.symmetry_number(x, rotors) for x in shapes]),
        np.array([conformer.energy for conformer in conformers]),
        tuple(Rotor(v, float(b @ compliance @ b)) for v, b in zip(potentials, slopes, strict=True)),
        quasi_harmonic=low_modes == "quasi-harmonic",
    )
    return Ensemble(
        gas,
        IdealGas(*rigid, np.ones(1)),
        skeleton.symmetry_number(minimum.positions),
        optical_isomers(minimum.positions, {}),
        sum(n < 3 for n in _rotors(minimum, skeleton).values()),
    )


def _rotors(minimum: Structure, skeleton: Skeleton) -> dict[Axis, int]:
    """Single bonds outside rings, with their periodicities."""
    mol = lewis_structure(minimum)
    return {
        axis: skeleton.periodicity(axis, minimum.positions)
        for axis in skeleton.axes
        if axis.turning
        and any(
            mol.GetBondBetweenAtoms(*ends).GetBondType() == Chem.BondType.SINGLE
            for ends in (axis.chain[:2], axis.chain[-2:])
        )
    }


def _sharpened(modes: NormalModes) -> Array:
    """The Hessian, with its soft part taken again by central differences."""
    soft = modes.curvatures < _SOFT
    if not soft.any():
        return modes.hessian
    again = curvatures(modes.minimum.to_atoms(), cheap_surface(), modes.directions[soft])
    rows = modes.directions[soft].reshape(len(again), -1)
    return modes.hessian + rows.T @ (again - np.diag(modes.curvatures[soft])) @ rows


def _vibrations(minimum: Structure, hessian: Array) -> tuple[Array, Array]:
    """The quanta, and the inverse of the Hessian that they imply."""
    weights = minimum.to_atoms().get_masses().repeat(3) ** 0.5
    internal = internal_motions(minimum.positions).reshape(-1, len(weights))
    # Dividing by the masses, where the rigid motions are multiplied by them, keeps the two orthogonal.
    basis = np.linalg.qr((internal / weights).T)[0] / weights[:, None]
    values, mixtures = np.linalg.eigh(basis.T @ hessian @ basis)
    quanta = np.maximum(FREQUENCY_SCALE * HBAR * np.sqrt(np.abs(values)), LOWEST_QUANTUM)
    motions = basis @ mixtures * (HBAR / quanta)
    return quanta, motions @ motions.T
