"""Geometries for tests."""

from ase import Atoms
from rdkit import Chem
from rdkit.Chem import AllChem

from asecalc import DeltaCalculator
from asecalc.structure import Structure


def embedded(smiles, rattle=0.0):
    """A force-field minimum, with the atoms in the order of the SMILES and then the hydrogens."""
    mol = Chem.AddHs(Chem.MolFromSmiles(smiles))
    AllChem.EmbedMolecule(mol, randomSeed=1)
    AllChem.MMFFOptimizeMolecule(mol)
    atoms = Atoms([atom.GetAtomicNum() for atom in mol.GetAtoms()], mol.GetConformer().GetPositions())
    atoms.rattle(rattle, seed=1)
    if charge := Chem.GetFormalCharge(mol):
        atoms.info["charge"] = charge
    return atoms


def on_tier(baseline, atoms):
    atoms.calc = DeltaCalculator(baseline)
    return atoms


def structure_of(smiles, rattle=0.0):
    return Structure.from_atoms(embedded(smiles, rattle))


def with_bond_length(atoms, length):
    """Ethane from `embedded`, with its methyl groups moved to this distance."""
    moved = atoms.copy()
    moved.set_distance(0, 1, length, fix=0, indices=[1, 5, 6, 7])
    return moved
