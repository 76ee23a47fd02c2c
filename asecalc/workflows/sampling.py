"""Structures to label: drawn around a molecule on GFN2-xTB, which covers any charge, spin and element."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np
from ase import Atoms, units

from fragments.errors import FragmentError
from fragments.graph import parse_smiles

from ..arrays import Array
from ..calculator import DeltaCalculator
from ..descriptors.radial import RadialBasis
from ..errors import CalculatorError, InputError
from ..models.pair_term import PairTerm
from ..structure import Structure
from ..thermo.conformers import candidate_conformers
from ..thermo.symmetry import Skeleton
from .hessians import curvatures, internal_motions
from .integrator import MultipleTimeStep
from .level_calculator import LevelCalculator
from .minima import Relaxed, distinct
from .relaxation import relax
from .rotors import settled

_CANDIDATES_FOR_ONE = 4
_SOFTEST = 1.5  # eV/Å²; a straight step along a softer mode would stretch bonds
_STEPS_APART = 40  # of 0.5 fs
_MOST_ANGLES = 720
_FINGERPRINT = RadialBasis(n=24, first=0.65, last=3.6, cutoff=6.0, decay=0.0)


@dataclass(frozen=True)
class Sampling:
    method: str | None = None  # conformers, modes, md or torsions; by default the structure as it is
    n: int | None = None  # at most, for each molecule; 50 by default. Without a method: of all structures
    temperature_k: float = 500.0
    select: str | None = None  # diversity or uncertainty, among four times as many
    model: str | None = None  # whose uncertainty; by default the xtb tier's
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in (None, *_SAMPLERS) or self.select not in (None, "diversity", "uncertainty"):
            raise InputError(f"sample {', '.join(_SAMPLERS)}, and select by diversity or uncertainty")
        if not 0 < self.temperature_k < 1e4 or self.seed < 0 or (self.n is not None and self.n < 1):
            raise InputError("the temperature and n must be positive, and the seed not negative")
        if self.select and not self.method and not self.n:
            raise InputError("to select among given structures, say how many with n")


def starts_of(molecule: str | Atoms, charge: int | None, multiplicity: int | None) -> list[Structure]:
    """A structure as it is, or a SMILES's conformers, lowest first."""
    if not isinstance(molecule, str):
        return [Structure.from_atoms(molecule, charge, multiplicity, open_shell=True)]
    try:
        candidates = [start.to_atoms() for start in candidate_conformers(parse_smiles(molecule))[0]]
    except FragmentError as error:
        raise InputError(str(error)) from error
    for atoms in candidates if multiplicity else ():
        atoms.info.pop("multiplicity", None)  # a SMILES cannot tell a singlet carbene from a triplet
    found = [
        _relaxed(Structure.from_atoms(atoms, charge, multiplicity, open_shell=True)) for atoms in candidates
    ]
    return [one.structure for one in distinct(sorted(found, key=lambda one: one.energy))]


def sampled(starts: Sequence[Structure], sampling: Sampling) -> list[Structure]:
    if not sampling.method:
        return list(starts[:1])
    n = sampling.n or 50
    drawn = _SAMPLERS[sampling.method](starts, sampling, np.random.default_rng(sampling.seed))
    return selected(list(islice(drawn, n * _CANDIDATES_FOR_ONE if sampling.select else n)), n, sampling)


def selected(structures: list[Structure], n: int, sampling: Sampling) -> list[Structure]:
    if n >= len(structures) or not sampling.select:
        return [
            structures[i] for i in np.linspace(0, len(structures) - 1, min(n, len(structures))).astype(int)
        ]
    if sampling.select == "uncertainty":
        model = DeltaCalculator(model=sampling.model) if sampling.model else DeltaCalculator("xtb")
        doubts = [model.get_uncertainty(structure.to_atoms()).forces.max() for structure in structures]
        return [structures[index] for index in np.argsort(doubts)[::-1][:n]]
    pairs = PairTerm(np.unique(np.concatenate([structure.numbers for structure in structures])), _FINGERPRINT)
    points = np.array([pairs.features(structure) for structure in structures])
    return [structures[index] for index in islice(_farthest_first(points), n)]


def _farthest_first(points: Array) -> Iterator[int]:
    index, nearest = 0, np.full(len(points), np.inf)
    while nearest[index] > 0:
        yield index
        nearest = np.minimum(nearest, np.square(points - points[index]).sum(axis=1))
        index = int(nearest.argmax())


def _relaxed(start: Structure) -> Relaxed:
    atoms = start.to_atoms()
    atoms.calc = LevelCalculator("xtb")
    relax(atoms)
    return Relaxed(start.moved_to(atoms.get_positions()), atoms.get_potential_energy())


def _conformers(
    starts: Sequence[Structure], sampling: Sampling, rng: np.random.Generator
) -> Iterator[Structure]:
    return iter(starts)


def _modes(starts: Sequence[Structure], sampling: Sampling, rng: np.random.Generator) -> Iterator[Structure]:
    """The classical distribution in the harmonic well of each minimum in turn."""

    def wells() -> Iterator[tuple[Structure, Array]]:
        for minimum in (_relaxed(start).structure for start in starts):
            internal = internal_motions(minimum.positions)
            values, mixtures = np.linalg.eigh(
                curvatures(minimum.to_atoms(), LevelCalculator("xtb"), internal)
            )
            widths = np.sqrt(units.kB * sampling.temperature_k / np.maximum(values, _SOFTEST))
            yield minimum, np.tensordot((mixtures * widths).T, internal, axes=1)

    for minimum, motions in cycle(wells()):
        yield minimum.moved_to(
            minimum.positions + np.tensordot(rng.standard_normal(len(motions)), motions, axes=1)
        )


def _dynamics(
    starts: Sequence[Structure], sampling: Sampling, rng: np.random.Generator
) -> Iterator[Structure]:
    atoms = starts[0].to_atoms()
    atoms.calc = LevelCalculator("xtb")
    dynamics = MultipleTimeStep(
        atoms, 0.5 * units.fs, 1, sampling.temperature_k, 0.02 / units.fs, sampling.seed
    )
    dynamics.run(10 * _STEPS_APART)
    while True:
        dynamics.run(_STEPS_APART)
        yield starts[0].moved_to(atoms.get_positions())


def _torsions(
    starts: Sequence[Structure], sampling: Sampling, rng: np.random.Generator
) -> Iterator[Structure]:
    """Relaxed scans about every bond outside rings, at angles that fill the circle evenly however many."""
    minimum, surface = _relaxed(starts[0]).structure, LevelCalculator("xtb")
    if not (axes := [axis for axis in Skeleton(minimum).axes if axis.turning]):
        raise InputError("the molecule has no bond to turn about")
    for turn, axis in ((turn, axis) for turn in range(1, _MOST_ANGLES) for axis in axes):
        turned = minimum.moved_to(axis.turned(minimum.positions, turn * np.pi * (3 - 5**0.5)))
        with suppress(CalculatorError):  # the groups collide
            yield settled(turned, axis.slopes(turned.positions)[None], surface).structure


_SAMPLERS: dict[str, Callable[[Sequence[Structure], Sampling, np.random.Generator], Iterator[Structure]]] = {
    "conformers": _conformers,
    "modes": _modes,
    "md": _dynamics,
    "torsions": _torsions,
}
