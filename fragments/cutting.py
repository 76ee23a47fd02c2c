"""Cut the surroundings of an atom or a bond out of a molecule, and cap them with hydrogen."""

from functools import lru_cache

import networkx as nx
from rdkit import Chem

from .dual import Pair
from .errors import FragmentError
from .graph import MolGraph

MAX_FRAGMENT_ATOMS = 250
_BOND_SYMBOLS = {1: "", 2: "=", 3: "#"}


class Cutter:
    """Writes capped fragments of one molecule as canonical SMILES.

    A fragment is the tree of all walks from its centre that never step straight back. A ring is therefore
    unrolled into a chain, which keeps reactions balanced however small the ring is. Bonds inside a group
    that stays whole do not count towards the radius.
    """

    def __init__(self, molecule: MolGraph) -> None:
        kept = molecule.uncuttable
        self._atoms = dict(molecule.graph.nodes(data=True))
        self._neighbours = {
            i: [(j, bond["order"], (min(i, j), max(i, j)) not in kept) for j, bond in bonds.items()]
            for i, bonds in molecule.graph.adjacency()
        }
        self._atoms_left = 0
        self.cuttable: dict[Pair, int] = {
            (i, j): order for i, bonds in self._neighbours.items() for j, order, cut in bonds if cut and i < j
        }
        """The order of each bond that may be cut."""
        self.centres = {i: len(bonds) for i, bonds in self._neighbours.items()}
        """One atom of each group (most are single atoms), with the group's number of cuttable bonds."""
        for group in nx.connected_components(nx.Graph(kept)) if kept else ():
            ends = sum(self.centres.pop(atom) for atom in group)
            self.centres[min(group)] = ends - 2 * (len(group) - 1)

    def around_atom(self, atom: int, radius: int) -> str:
        self._atoms_left = MAX_FRAGMENT_ATOMS
        return _canonical(self._branch(atom, None, radius))

    def around_bond(self, bond: Pair, radius: int) -> str:
        self._atoms_left = MAX_FRAGMENT_ATOMS
        (i, j), order = bond, self.cuttable[bond]
        left, right = sorted((self._branch(i, j, radius), self._branch(j, i, radius)))
        return _canonical(left + _BOND_SYMBOLS[order] + right)

    def _branch(self, atom: int, parent: int | None, radius: int) -> str:
        self._atoms_left -= 1
        if self._atoms_left < 0:
            raise FragmentError(f"a fragment would pass {MAX_FRAGMENT_ATOMS} heavy atoms; use a lower rung")
        data = self._atoms[atom]
        hydrogens, branches = data["hydrogens"], []
        for other, order, cuttable in self._neighbours[atom]:
            if other == parent:
                continue
            if cuttable > radius:
                hydrogens += order
            else:
                branches.append(f"({_BOND_SYMBOLS[order]}{self._branch(other, atom, radius - cuttable)})")
        return _bracket_atom(data["element"], hydrogens, data["charge"]) + "".join(sorted(branches))


@lru_cache(maxsize=1024)
def _bracket_atom(element: str, hydrogens: int, charge: int) -> str:
    return f"[{element}H{hydrogens}{charge:+d}]"


@lru_cache(maxsize=1 << 16)
def _canonical(smiles: str) -> str:
    mol = Chem.MolFromSmiles(smiles, sanitize=False)
    mol.UpdatePropertyCache(strict=False)
    Chem.AssignRadicals(mol)
    written = Chem.MolToSmiles(mol)
    return "[H][H]" if written == "[HH]" else written
