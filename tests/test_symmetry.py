import numpy as np
import pytest
from ase.build import molecule
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from asecalc import thermochemistry
from asecalc.structure import Structure
from asecalc.thermo.symmetry import Skeleton

# The order of the rotational subgroup of each point group.
SYMMETRY_NUMBERS = {
    "HCl": 1,
    "N2": 2,
    "CO2": 2,
    "H2O": 2,
    "NH3": 3,
    "CH4": 12,
    "CH3OH": 1,
    "C2H2": 2,
    "C2H4": 4,
    "C2H6": 6,
    "C3H4_D2d": 4,
    "C3H6_D3h": 6,
    "C6H6": 12,
    "H2O2": 2,
    "isobutane": 3,
    "cyclobutane": 4,
    "C60": 60,
}


def symmetry_number(atoms):
    return Skeleton(Structure.from_atoms(atoms)).symmetry_number(atoms.positions)


@pytest.mark.parametrize(("name", "expected"), SYMMETRY_NUMBERS.items())
def test_symmetry_numbers_follow_the_point_group(name, expected):
    assert symmetry_number(molecule(name)) == expected


@settings(max_examples=30)
@given(st.sampled_from(sorted(SYMMETRY_NUMBERS.keys() - {"C60"})), st.integers(0, 1000))
def test_order_orientation_and_a_loose_optimisation_do_not_matter(name, seed):
    rng, atoms = np.random.default_rng(seed), molecule(name)
    atoms = atoms[rng.permutation(len(atoms))]
    noise = rng.uniform(-0.008, 0.008, atoms.positions.shape)
    atoms.positions = Rotation.random(rng=rng).apply(atoms.positions) + noise
    assert symmetry_number(atoms) == SYMMETRY_NUMBERS[name]


@pytest.mark.parametrize(("smiles", "expected"), [("CC(C)(C)C", 972), ("CC", 18), ("Cc1ccccc1", 6)])
def test_turning_groups_multiply_the_symmetry_number(smiles, expected):  # Benson's totals
    structure = Structure.from_atoms(thermochemistry(smiles, "xtb", low_modes="harmonic").formation.atoms)
    skeleton = Skeleton(structure)
    turning = [axis for axis in skeleton.axes if axis.turning]
    assert skeleton.symmetry_number(structure.positions, turning) == expected


def test_a_racemate_has_r_ln_2_more_entropy_than_one_enantiomer():
    racemate, pure = (thermochemistry(smiles, "xtb") for smiles in ("FC(Cl)Br", "F[C@H](Cl)Br"))
    assert (racemate.optical_isomers, pure.optical_isomers) == (2, 1)
    assert racemate.at().s_calmolk - pure.at().s_calmolk == pytest.approx(1.987 * np.log(2), abs=0.01)
