from molecules import embedded, structure_of

from asecalc.structure import Structure
from training.split import molecule_keys, split_of


def test_conformers_stereoisomers_and_reorderings_are_one_molecule_and_isomers_are_not():
    spellings = ["C/C=C/CO", "C/C=C\\CO", "OCC=CC"]
    assert len({tuple(molecule_keys(structure_of(smiles, 0.03))) for smiles in spellings}) == 1
    assert molecule_keys(structure_of("C=CCCO")) != molecule_keys(structure_of("CC=CCO"))


def test_a_cluster_is_held_out_with_its_molecule():
    alcohols = [embedded("C" * n + end) for n in range(1, 9) for end in ("O", "N", "S", "F")]
    held_out = next(atoms for atoms in alcohols if split_of(Structure.from_atoms(atoms)) == "test")
    partner = next(atoms for atoms in alcohols if split_of(Structure.from_atoms(atoms)) == "train")
    partner.translate([30, 0, 0])
    assert split_of(Structure.from_atoms(partner + held_out)) == "test"
