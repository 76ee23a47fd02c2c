import numpy as np
import pytest
from ase.build import molecule
from molecules import embedded

from fragments import FragmentError, MolGraph, cbh_reaction
from fragments.bonding import bond_weights
from training.datasets import read_extxyz


@pytest.mark.parametrize(
    "smiles",
    [
        "[H][H]",
        "Cc1ccc(cc1[N+](=O)[O-])[N+](=O)[O-]",
        "[O-][n+]1ccccc1",
        "CS(=O)(=O)c1ccccc1",
        "CS(C)=O",
        "CN=[N+]=[N-]",
        "C[N+]#[C-]",
        "C1C2CC1C2",
        "C12C3C4C1C5C2C3C45",
        "C=C=CC#N",
        "c1ccc2[nH]ccc2c1",
        "BrC(Br)Br",
        "CC(=O)[O-]",
        "C[NH3+]",
    ],
)
def test_a_geometry_gives_the_reaction_of_its_smiles(smiles):
    atoms = embedded(smiles, rattle=0.02)
    order = np.random.default_rng(0).permutation(len(atoms))
    perceived = MolGraph.from_geometry(
        atoms.numbers[order], atoms.positions[order], atoms.info.get("charge", 0)
    )
    assert cbh_reaction(perceived, 2) == cbh_reaction(MolGraph.from_smiles(smiles), 2)


@pytest.mark.parametrize(
    ("name", "smiles"), [("CH3", "[CH3]"), ("CH3CH2O", "CC[O]"), ("bicyclobutane", "C1C2CC12")]
)
def test_radicals_and_cages_of_the_g2_set(name, smiles):
    atoms = molecule(name)
    assert (
        MolGraph.from_geometry(atoms.numbers, atoms.positions).smiles == MolGraph.from_smiles(smiles).smiles
    )


@pytest.mark.parametrize(
    "smiles", ["C1CCC1", "C1COC1", "C1C2CC1C2", "C1C2CC1O2", "C12C3C4C1C5C2C3C45", "c1ccoc1"]
)
def test_no_bond_is_partial_inside_a_small_ring_or_cage(smiles):
    atoms = embedded(smiles)
    assert set(map(float, bond_weights(atoms.numbers, atoms.positions).values())) == {1.0}


def test_impossible_geometries_are_refused():
    with pytest.raises(FragmentError, match="finite"):
        MolGraph.from_geometry([1, 1], [[0, 0, 0], [np.nan, 0, 0]])
    with pytest.raises(FragmentError, match="Fe"):
        MolGraph.from_geometry([26], [[0, 0, 0]])
    with pytest.raises(FragmentError, match="neighbours"):
        MolGraph.from_geometry([1, 1, 1], [[0, 0, 0], [0.7, 0, 0], [1.4, 0, 0]])


def test_qm9_geometries_give_their_published_smiles(data_folder):
    frames = read_extxyz(
        data_folder / "thermo/qm9_g4mp2/qm9_g4mp2.extxyz.gz", lambda index, _: index % 250 == 0
    )
    agree = [
        MolGraph.from_geometry(atoms.numbers, atoms.positions).smiles
        == MolGraph.from_smiles(atoms.info["smiles"]).smiles
        for atoms in frames
    ]
    assert len(agree) > 500
    assert np.mean(agree) > 0.99  # the rest are published as charge-separated resonance structures
