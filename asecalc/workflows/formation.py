"""From a SMILES or a structure to the gas-phase enthalpy of formation at 298.15 K."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from ase import Atoms

from ..baselines import Baseline, Solution, create_baseline, require_known
from ..calculator import DeltaCalculator
from ..errors import InputError
from ..models.equilibrium import EquilibriumModel
from ..models.potential import Potential
from ..models.storage import shipped_model
from ..structure import Structure
from ..thermo.conformers import candidate_conformers
from ..thermo.elements import elements_enthalpy
from ..thermo.scope import checked_atoms, checked_smiles, smiles_of
from ..units import KCALMOL
from .minima import NormalModes, lowest_conformers, nearest_minimum

_DEGENERATE_GAP = 0.1  # eV in GFN2-xTB: O₂, SO and their kind have two electrons for two equal orbitals
_STIFFNESS = 20.0  # eV/Å²: an error f in the cheap forces leaves the energy about f² / 2k off
_REFINE_ABOVE = 0.1 * KCALMOL  # of that error; below it, a gradient is not worth its time
_HARMONIC_DROP = 1.0 * KCALMOL
_HESSIAN_ERROR = 0.2  # relative
_MAX_STEP = 0.15  # Å
_MAX_NEWTON_STEPS = 4


class _Point(NamedTuple):
    """The baseline at a minimum, in eV. `std` is for the minimum not being exactly G4's."""

    structure: Structure
    energy: float
    gap: float
    std: float


@dataclass(frozen=True)
class Formation:
    """The enthalpy of formation of one conformer, as G4 would give it."""

    smiles: str
    dhf298_kcalmol: float
    uncertainty_kcalmol: float  # one standard deviation, against G4
    baseline: str
    unseen_fragments: list[str]  # not in the training data; they widen the uncertainty
    baseline_energy_ev: float  # uncorrected
    atoms: Atoms = field(repr=False, compare=False)  # the relaxed conformer


def formation_enthalpy(
    molecule: str | Atoms, baseline: str = "b3lyp", report: Callable[[str], None] = lambda stage: None
) -> Formation:
    """ΔHf(298.15 K) of a SMILES's best conformer, or of the minimum nearest to a structure.

    `report` is told of each stage as it begins. A molecule out of scope raises `InputError`.

    >>> round(formation_enthalpy("C", baseline="xtb").dhf298_kcalmol)
    -18
    """
    require_known(baseline)
    cheap = DeltaCalculator("xtb", "g4-geometry")
    if isinstance(molecule, str):
        mol = checked_smiles(molecule)
        report("searching conformers")
        starts = lowest_conformers(*candidate_conformers(mol), cheap, _quick_energy, report)
        starts = starts[: 1 if baseline == "xtb" else 2]  # a better baseline settles a close call
    else:
        starts = [checked_atoms(molecule)]
    results = [_of_conformer(start, baseline, cheap, report) for start in starts]
    return min(results, key=lambda result: result.dhf298_kcalmol)


def _quick_energy(minimum: Structure) -> float:
    """For ranking conformers: the surface that they relax on is fitted for geometries, not energies."""
    model = shipped_model("xtb", Potential).at_minima
    assert model is not None
    return create_baseline("xtb").solve(minimum).energy + model.correction.energy(minimum)


def _of_conformer(
    start: Structure, baseline: str, cheap: DeltaCalculator, report: Callable[[str], None]
) -> Formation:
    report("relaxing")
    minimum, modes = nearest_minimum(start, cheap)
    if create_baseline("xtb").solve(minimum).gap < _DEGENERATE_GAP:
        raise InputError("the frontier orbitals are degenerate, so the ground state is not a closed shell")

    report(f"running {baseline}")
    potential, engine = shipped_model(baseline, Potential), create_baseline(baseline)
    solution = engine.solve(minimum)
    force_variance = np.sum(cheap.get_uncertainty(minimum.to_atoms()).forces ** 2)
    point = _Point(minimum, solution.energy, solution.gap, force_variance / (2 * _STIFFNESS))
    if baseline != "xtb" and point.std > _REFINE_ABOVE:
        report(f"checking the geometry with {baseline}")
        point = _refined(minimum, solution, modes, engine, potential)
    return _formation(point, potential)


def _refined(
    structure: Structure, solution: Solution, modes: NormalModes, engine: Baseline, potential: Potential
) -> _Point:
    """Newton steps on the corrected baseline with the cheap Hessian. The last, small one needs no SCF."""
    correction = potential.correction("g4-geometry")
    for _ in range(_MAX_NEWTON_STEPS):
        before, correction_gradient = correction.energy_and_gradient(structure)
        gradient = solution.gradient() + correction_gradient
        step = modes.newton_step(gradient)
        drop = -0.5 * float(np.sum(gradient * step))
        structure = structure.moved_to(structure.positions + step * min(1.0, _MAX_STEP / np.abs(step).max()))
        if drop < _HARMONIC_DROP and np.abs(step).max() <= _MAX_STEP:
            energy = solution.energy + before - drop - correction.energy(structure)
            return _Point(structure, energy, solution.gap, _HESSIAN_ERROR * drop)
        solution = engine.solve(structure)
    return _Point(structure, solution.energy, solution.gap, drop)


def _formation(point: _Point, potential: Potential) -> Formation:
    assert potential.at_minima is not None
    minimum = point.structure
    electronic = potential.at_minima.predict(minimum)
    nuclear = shipped_model("nuclear_motion", EquilibriumModel).predict(minimum)
    enthalpy = point.energy + electronic.value + nuclear.value - elements_enthalpy(minimum.numbers)
    std = np.linalg.norm([electronic.std, nuclear.std, point.std, potential.open_shell_std(point.gap)])
    return Formation(
        smiles_of(minimum),
        enthalpy / KCALMOL,
        float(std) / KCALMOL,
        potential.baseline,
        [name for name in electronic.unseen if name.startswith("CBH")],
        point.energy,
        minimum.to_atoms(),
    )
