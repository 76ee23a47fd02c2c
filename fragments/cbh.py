"""Reactions of the connectivity-based hierarchy (Ramabhadran and Raghavachari, JCTC 7, 2094, 2011)."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .cutting import Cutter
from .errors import FragmentError
from .graph import MolGraph


class Piece(NamedTuple):
    """Something that a molecule has, how much it counts, and the atoms of the graph that it is centred on."""

    name: str
    weight: int
    atoms: tuple[int, ...]


@dataclass(frozen=True)
class Reaction:
    """molecule + reactants -> products; each side counts fragments by canonical SMILES."""

    molecule: str
    reactants: Counter[str]
    products: Counter[str]

    def __str__(self) -> str:
        def terms(side: Counter[str]) -> list[str]:
            return [smiles if n == 1 else f"{n} {smiles}" for smiles, n in sorted(side.items())]

        return f"{' + '.join([self.molecule, *terms(self.reactants)])} -> {' + '.join(terms(self.products))}"


def cbh_reaction(molecule: MolGraph, rung: int) -> Reaction:
    """Cut a molecule into fragments that keep each atom's (even rung) or bond's (odd rung) surroundings.

    Nitro, sulfonyl and similar groups count as one atom.

    >>> print(cbh_reaction(MolGraph.from_smiles("CCCO"), rung=2))
    CCCO + CC -> CCC + CCO
    """
    net = cbh_coefficients(molecule, rung)
    return Reaction(molecule.smiles, reactants=-net, products=+net)


def cbh_coefficients(molecule: MolGraph, rung: int) -> Counter[str]:
    """The CBH reaction as one signed count: products positive, reactants negative.

    >>> sorted(cbh_coefficients(MolGraph.from_smiles("CCO"), rung=1).items())
    [('C', -1), ('CC', 1), ('CO', 1)]
    """
    net: Counter[str] = Counter()
    for piece in cbh_pieces(molecule, rung):
        net[piece.name] += piece.weight
    return Counter({smiles: n for smiles, n in net.items() if n})


def cbh_pieces(molecule: MolGraph, rung: int) -> Iterator[Piece]:
    """The terms of `cbh_coefficients`, one for each atom and each bond."""
    if rung < 0:
        raise FragmentError(f"the rung must be 0 or more, not {rung}")
    cutter = Cutter(molecule)
    radius, bond_centred = divmod(rung, 2)
    # Inclusion and exclusion: the overlap of two fragments is a fragment of the rung below.
    for atom, n_bonds in cutter.centres.items():
        yield Piece(cutter.around_atom(atom, radius), 1 - n_bonds if bond_centred else 1, (atom,))
    for bond, order in cutter.cuttable.items():
        if bond_centred:
            yield Piece(cutter.around_bond(bond, radius), 1, bond)
        elif radius:
            yield Piece(cutter.around_bond(bond, radius - 1), -1, bond)
        else:
            yield Piece("[H][H]", -order, bond)
