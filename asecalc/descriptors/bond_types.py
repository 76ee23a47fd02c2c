"""Counts of atom- and bond-centred fragments that stay continuous while bonds form and break.

Fragments are typed by connectivity alone: an atom's label is its element and its number of neighbours, which
stands in for bond orders. A partial bond is present with its weight and absent otherwise, and each count is
the expectation over those cases, so the types of an atom always have weights that sum to one.
"""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

from ase.data import chemical_symbols

from fragments.bonding import bond_weights
from fragments.dual import Pair, Weight

from ..structure import Structure

# No data has atoms with more neighbours. Lumping them together bounds the work on crushed structures.
MAX_NEIGHBOURS = 6
_TOO_MANY = ("*",) * (MAX_NEIGHBOURS + 1)


def bond_type_counts(structure: Structure) -> Mapping[str, Weight]:
    """Counts of `C4` (an atom), `C4-O2` (a bond) and `O2(C4 H)` (an atom with its neighbours)."""
    symbols = tuple(chemical_symbols[number] for number in structure.numbers)
    weights = bond_weights(structure.numbers, structure.positions)
    if all(isinstance(weight, float) for weight in weights.values()):
        return _counts_of_whole_bonds(symbols, frozenset(weights))
    return _counts(symbols, weights)


@lru_cache(maxsize=16)  # along a trajectory, the bonds rarely change
def _counts_of_whole_bonds(symbols: tuple[str, ...], bonds: frozenset[Pair]) -> Mapping[str, Weight]:
    return _counts(symbols, dict.fromkeys(bonds, 1.0))


def _counts(symbols: tuple[str, ...], weights: Mapping[Pair, Weight]) -> Mapping[str, Weight]:
    bonds: list[dict[int, Weight]] = [{} for _ in symbols]
    for (i, j), weight in weights.items():
        bonds[i][j] = bonds[j][i] = weight

    def labels(atom: int, bonded_to: int) -> dict[str, Weight]:
        """The atom's possible labels, given that its bond to `bonded_to` is present."""
        if symbols[atom] == "H":
            return {"H": 1.0}
        others = [weight for other, weight in bonds[atom].items() if other != bonded_to]
        return {f"{symbols[atom]}{1 + n}": chance for n, chance in _count_present(others).items()}

    counts: defaultdict[str, Weight] = defaultdict(float)
    for i, symbol in enumerate(symbols):
        neighbours = {j: labels(j, bonded_to=i) for j in bonds[i]}
        for j in (j for j in bonds[i] if j > i):
            for own, own_chance in labels(i, bonded_to=j).items():
                for other, other_chance in neighbours[j].items():
                    counts["-".join(sorted((own, other)))] += bonds[i][j] * own_chance * other_chance
        if symbol == "H":
            continue
        for around, chance in _surroundings([(bonds[i][j], neighbours[j]) for j in bonds[i]]).items():
            counts[f"{symbol}{len(around)}"] += chance
            counts[f"{symbol}{len(around)}({' '.join(around)})"] += chance
    return dict(counts)


def _count_present(weights: list[Weight]) -> dict[int, Weight]:
    """The distribution of the number of bonds that are present."""
    partial = [weight for weight in weights if not isinstance(weight, float)]
    chances: dict[int, Weight] = {len(weights) - len(partial): 1.0}
    for weight in partial:
        before, chances = chances, defaultdict(float)
        for n, chance in before.items():
            chances[n] += chance * (1 - weight)
            chances[n + 1] += chance * weight
    return chances


def _surroundings(neighbours: list[tuple[Weight, dict[str, Weight]]]) -> dict[tuple[str, ...], Weight]:
    """The distribution of the sorted labels of an atom's neighbours."""
    chances: dict[tuple[str, ...], Weight] = {(): 1.0}
    for weight, labels in neighbours:
        before, chances = chances, defaultdict(float)
        for around, chance in before.items():
            if not isinstance(weight, float):
                chances[around] += chance * (1 - weight)
            for label, label_chance in labels.items():
                grown = tuple(sorted((*around, label)))
                chances[grown if len(grown) <= MAX_NEIGHBOURS else _TOO_MANY] += (
                    chance * weight * label_chance
                )
    return chances
