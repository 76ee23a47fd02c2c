"""One split by molecule, the same for every data set and every model."""

from collections.abc import Iterable, Sequence

import networkx as nx
from ase.symbols import Symbols
from rdkit import Chem

from asecalc.structure import Structure
from fragments.bonding import find_bonds
from fragments.dual import Pair

TEST_PERCENT = 12
VALIDATION_PERCENT = 13
# These balance most reactions, and each is the only example of its bonding, so they are never held out.
REFERENCE_FORMULAS = {"H2", "CO", "CO2", "N2", "H2O", "H3N", "HF", "HCl", "HBr", "CH4", "H2S"}


def molecule_keys(structure: Structure) -> list[str]:
    """A hash of each molecule's connectivity, which conformers and stereoisomers share."""
    return _keys(structure.numbers.tolist(), find_bonds(structure.numbers, structure.positions))


def smiles_keys(smiles: str) -> list[str]:
    """The same hash, for a molecule that has no geometry."""
    mol = Chem.AddHs(Chem.MolFromSmiles(smiles))
    bonds = [(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in mol.GetBonds()]
    return _keys([atom.GetAtomicNum() for atom in mol.GetAtoms()], bonds)


def _keys(numbers: Sequence[int], bonds: Iterable[Pair]) -> list[str]:
    graph = nx.Graph()
    graph.add_nodes_from((atom, {"element": number}) for atom, number in enumerate(numbers))
    graph.add_edges_from(bonds)
    return [
        nx.weisfeiler_lehman_graph_hash(graph.subgraph(part).copy(), node_attr="element", iterations=5)
        for part in nx.connected_components(graph)
        if Symbols([numbers[atom] for atom in part]).get_chemical_formula() not in REFERENCE_FORMULAS
    ]


def split_of(structure: Structure) -> str:
    return split_of_keys(molecule_keys(structure))


def split_of_keys(keys: list[str]) -> str:
    """`test`, `validation` or `train`. A cluster goes with the most withheld of its molecules."""
    percentile = min((int(key, 16) % 100 for key in keys), default=100)
    if percentile < TEST_PERCENT:
        return "test"
    return "validation" if percentile < TEST_PERCENT + VALIDATION_PERCENT else "train"
