from collections import Counter

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from rdkit import Chem, rdBase

from fragments import FragmentError, MolGraph, cbh_reaction

AWKWARD = [
    "C",
    "[H][H]",
    "C=C",
    "[C-]#[O+]",
    "C1CC1",
    "C1CCC1",
    "C1C2CC12",
    "C12C3C4C1C5C2C3C45",
    "c1ccc2ccccc2c1",
    "c1ccc2c(c1)ccc1ccccc12",
    "c1ccc2c(c1)-c1ccccc1-2",
    "c1ccc2cccc2cc1",
    "Cc1cccnc1O",
    "Cc1ccnnc1",
    "CC1=C(C)C=CC=CC=C1",
    "O=[N+]([O-])c1ccccc1Cl",
    "Cc1ccc[n+]([O-])c1",
    "C[N+](C)(C)[O-]",
    "CCS(=O)(=O)c1ccccc1N",
    "O=S1(=O)CC1",
    "CCN=[N+]=[N-]",
    "CC[N+]#[C-]",
    "C[N+](C)(C)CC(=O)[O-]",
    "[NH3+]c1ccc([O-])c(C)c1",
    "Cc1no[n+]([O-])c1C",
    "C[n+]1cc([O-])on1",
    "CCS(F)(F)(F)(F)F",
]


def sides(smiles, rung):
    reaction = cbh_reaction(MolGraph.from_smiles(smiles), rung)
    return reaction.reactants, reaction.products


def canonical(side):
    return {Chem.CanonSmiles(smiles): n for smiles, n in side.items()}


def elements(side):
    total = Counter()
    for smiles, n in side.items():
        for atom in Chem.AddHs(Chem.MolFromSmiles(smiles)).GetAtoms():
            total[atom.GetSymbol()] += n
    return total


@st.composite
def molecules(draw):
    """An awkward core, grown at random by new groups, multiple bonds and ring closures."""
    mol = Chem.RWMol(Chem.MolFromSmiles(draw(st.sampled_from(AWKWARD[2:]))))
    Chem.Kekulize(mol, clearAromaticFlags=True)
    for _ in range(draw(st.integers(0, 7))):
        group = draw(st.sampled_from(["", "", "C", "C", "N", "O", "S", "Cl", "C=O", "N(=O)=O", "S(=O)(=O)C"]))
        free = [atom.GetIdx() for atom in mol.GetAtoms() if atom.GetNumImplicitHs()]
        if not free:
            break
        start = draw(st.sampled_from(free))
        end = mol.GetNumAtoms() if group else draw(st.sampled_from(free))
        if group:
            mol.InsertMol(Chem.MolFromSmiles("[N+](=O)[O-]" if group == "N(=O)=O" else group, sanitize=False))
        if bond := start != end and mol.GetBondBetweenAtoms(start, end):
            bond.SetBondType(Chem.BondType.values[min(3, int(bond.GetBondTypeAsDouble()) + 1)])
        elif start != end:
            mol.AddBond(start, end, Chem.BondType.SINGLE)
        mol.UpdatePropertyCache(strict=False)
    with rdBase.BlockLogs():
        parsed = Chem.MolFromSmiles(Chem.MolToSmiles(mol))
    assume(parsed is not None)
    return parsed


@pytest.mark.parametrize(
    ("smiles", "rung", "reactants", "products"),
    [
        ("CCO", 0, {"[H][H]": 2}, {"C": 2, "O": 1}),
        # Hehre, Ditchfield, Radom and Pople's bond separation of benzene, and its homodesmotic analogue
        ("c1ccccc1", 1, {"C": 6}, {"CC": 3, "C=C": 3}),
        ("c1ccccc1", 2, {"CC": 3, "C=C": 3}, {"C=CC": 6}),
        ("C1CC1", 2, {"CC": 3}, {"CCC": 3}),
        ("C1CCC1", 3, {"CCC": 4}, {"CCCC": 4}),
        ("C1C2CC12", 2, {"CC": 5}, {"CCC": 2, "CC(C)C": 2}),
        ("CCCCCO", 3, {"CCC": 2}, {"CCCC": 2, "CCCO": 1}),
        ("c1ccc2ccccc2c1", 2, {"CC": 6, "C=C": 5}, {"C=CC": 8, "C=C(C)C": 2}),
        ("CCC[N+](=O)[O-]", 2, {"CC": 1}, {"CCC": 1, "CC[N+](=O)[O-]": 1}),
        ("CC[N+](C)(C)[O-]", 1, {"C": 1, "[NH3+][O-]": 2}, {"CC": 1, "C[NH2+][O-]": 3}),
        ("CCS(C)(=O)=O", 2, {"C[SH](=O)=O": 1}, {"CC[SH](=O)=O": 1, "CS(C)(=O)=O": 1}),
        ("C", 2, {}, {"C": 1}),
        ("CC", 3, {}, {"CC": 1}),
        ("CCO", 9, {}, {"CCO": 1}),
    ],
)
def test_reactions_worked_out_by_hand(smiles, rung, reactants, products):
    assert tuple(map(canonical, sides(smiles, rung))) == (canonical(reactants), canonical(products))


@given(molecules(), st.integers(0, 5))
def test_every_element_balances(mol, rung):
    reaction = cbh_reaction(MolGraph.from_rdkit(mol), rung)
    assert elements({Chem.MolToSmiles(mol): 1}) + elements(reaction.reactants) == elements(reaction.products)
    assert all(type(n) is int and n > 0 for n in [*reaction.reactants.values(), *reaction.products.values()])


@given(molecules(), st.integers(0, 3))
def test_a_neutral_closed_shell_has_neutral_closed_shell_fragments(mol, rung):
    reaction = cbh_reaction(MolGraph.from_rdkit(mol), rung)
    for smiles in reaction.reactants + reaction.products:
        fragment = Chem.MolFromSmiles(smiles)
        assert Chem.GetFormalCharge(fragment) == 0
        assert not any(atom.GetNumRadicalElectrons() for atom in fragment.GetAtoms())


@given(molecules(), st.integers(0, 4), st.integers(1, 1000))
def test_the_order_of_the_atoms_does_not_matter(mol, rung, seed):
    first, second = Chem.MolToRandomSmilesVect(mol, 2, randomSeed=seed)
    assert sides(first, rung) == sides(second, rung)


@pytest.mark.parametrize(
    "spellings",
    [
        ("CC1=C(O)C=CC=C1", "CC1C(O)=CC=CC=1", "Cc1ccccc1O"),
        ("C1=CC2=CC=CC=C2C=C1", "C1=CC=CC2=C1C=CC=C2"),
        ("C1=CC=NN=C1", "C1C=CN=NC=1"),
        ("C1=CC=C2C(=C1)C1=CC=CC=C12", "C1=CC2=C3C=CC=CC3=C2C=C1"),
        ("CC1=C(C)C=CC=CC=C1", "CC1C(C)=CC=CC=CC=1"),
        ("CCS(C)=O", "CC[S+](C)[O-]"),
        ("CCS(C)(=O)=O", "CC[S+2](C)([O-])[O-]"),
        ("CCN(=O)=O", "CC[N+]([O-])=O"),
        ("CCN=[N+]=[N-]", "CC[N-][N+]#N"),
        ("CC=CC", "[H]C([2H])([H])/C=C/C"),
    ],
)
@pytest.mark.parametrize("rung", range(5))
def test_the_resonance_structure_typed_does_not_matter(spellings, rung):
    first, *others = (cbh_reaction(MolGraph.from_smiles(smiles), rung) for smiles in spellings)
    assert all(other == first for other in others)


def test_the_callers_molecule_is_left_alone():
    mol = Chem.AddHs(Chem.MolFromSmiles("c1ccccc1"))
    before = Chem.MolToSmiles(mol)
    assert cbh_reaction(MolGraph.from_rdkit(mol), 2).products == {"C=CC": 6}
    assert Chem.MolToSmiles(mol) == before


@pytest.mark.parametrize("text", ["", "C1CC", "CC O", "C(C)(C)(C)(C)C", "c1cccc1", "CCÖ", "*C", "N->[Cu]"])
def test_text_that_is_no_molecule_is_refused(text):
    with pytest.raises(FragmentError):
        MolGraph.from_smiles(text)


@pytest.mark.parametrize(("rung", "message"), [(-1, "0 or more"), (60, "lower rung")])
def test_impossible_rungs_are_refused(rung, message):
    with pytest.raises(FragmentError, match=message):
        sides("C12C3C4C1C5C2C3C45", rung)
