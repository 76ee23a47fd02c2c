"""Find a true minimum of a cheap surface: the best conformer, and not a saddle point."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
from ase import Atoms
from ase.calculators.calculator import Calculator

from fragments.bonding import find_bonds
from fragments.dual import Pair

from ..arrays import Array
from ..calculator import DeltaCalculator
from ..errors import CalculatorError, InputError
from ..models.network_term import NetworkTerm
from ..models.potential import Potential
from ..models.storage import shipped_model
from ..structure import Structure
from ..thermo.conformers import candidate_conformers
from ..thermo.scope import closed_shell_mol, require_searchable
from ..thermo.symmetry import Skeleton
from ..thermo.torsions import Axis
from ..units import KCALMOL
from .hessians import curvatures, internal_motions
from .relaxation import relax

FMAX = 0.005  # eV/Å; torsions are soft enough to hide 0.1 kcal/mol behind twice this
_ROUGH_FMAX, _SCREENING_FMAX = 0.12, 0.02
_ROUGH_ERROR = 1.2 * KCALMOL  # what the rest of the relaxation and the final model may still change
_SADDLE_CURVATURE = -0.02  # eV/Å²; eclipsed ethane has about −0.4
_SOFTEST_CURVATURE = 0.5  # eV/Å²; softer modes are not harmonic over the length of a Newton step
_MAX_DESCENTS = 8

Report = Callable[[str], None]


class Relaxed(NamedTuple):
    structure: Structure
    energy: float  # eV


@dataclass(frozen=True, eq=False)
class NormalModes:
    """The eigenvectors of the Hessian at a minimum, without mass weighting and without rigid motions."""

    minimum: Structure
    curvatures: Array  # (modes,), eV/Å²
    directions: Array  # (modes, atoms, 3)

    @property
    def hessian(self) -> Array:
        rows = self.directions.reshape(len(self.directions), -1)
        return rows.T @ (self.curvatures[:, None] * rows)

    def newton_step(self, gradient: Array) -> Array:
        """The displacement to the minimum of a surface that has these modes and this gradient."""
        slopes = np.tensordot(self.directions, gradient, axes=2)
        return np.tensordot(
            -slopes / np.maximum(self.curvatures, _SOFTEST_CURVATURE), self.directions, axes=1
        )


def cheap_surface(target: str = "g4") -> DeltaCalculator:
    """The `xtb` tier with its network in single precision, which is faster and plenty for a search."""
    return DeltaCalculator(model=_single_precision(), target=target)


@cache
def _single_precision() -> Potential:
    potential = shipped_model("xtb", Potential)
    terms = {
        name: replace(fitted, term=replace(term, network=term.network.in_precision(np.float32)))
        for name, fitted in potential.terms.items()
        if isinstance(term := fitted.term, NetworkTerm)
    }
    return replace(potential, terms=potential.terms | terms)


def best_conformer(smiles: str, report: Report) -> Atoms:
    """The lowest minimum of the `xtb` tier that the search finds. Ions are allowed."""
    mol, cheap = closed_shell_mol(smiles), cheap_surface()
    require_searchable(mol, cheap.potential.elements)
    return lowest_conformers(*candidate_conformers(mol), cheap, report)[0].structure.to_atoms()


def lowest_conformers(
    candidates: Sequence[Structure],
    bonds: set[Pair],
    calculator: Calculator,
    report: Report,
    window: float = 0.0,
) -> list[Relaxed]:
    """Every candidate that keeps these bonds, relaxed and lowest first.

    Those that cannot come within `window` (eV) of the lowest are only roughly relaxed.
    """
    found = [Relaxed(candidate, 0.0) for candidate in candidates]
    for fmax, margin in ((_ROUGH_FMAX, np.inf), (_SCREENING_FMAX, window + _ROUGH_ERROR)):
        starts, found, failure = found, [], None
        for number, start in enumerate(starts, start=1):
            report(f"relaxing conformer {number} of {len(starts)}")
            try:
                hopeless = found and start.energy > starts[0].energy + margin
                found.append(start if hopeless else relaxed(start.structure, bonds, calculator, fmax))
            except CalculatorError as error:
                failure = error
        if failure and not found:
            raise failure
        found.sort(key=lambda conformer: conformer.energy)
    return found


def distinct(conformers: Sequence[Relaxed], turning: Collection[Axis] = ()) -> list[Relaxed]:
    """The first of each shape. Mirror images count as one, as do shapes that differ about these axes."""
    skeleton, kept = Skeleton(conformers[0].structure), list[Relaxed]()
    for conformer in conformers:
        own, known = conformer.structure.positions, [other.structure.positions for other in kept]
        if not any(
            skeleton.same_conformer(sign * own, other, turning) for other in known for sign in (1, -1)
        ):
            kept.append(conformer)
    return kept


def nearest_minimum(start: Structure) -> tuple[Structure, NormalModes]:
    """The minimum that G4 would use, and the modes of the `g4` surface at its own.

    The relaxation steps off any saddle point: symmetry alone holds planar ammonia or eclipsed ethane on one.
    """
    bonds, calculator = set(find_bonds(start.numbers, start.positions)), cheap_surface()
    found = _g4_geometry(start, bonds)
    first, energy = relaxed(found, bonds, calculator)
    structure = first
    modes = _normal_modes(structure, calculator)
    for _ in range(_MAX_DESCENTS):
        downhill = modes.directions[modes.curvatures < _SADDLE_CURVATURE].sum(axis=0)
        if not downhill.any():
            break
        nudged = structure.moved_to(
            structure.positions + 0.25 * downhill / np.linalg.norm(downhill, axis=1).max()
        )
        lower, lower_energy = relaxed(nudged, bonds, calculator)
        if lower_energy > energy - 1e-4:
            break
        structure, energy, modes = lower, lower_energy, _normal_modes(lower, calculator)
    return found if structure is first else _g4_geometry(structure, bonds), modes


def _g4_geometry(start: Structure, bonds: set[Pair]) -> Structure:
    """That surface is fitted to minima alone, and is soft: a weak bond may hold only on the other."""
    try:
        return relaxed(start, bonds, cheap_surface("g4-geometry")).structure
    except InputError:
        return relaxed(start, bonds, cheap_surface()).structure


def relaxed(start: Structure, bonds: set[Pair], calculator: Calculator, fmax: float = FMAX) -> Relaxed:
    """The relaxed structure and its energy, provided that it is still the same molecule."""
    atoms = start.to_atoms()
    atoms.calc = calculator
    relax(atoms, fmax)
    if changed := bonds ^ set(find_bonds(atoms.numbers, atoms.positions)):
        i, j = min(changed)
        raise InputError(
            f"the molecule reacts as it relaxes: a {atoms.symbols[i]}–{atoms.symbols[j]} bond "
            f"{'breaks' if (i, j) in bonds else 'forms'}, so it has no minimum here in the gas phase"
        )
    return Relaxed(start.moved_to(atoms.get_positions()), atoms.get_potential_energy())


def _normal_modes(structure: Structure, calculator: Calculator) -> NormalModes:
    internal = internal_motions(structure.positions)
    values, mixtures = np.linalg.eigh(curvatures(structure.to_atoms(), calculator, internal, rough=True))
    return NormalModes(structure, values, np.tensordot(mixtures.T, internal, axes=1))
