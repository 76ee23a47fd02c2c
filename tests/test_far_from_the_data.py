"""What the shipped corrections do where nothing taught them."""

from dataclasses import replace

import numpy as np
import pytest
from ase import Atoms
from hypothesis import given, settings
from hypothesis import strategies as st
from molecules import embedded, on_tier, structure_of

from asecalc import DeltaCalculator, relax
from asecalc.models.potential import Potential
from asecalc.models.storage import shipped_model
from asecalc.units import KCALMOL

BASELINES = ["b3lyp", "hf", "xtb"]


@pytest.mark.parametrize("baseline", BASELINES)
def test_the_correction_fades_and_the_uncertainty_grows_as_a_molecule_is_crushed(baseline):
    whole, potential = structure_of("CC(=O)NC", 0.02), shipped_model(baseline, Potential)
    frames = [whole.moved_to(scale * whole.positions) for scale in (1.0, 0.85, 0.7, 0.5)]
    stds = [potential.uncertainty(frame, gap=np.inf).energy for frame in frames]
    assert stds == sorted(stds)
    assert stds[-1] > 30 * stds[0]
    term = potential.terms["surface"].term
    unfaded = replace(term, whitening=0 * term.whitening)
    kept = [np.linalg.norm(term.features(f)) / np.linalg.norm(unfaded.features(f)) for f in frames]
    assert kept[0] == pytest.approx(1, abs=1e-6)
    assert kept[-1] < 0.2


@pytest.mark.parametrize("smiles", ["[H][H]", "F", "N#N", "[C-]#[O+]", "ClCl", "CC", "C=O", "CS", "CBr"])
def test_pushing_two_atoms_together_always_costs_energy(smiles):
    atoms, energies = on_tier("xtb", embedded(smiles)), []
    relax(atoms)
    second = [
        index for index in range(1, len(atoms)) if atoms.get_distance(1, index) < atoms.get_distance(0, index)
    ]
    for length in atoms.get_distance(0, 1) * np.arange(0.99, 0.45, -0.01):
        atoms.set_distance(0, 1, length, fix=0, indices=second)
        energies.append(atoms.get_potential_energy())
    assert np.diff(energies).min() > 0


@pytest.mark.parametrize("baseline", BASELINES)
@settings(max_examples=5)
@given(seed=st.integers(0, 10**6))
def test_the_correction_is_the_integral_of_its_gradient_on_a_wild_path(baseline, seed):
    start, correction = structure_of("NC(=O)CS"), shipped_model(baseline, Potential).correction()
    shift, fractions = np.random.default_rng(seed).normal(0, 0.5, (len(start), 3)), np.linspace(0, 1, 301)
    path = [correction.energy_and_gradient(start.moved_to(start.positions + t * shift)) for t in fractions]
    energies, slopes = np.transpose([(energy, np.vdot(gradient, shift)) for energy, gradient in path])
    assert np.diff(energies) == pytest.approx((slopes[1:] + slopes[:-1]) / 600, rel=0.1, abs=2e-3)


@pytest.mark.parametrize("baseline", BASELINES)
@pytest.mark.parametrize("ion", ["C[NH3+]", "CC(=O)[O-]"])
def test_an_ion_leaves_a_distant_molecule_nearly_alone(baseline, ion):
    first, second = embedded(ion), embedded("CCC#N")
    second.translate([100, 0, 0])
    correction, calculator = shipped_model(baseline, Potential).correction(), DeltaCalculator("xtb")
    whole, *parts = (correction.energy(calculator.structure_of(a)) for a in (first + second, first, second))
    assert whole == pytest.approx(sum(parts), abs=1 * KCALMOL)


def test_a_lone_ion_has_an_energy_and_no_force():
    chloride = Atoms("Cl", info={"charge": -1}, calculator=DeltaCalculator("xtb"))
    assert chloride.get_forces() == pytest.approx(0)
    assert chloride.calc.get_uncertainty(chloride).energy > 0.1
