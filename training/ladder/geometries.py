"""Minima for molecules whose G4 value has no usable geometry: `python -m training.ladder.geometries N`."""

import argparse
import gzip
import json
from collections import Counter
from collections.abc import Iterator
from heapq import heapify, heappop, heappush
from itertools import islice
from pathlib import Path

from rdkit import Chem

from asecalc.errors import CalculatorError
from asecalc.structure import Structure
from asecalc.thermo.conformers import candidate_conformers, flexibility
from asecalc.workflows.minima import cheap_surface, lowest_conformers, relaxed
from fragments import MolGraph, cbh_coefficients
from fragments.bonding import find_bonds

from ..datasets import DEFAULT_DATA
from .data import MINIMA, Entry, LadderData

_MAX_FLEXIBILITY = 2  # the sets do not say which conformer a value is for
_CANDIDATES = 4
_COMMON_FRAGMENT = 2  # molecules that have it
_FMAX = 0.01  # eV/Å


def most_novel(data: LadderData) -> Iterator[Entry]:
    """Each time the molecule with the rarest fragments for its size, which sets the cost of its labels.

    Those that are CBH fragments themselves come first, for the classical corrections.
    """
    ppe = [entry for entry in data.entries if entry.source == "ppe"]
    taken = {key for entry in ppe for key in entry.molecules}
    seen = Counter(name for entry in ppe for name in _fragments(entry.smiles))
    pool = [
        entry
        for entry in data.entries
        if entry.source == "rmg"
        or flexibility(Chem.AddHs(Chem.MolFromSmiles(entry.smiles))) <= _MAX_FLEXIBILITY
    ]
    fragments = [_fragments(entry.smiles) for entry in pool]
    # A fragment matters as much as it is common in the sets, and QM9 has taught those of H C N O.
    common = Counter(name for names in fragments for name in names)
    worth = {name: n**0.35 * (1 if set(name) & set("SlBF") else 0.3) for name, n in common.items()}
    costs = [4 + Chem.MolFromSmiles(entry.smiles).GetNumAtoms() for entry in pool]

    def priority(index: int) -> tuple[float, int]:
        gain = sum(worth[name] / (1 + seen[name]) ** 1.5 for name in fragments[index]) / costs[index]
        return -gain - 100 * (common[pool[index].smiles] >= _COMMON_FRAGMENT), index

    heap = [priority(index) for index in range(len(pool))]
    heapify(heap)
    while heap:
        stale = heappop(heap)
        if (fresh := priority(index := stale[1])) != stale:
            heappush(heap, fresh)
        elif taken.isdisjoint(pool[index].molecules):
            taken.update(pool[index].molecules)
            seen.update(fragments[index])
            yield pool[index]


def _fragments(smiles: str) -> list[str]:
    graph = MolGraph.from_smiles(smiles)
    return sorted({name for rung in (1, 2) for name in cbh_coefficients(graph, rung)})


def minima_of(entries: Iterator[Entry], data: LadderData) -> Iterator[tuple[Entry, Structure]]:
    """From the set's own conformer if it has one. A molecule that reacts on the way is left out."""
    given = {f"rmg-{Chem.CanonSmiles(str(r.smiles))}": r.structure for r in data.all_halogens}
    surface = cheap_surface("g4-geometry")
    for entry in entries:
        try:
            if entry.id in given:
                start = given[entry.id]
                bonds = set(find_bonds(start.numbers, start.positions))
            else:
                starts, bonds = candidate_conformers(Chem.MolFromSmiles(entry.smiles))
                start = lowest_conformers(starts[:_CANDIDATES], bonds, surface, lambda stage: None)[
                    0
                ].structure
            yield entry, relaxed(start, bonds, surface, _FMAX).structure
        except CalculatorError:
            continue


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("n", type=int, help="how many molecules")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    arguments = parser.parse_args()
    data = LadderData(arguments.data)
    with gzip.open(MINIMA, "wt") as file:
        for entry, structure in islice(minima_of(most_novel(data), data), arguments.n):
            row = {
                "id": entry.id,
                "Z": structure.numbers.tolist(),
                "R": structure.positions.round(4).tolist(),
            }
            print(json.dumps(row, separators=(",", ":")), file=file)


if __name__ == "__main__":
    main()
