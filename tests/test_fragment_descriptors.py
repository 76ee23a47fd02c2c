import csv
import gzip
from functools import partial

import pytest

from fragments import (
    MolGraph,
    UnseenFragmentError,
    Vocabulary,
    atom_counts,
    bond_counts,
    cbh_coefficients,
    connectivity_counts,
    rank_counts,
)


def test_counts_of_acetic_acid():
    acid = MolGraph.from_smiles("CC(=O)O")
    assert atom_counts(acid) == {"C": 2, "O": 2}
    assert bond_counts(acid) == {"C-C": 1, "C=O": 1, "C-O": 1}
    assert connectivity_counts(acid) == {"CC(=O)O": 1}
    assert sorted(rank_counts(acid, 3).values()) == [1, 1, 1]


@pytest.mark.parametrize(("rank", "n"), [(1, 5), (2, 4), (3, 6), (4, 4), (5, 1), (6, 0)])
def test_neopentane_has_binomially_many_connected_subsets(rank, n):
    assert rank_counts(MolGraph.from_smiles("CC(C)(C)C"), rank).total() == n


def test_rank_counts_take_aromatic_for_a_bond_order():
    assert list(rank_counts(MolGraph.from_smiles("C1=CC=CC=C1"), 2).values()) == [6]


def test_an_unseen_fragment_is_reported_and_never_dropped():
    butanol, butylamine = (cbh_coefficients(MolGraph.from_smiles(s), 2) for s in ("CCCCO", "CCCCN"))
    vocabulary = Vocabulary.fit([butanol])
    assert vocabulary.transform([butanol]).toarray().tolist() == [[-2, 2, 1]]
    with pytest.raises(UnseenFragmentError, match="CCN"):
        vocabulary.transform([butylamine])
    array, unseen = vocabulary.transform_with_unseen([butanol, butylamine])
    assert array.toarray()[1].tolist() == [-2, 2, 0]
    assert unseen == [{}, {"CCN": 1}]


def test_vocabularies_have_the_lengths_in_table_1_of_the_cbh_paper(data_folder):
    with gzip.open(data_folder / "thermo/mlcbh_1k/mlcbh_1k.csv.gz", "rt") as lines:
        molecules = [MolGraph.from_smiles(row["smiles"]) for row in csv.DictReader(lines)]
    descriptors = [partial(cbh_coefficients, rung=rung) for rung in range(3)] + [atom_counts, bond_counts]
    assert [len(Vocabulary.fit(map(count, molecules))) for count in descriptors] == [6, 22, 103, 5, 18]
    # The paper has 92 here; docs/fragments.md shows why its own 103 leaves room for 91.
    assert len(Vocabulary.fit(map(connectivity_counts, molecules))) == 91
