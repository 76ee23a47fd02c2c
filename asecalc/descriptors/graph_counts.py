"""Counts of CBH fragments and rings, for a molecule at a minimum."""

from collections import Counter

from fragments import MolGraph, cbh_coefficients

from ..structure import Structure

RUNGS = (1, 2)


def cbh_counts(structure: Structure) -> dict[str, float]:
    """CBH coefficients named as `CBH-2 CCO`, and rings by size, as `ring of 5` or `aromatic ring of 5`."""
    molecule = MolGraph.from_geometry(structure.numbers, structure.positions, structure.charge)
    counts = {
        f"CBH-{rung} {smiles}": float(n)
        for rung in RUNGS
        for smiles, n in cbh_coefficients(molecule, rung).items()
    }
    aromatic = {atom.GetIdx() for atom in molecule.standard_mol.GetAromaticAtoms()}
    rings = Counter(
        f"{'aromatic ' * aromatic.issuperset(ring)}ring of {len(ring)}" for ring in molecule.rings
    )
    return counts | rings
