"""One resonance structure for a molecule, whichever was typed.

The functions change a heavy-atom graph in place; see `MolGraph` for its attributes.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache

import networkx as nx

from .dual import Pair

_CAN_EXCEED_OCTET = {"P", "S", "As", "Se"}


def settle_charges(graph: nx.Graph) -> None:
    """Write S⁺–O⁻ as S=O, and azides, diazo groups and N₂O as X=N⁺=N⁻."""
    atoms = graph.nodes
    for anion in [atom for atom in graph if atoms[atom]["charge"] < 0]:
        for cation, bond in graph[anion].items():
            if atoms[cation]["charge"] <= 0 or atoms[anion]["charge"] == 0 or bond["order"] != 1:
                continue
            if atoms[cation]["element"] in _CAN_EXCEED_OCTET:
                new_holder = cation
            elif (new_holder := _diazonium_end(graph, cation)) is not None:
                graph[cation][new_holder]["order"] = 2
            else:
                continue
            bond["order"] = 2
            atoms[anion]["charge"] += 1
            atoms[new_holder]["charge"] -= 1


def _diazonium_end(graph: nx.Graph, centre: int) -> int | None:
    for end, bond in graph[centre].items():
        if bond["order"] == 3 and graph.nodes[end]["element"] == "N" and graph.degree[end] == 1:
            return end
    return None


def settle_double_bonds(
    graph: nx.Graph, rings: Sequence[Sequence[int]], canonical_ranks: Callable[[], Sequence[int]]
) -> None:
    """Choose the Kekulé structure with most double bonds in six-membered rings (the Fries rule).

    Ties are broken by `canonical_ranks()`, which must not depend on bond orders. It is called only where
    there is a choice.
    """
    ring_bonds: dict[Pair, int] = {}
    for ring in rings:
        for i, j in zip(ring, (*ring[1:], ring[0]), strict=True):
            bond = (min(i, j), max(i, j))
            ring_bonds[bond] = ring_bonds.get(bond, 0) + (len(ring) == 6)
    mobile = _mobile_atoms(graph, ring_bonds)
    if not mobile:
        return
    ordered = sorted(mobile, key=canonical_ranks().__getitem__)
    place = {atom: index for index, atom in enumerate(ordered)}
    core = sorted(
        (min(place[i], place[j]), max(place[i], place[j]), six_rings)
        for (i, j), six_rings in ring_bonds.items()
        if i in mobile and j in mobile
    )
    doubles = _best_matching(tuple(core))
    for a, b, _ in core:
        graph[ordered[a]][ordered[b]]["order"] = 2 if (a, b) in doubles else 1


def _mobile_atoms(graph: nx.Graph, ring_bonds: dict[Pair, int]) -> set[int]:
    """Ring atoms with one double bond that may have more than one place to put it."""
    adjacency = dict(graph.adjacency())
    partner = {}
    for i, j in ring_bonds:
        if adjacency[i][j]["order"] == 2 and all(
            sum(bond["order"] - 1 for bond in adjacency[end].values()) == 1 for end in (i, j)
        ):
            partner[i], partner[j] = j, i
    # An atom with no other candidate than its partner fixes that double bond, which may fix others.
    while fixed := {atom for atom in partner if len(adjacency[atom].keys() & partner.keys()) == 1}:
        partner = {atom: other for atom, other in partner.items() if fixed.isdisjoint((atom, other))}
    return set(partner)


@lru_cache(maxsize=4096)
def _best_matching(weighted_bonds: tuple[tuple[int, int, int], ...]) -> frozenset[Pair]:
    core = nx.Graph()
    core.add_weighted_edges_from((a, b, 1 + weight) for a, b, weight in weighted_bonds)
    return frozenset((min(pair), max(pair)) for pair in nx.max_weight_matching(core, maxcardinality=True))
