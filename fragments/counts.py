"""Graph descriptors that count pieces of a molecule (Collins and Raghavachari, JCTC 2020, section 2.7)."""

from collections import Counter

from rdkit import Chem

from .cutting import Cutter
from .errors import FragmentError
from .graph import MolGraph

_BOND_SYMBOLS = {1: "-", 2: "=", 3: "#"}


def atom_counts(molecule: MolGraph) -> Counter[str]:
    """Heavy atoms by element.

    >>> atom_counts(MolGraph.from_smiles("CCO"))
    Counter({'C': 2, 'O': 1})
    """
    return Counter(element for _, element in molecule.graph.nodes(data="element") if element != "H")


def bond_counts(molecule: MolGraph) -> Counter[str]:
    """Bonds between heavy atoms, by elements and order.

    >>> bond_counts(MolGraph.from_smiles("Cc1ccccc1"))
    Counter({'C-C': 4, 'C=C': 3})
    """
    element = dict(molecule.graph.nodes(data="element"))
    return Counter(
        _BOND_SYMBOLS[order].join(sorted((element[i], element[j])))
        for i, j, order in molecule.graph.edges(data="order")
        if "H" not in (element[i], element[j])
    )


def connectivity_counts(molecule: MolGraph) -> Counter[str]:
    """The CBH-2 fragment of each heavy atom that is not terminal.

    >>> connectivity_counts(MolGraph.from_smiles("CCCO"))
    Counter({'CCC': 1, 'CCO': 1})
    """
    cutter = Cutter(molecule)
    return Counter(cutter.around_atom(atom, 1) for atom, n_bonds in cutter.centres.items() if n_bonds > 1)


def rank_counts(molecule: MolGraph, rank: int) -> Counter[str]:
    """Every connected set of `rank` heavy atoms, named by its elements and bonds; aromatic is a bond order.

    >>> rank_counts(MolGraph.from_smiles("CC(C)C"), 3)
    Counter({'C-C-C': 3})
    """
    if rank < 1:
        raise FragmentError(f"the rank must be 1 or more, not {rank}")
    graph = molecule.graph
    heavy = {atom for atom, element in graph.nodes(data="element") if element != "H"}
    subsets = {frozenset([atom]) for atom in heavy}
    for _ in range(rank - 1):
        subsets = {
            subset | {new} for subset in subsets for atom in subset for new in graph[atom].keys() - subset
        }
    return Counter(_name(molecule.standard_mol, subset) for subset in subsets)


def _name(mol: Chem.Mol, atoms: frozenset[int]) -> str:
    piece = Chem.RWMol()
    place = {}
    for index in atoms:
        place[index] = piece.AddAtom(Chem.Atom(mol.GetAtomWithIdx(index).GetAtomicNum()))
        for earlier in place.keys() - {index}:
            if bond := mol.GetBondBetweenAtoms(index, earlier):
                piece.AddBond(place[index], place[earlier], bond.GetBondType())
    for atom in piece.GetAtoms():
        atom.SetIsAromatic(False)
    piece.UpdatePropertyCache(strict=False)
    return Chem.MolToSmiles(piece, allBondsExplicit=True)
