"""The shipped surfaces against calculus and chemistry."""

import numpy as np
import pytest
from ase import Atoms
from ase.constraints import FixBondLengths
from ase.data import s22
from molecules import embedded, structure_of, with_bond_length

import asecalc
from asecalc import DeltaCalculator
from asecalc.errors import InputError
from asecalc.models.correction import Correction
from asecalc.models.potential import Potential
from asecalc.models.storage import shipped_model
from asecalc.structure import Structure
from asecalc.units import HARTREE, KCALMOL
from training.datasets import Datasets

BASELINES = ["b3lyp", "hf", "xtb"]
# G4 at 0 K less its zero-point energy, in hartree, from pyCBH's table (Collins and Raghavachari).
G4_ELECTRONIC = {"[H][H]": -1.178045, "O": -76.418315, "N": -56.551482, "F": -100.431592, "Cl": -460.685341}
# The same, worked back from the G4 enthalpies of formation of Das, Chakraborty and Ramakrishnan.
G4_ELECTRONIC |= {"[C-]#[O+]": -113.29438, "N#N": -109.51198, "O=C=O": -188.54711}


def fragments_term(baseline, atoms):
    potential, structure = shipped_model(baseline, Potential), Structure.from_atoms(atoms)
    return potential.correction("g4").energy(structure) - potential.correction("wb97m").energy(structure)


def hydrogen_chloride(length):
    return Atoms("HCl", [[0, 0, 0], length * np.array([1, 2, 2]) / 3])


@pytest.mark.parametrize("baseline", BASELINES)
@pytest.mark.parametrize(
    "atoms",
    [
        embedded("C=O", 0.05),
        embedded("[OH-]", 0.02),
        with_bond_length(embedded("CC", 0.02), 2.07),
        hydrogen_chloride(1.9),
    ],
    ids=["formaldehyde", "hydroxide", "breaking C-C", "breaking H-Cl"],
)
def test_forces_match_finite_differences(baseline, atoms):
    calculator = DeltaCalculator(baseline)
    forces = calculator.get_forces(atoms)
    stretch = np.zeros_like(forces)
    stretch[1] = atoms.get_distance(0, 1, vector=True)
    for direction in (stretch, np.random.default_rng(0).normal(size=forces.shape)):
        unit = direction / np.linalg.norm(direction)
        plus, minus = (
            calculator.get_potential_energy(Atoms(atoms, positions=atoms.positions + h * unit))
            for h in (2e-3, -2e-3)
        )
        assert np.sum(forces * unit) == pytest.approx(-(plus - minus) / 4e-3, abs=1e-3)


@pytest.mark.parametrize("baseline", BASELINES)
@pytest.mark.parametrize("smiles", G4_ELECTRONIC)
def test_the_molecules_that_balance_reactions_have_g4_energies(baseline, smiles):
    atoms = embedded(smiles)
    atoms.calc = DeltaCalculator(baseline)
    asecalc.relax(atoms, fmax=0.03)
    assert atoms.get_potential_energy() == pytest.approx(G4_ELECTRONIC[smiles] * HARTREE, abs=0.3 * KCALMOL)


@pytest.mark.parametrize("baseline", BASELINES)
def test_the_step_to_g4_has_hardly_any_force_while_the_bonds_hold(baseline):
    potential, structure = shipped_model(baseline, Potential), structure_of("CC(=O)NC1CCC1", 0.03)
    assert not Correction([potential.terms["fragments"]]).energy_and_gradient(structure)[1].any()
    g4, wb97m = (potential.correction(target).energy_and_gradient(structure)[1] for target in ("g4", "wb97m"))
    assert np.abs(g4 - wb97m).mean() < 0.01


@pytest.mark.parametrize("baseline", BASELINES)
def test_the_ccsdt_target_gives_coupled_cluster_isomers_and_refuses_what_it_never_saw(baseline):
    def energy(smiles):
        atoms = embedded(smiles)
        atoms.calc = DeltaCalculator(baseline, "ccsdt")
        asecalc.relax(atoms, fmax=0.03)
        return atoms.get_potential_energy() / KCALMOL

    assert energy("C1=CC1") - energy("CC#C") == pytest.approx(23.36, abs=1.0)  # GMTKN55's ISO34, number 2
    for smiles in ("CS", "[OH-]"):
        with pytest.raises(InputError, match="neutral molecules of H C N O only"):
            energy(smiles)


@pytest.fixture(scope="module")
def stretch():
    return [with_bond_length(embedded("CC"), length) for length in np.arange(1.55, 2.8, 0.025)]


@pytest.fixture(scope="module")
def diels_alder():
    """Cyclohexene is pulled apart; the path is the way back, relaxed at each length of the two bonds."""
    atoms, path = embedded("C1CC=CCC1"), []
    atoms.calc = DeltaCalculator("xtb", "wb97m")
    ethene = [0, 5, 6, 7, 14, 15]
    lengths = np.arange(1.6, 2.8, 0.05)
    for length in [*lengths, *lengths[::-1]]:
        atoms.set_constraint()
        away = atoms.positions[[0, 5]].mean(axis=0) - atoms.positions[[1, 4]].mean(axis=0)
        atoms.positions[ethene] += (length - atoms.get_distance(0, 1)) * away / np.linalg.norm(away)
        atoms.set_constraint(FixBondLengths([(0, 1), (4, 5)], bondlengths=[length, length]))
        atoms.set_positions(atoms.positions)
        asecalc.relax(atoms, fmax=0.02)
        path.append(atoms.copy())
    return path[len(lengths) :]


@pytest.mark.parametrize("baseline", BASELINES)
@pytest.mark.parametrize(("path_name", "n_barriers"), [("stretch", 0), ("diels_alder", 1)])
def test_the_fragments_term_adds_no_barrier(baseline, path_name, n_barriers, request):
    # Every baseline's surface term aims at the same level, so the quick one stands in for all.
    path, surface = request.getfixturevalue(path_name), DeltaCalculator("xtb", "wb97m")
    without = np.array([surface.get_potential_energy(atoms) for atoms in path])
    added = np.array([fragments_term(baseline, atoms) for atoms in path])
    for profile in (without, without + added):
        assert np.count_nonzero(np.diff(np.sign(np.diff(profile)))) == n_barriers
    assert np.ptp(added) > 0
    assert added.max() < max(added[0], added[-1]) + 0.5 * KCALMOL


@pytest.mark.parametrize("baseline", BASELINES)
def test_the_water_dimer_binds_as_in_coupled_cluster(baseline):
    dimer = s22.create_s22_system("Water_dimer")
    whole, first, second = map(DeltaCalculator(baseline).get_potential_energy, (dimer, dimer[:3], dimer[3:]))
    assert (whole - first - second) / KCALMOL == pytest.approx(
        s22.get_interaction_energy_cc("Water_dimer") / KCALMOL, abs=0.5
    )


def test_separated_molecules_have_the_sum_of_their_energies():
    first, second, calculator = embedded("CO"), embedded("CC#N"), DeltaCalculator("xtb")
    second.translate([100, 0, 0])
    parts = calculator.get_potential_energy(first) + calculator.get_potential_energy(second)
    assert calculator.get_potential_energy(first + second) == pytest.approx(parts, abs=1e-4)


@pytest.mark.parametrize("baseline", BASELINES)
def test_homolysis_widens_the_uncertainty(baseline):
    near, far = (
        DeltaCalculator(baseline).get_uncertainty(hydrogen_chloride(length)) for length in (1.28, 3.5)
    )
    assert near.energy < 1 * KCALMOL
    assert far.energy > 10 * KCALMOL
    assert far.forces.min() > near.forces.max()


@pytest.mark.parametrize(("baseline", "factor"), [("b3lyp", 3), ("hf", 3), ("xtb", 1.5)])
def test_forces_on_unseen_molecules_beat_the_bare_baseline(baseline, factor, data_folder):
    correction = shipped_model(baseline, Potential).correction()
    frames = [r for r in Datasets(data_folder).thermal_frames if r.split == "test" and r.has(baseline)]
    bare = np.vstack([r.gradients[baseline] - r.gradients["wb97m"] for r in frames])
    learned = np.vstack([correction.energy_and_gradient(r.structure)[1] for r in frames])
    assert len(frames) > 100
    assert np.abs(bare + learned).mean() < np.abs(bare).mean() / factor
