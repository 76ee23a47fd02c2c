"""Find a true minimum of a cheap surface: the best conformer, and not a saddle point."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from ase import Atoms
from ase.calculators.calculator import Calculator
from scipy.spatial.distance import pdist

from fragments.bonding import find_bonds
from fragments.dual import Pair

from ..arrays import Array
from ..calculator import DeltaCalculator
from ..errors import CalculatorError, InputError
from ..structure import Structure
from ..thermo.conformers import candidate_conformers
from ..thermo.scope import closed_shell_mol, require_searchable
from ..units import KCALMOL
from .hessians import curvatures, internal_motions
from .relaxation import relax

FMAX = 0.005  # eV/Å; torsions are soft enough to hide 0.1 kcal/mol behind twice this
_SCREENING_FMAX = 0.02
_SADDLE_CURVATURE = -0.02  # eV/Å²; eclipsed ethane has about −0.4
_SOFTEST_CURVATURE = 0.5  # eV/Å²; softer modes are not harmonic over the length of a Newton step
_MAX_DESCENTS = 8
_TOO_CLOSE_TO_CALL = 0.3 * KCALMOL


@dataclass(frozen=True, eq=False)
class NormalModes:
    """The eigenvectors of the Hessian, without mass weighting and without rigid motions."""

    curvatures: Array  # (modes,), eV/Å²
    directions: Array  # (modes, atoms, 3)

    def newton_step(self, gradient: Array) -> Array:
        """The displacement to the minimum of a surface that has these modes and this gradient."""
        slopes = np.tensordot(self.directions, gradient, axes=2)
        return np.tensordot(
            -slopes / np.maximum(self.curvatures, _SOFTEST_CURVATURE), self.directions, axes=1
        )


def best_conformer(smiles: str, report: Callable[[str], None]) -> Atoms:
    """The lowest minimum of the `xtb` tier that the search finds. Ions are allowed."""
    mol, cheap = closed_shell_mol(smiles), DeltaCalculator("xtb")
    require_searchable(mol, cheap.potential.elements)

    def energy_of(minimum: Structure) -> float:
        return cheap.get_potential_energy(minimum.to_atoms())

    return lowest_conformers(*candidate_conformers(mol), cheap, energy_of, report)[0].to_atoms()


def lowest_conformers(
    candidates: Sequence[Structure],
    bonds: set[Pair],
    calculator: Calculator,
    energy_of: Callable[[Structure], float],
    report: Callable[[str], None],
) -> list[Structure]:
    """Relax every candidate that keeps these bonds; the lowest comes first, then those too close to call."""
    relaxed, failure = [], None
    for number, candidate in enumerate(candidates, start=1):
        report(f"relaxing conformer {number} of {len(candidates)}")
        try:
            minimum, _ = _relaxed(candidate, bonds, calculator, _SCREENING_FMAX)
            relaxed.append((minimum, energy_of(minimum)))
        except CalculatorError as error:
            failure = error
    if failure and not relaxed:
        raise failure
    (best, lowest), *others = sorted(relaxed, key=lambda pair: pair[1])
    close = [other for other, energy in others if energy - lowest < _TOO_CLOSE_TO_CALL]
    return [best] + [other for other in close if not _same_shape(other, best)]


def _same_shape(first: Structure, second: Structure) -> bool:
    """Sorted distances ignore mirror images and swaps of equivalent atoms."""
    return np.allclose(np.sort(pdist(first.positions)), np.sort(pdist(second.positions)), atol=0.05)


def nearest_minimum(start: Structure, calculator: Calculator) -> tuple[Structure, NormalModes]:
    """Relax, and step off any saddle point: symmetry alone holds planar ammonia or eclipsed ethane on one."""
    bonds = set(find_bonds(start.numbers, start.positions))
    structure, energy = _relaxed(start, bonds, calculator, FMAX)
    modes = _normal_modes(structure, calculator)
    for _ in range(_MAX_DESCENTS):
        downhill = modes.directions[modes.curvatures < _SADDLE_CURVATURE].sum(axis=0)
        if not downhill.any():
            break
        nudged = structure.moved_to(
            structure.positions + 0.25 * downhill / np.linalg.norm(downhill, axis=1).max()
        )
        lower, lower_energy = _relaxed(nudged, bonds, calculator, FMAX)
        if lower_energy > energy - 1e-4:
            break
        structure, energy, modes = lower, lower_energy, _normal_modes(lower, calculator)
    return structure, modes


def _relaxed(
    start: Structure, bonds: set[Pair], calculator: Calculator, fmax: float
) -> tuple[Structure, float]:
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
    return start.moved_to(atoms.get_positions()), atoms.get_potential_energy()


def _normal_modes(structure: Structure, calculator: Calculator) -> NormalModes:
    internal = internal_motions(structure.positions)
    values, mixtures = np.linalg.eigh(curvatures(structure.to_atoms(), calculator, internal, rough=True))
    return NormalModes(values, np.tensordot(mixtures.T, internal, axes=1))
