"""Functional groups that a fragmenter must not cut, because the pieces would be ions or nonsense like SH₆."""

from collections.abc import Callable, Iterator, Sequence

import networkx as nx
from networkx.utils import UnionFind

from .dual import Pair

_OCTET_VALENCE = {"P": 3, "As": 3, "S": 2, "Se": 2, "Cl": 1, "Br": 1, "I": 1}


def uncuttable_bonds(graph: nx.Graph, canonical_ranks: Callable[[], Sequence[int]]) -> set[Pair]:
    """The bonds inside nitro groups, N-oxides, azides, sulfones, zwitterions and the like, as i < j.

    They form a forest, and in a neutral molecule each of its trees is neutral.
    """
    centres = [
        atom for atom, data in graph.nodes(data=True) if data["charge"] or _is_hypervalent(graph, atom, data)
    ]
    if not centres:
        return set()
    # Searches visit neighbours in the order of insertion, so that order has to be canonical.
    rank = canonical_ranks().__getitem__
    ordered = nx.Graph()
    ordered.add_nodes_from(sorted(graph, key=rank))
    ordered.add_edges_from((i, j) for i in list(ordered) for j in sorted(graph[i], key=rank))
    groups, kept = UnionFind(), set()

    def keep(i: int, j: int) -> None:
        if groups[i] != groups[j]:
            groups.union(i, j)
            kept.add((min(i, j), max(i, j)))

    centres.sort(key=rank)
    for centre in centres:
        for other in _own_substituents(graph, centre):
            keep(centre, other)

    def group_charge(atom: int) -> int:
        return sum(graph.nodes[other]["charge"] for other in centres if groups[other] == groups[atom])

    charged = [atom for atom in centres if graph.nodes[atom]["charge"]]
    paths = [
        path
        for cation in charged
        if group_charge(cation) > 0
        for end, path in nx.single_source_shortest_path(ordered, cation).items()
        if graph.nodes[end]["charge"] < 0
    ]
    for path in sorted(paths, key=len):
        if group_charge(path[0]) * group_charge(path[-1]) < 0:
            for i, j in nx.utils.pairwise(path):
                keep(i, j)
    return kept


def _is_hypervalent(graph: nx.Graph, atom: int, data: dict[str, int | str]) -> bool:
    usual = _OCTET_VALENCE.get(str(data["element"]))
    return usual is not None and graph.degree(atom, weight="order") + data["hydrogens"] > usual


def _own_substituents(graph: nx.Graph, centre: int) -> Iterator[int]:
    """Neighbours that owe their place to the centre's charge or extra valence."""
    data = graph.nodes[centre]
    saturated = all(bond["order"] == 1 for bond in graph[centre].values())
    for other, bond in graph[centre].items():
        is_halogen_ligand = saturated and not data["charge"] and graph.nodes[other]["element"] in ("F", "Cl")
        is_opposite = data["charge"] * graph.nodes[other]["charge"] < 0
        if (bond["order"] > 1 and not bond["ring"]) or is_halogen_ligand or is_opposite:
            yield other
