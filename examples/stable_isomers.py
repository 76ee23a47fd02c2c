"""The most stable isomers of C7H10O2: the graph model searches thousands, and `xtb` ranks the best."""

import sys
from contextlib import suppress
from itertools import combinations, permutations

from rdkit import Chem, rdBase

from asecalc import formation_enthalpy, rank
from asecalc.errors import InputError

EXPANSIONS = int(sys.argv[1]) if len(sys.argv) > 1 else 40


def neighbours(smiles):
    """The isomers that moving one bond, or swapping two atoms, gives. Hydrogens follow."""
    mol = Chem.MolFromSmiles(smiles)
    Chem.Kekulize(mol, clearAromaticFlags=True)
    orders, numbers = Chem.GetAdjacencyMatrix(mol, useBO=True), [a.GetAtomicNum() for a in mol.GetAtoms()]
    pairs = list(combinations(range(len(numbers)), 2))
    for old, new in permutations(pairs, 2):
        if orders[old] and orders[new] < 3:
            yield written(numbers, {pair: orders[pair] - (pair == old) + (pair == new) for pair in pairs})
    for i, j in pairs:
        swapped = [numbers[{i: j, j: i}.get(k, k)] for k in range(len(numbers))]
        yield written(swapped, {pair: orders[pair] for pair in pairs})


def written(numbers, orders):
    mol = Chem.RWMol()
    for number in numbers:
        mol.AddAtom(Chem.Atom(number))
    for pair, order in orders.items():
        if order:
            mol.AddBond(*pair, Chem.BondType.values[int(order)])
    return None if Chem.SanitizeMol(mol, catchErrors=True) else Chem.MolToSmiles(mol)


rdBase.DisableLog("rdApp.*")
scores, expanded, best = {}, set(), "O=C1CCC(=O)CCC1"
for _ in range(EXPANSIONS):
    expanded.add(best)
    for isomer in set(neighbours(best)) - scores.keys() - {None}:
        with suppress(InputError):  # it fell apart
            guess = formation_enthalpy(isomer, "none")
            scores[isomer] = guess.dhf298_kcalmol
    best = min(scores.keys() - expanded, key=scores.get)

results = [formation_enthalpy(smiles, "xtb") for smiles in sorted(scores, key=scores.get)[: EXPANSIONS // 2]]
print(f"searched {len(scores)} isomers of C7H10O2; ΔHf and its distance from the lowest, in kcal/mol:")
for place, result in sorted(zip(rank(results), results, strict=True), key=lambda pair: pair[0].rank)[:10]:
    above = f"{place.relative_kcalmol:+.1f} ± {place.relative_uncertainty_kcalmol:.1f}"
    print(f"{place.rank:2}  {result.dhf298_kcalmol:7.1f}  {above:11}  {result.smiles}")
