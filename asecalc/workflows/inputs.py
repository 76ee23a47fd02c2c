"""What a user's argument means: a SMILES, or the molecules in a structure file."""

import io
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import ase.io
from ase import Atoms
from ase.data import atomic_numbers, chemical_symbols
from rdkit import Chem, rdBase

from ..errors import InputError
from ..thermo.scope import closed_shell_mol

MAX_FILE_BYTES = 200_000_000
_MOLFILE_SUFFIXES = (".mol", ".sdf")
_FILE_SUFFIX = re.compile(r"\.[a-z]{2,6}2?$", re.IGNORECASE)
_EXTENDED = re.compile(r"\b(properties|lattice|pbc|charge|mult|multiplicity|spin)\s*=", re.IGNORECASE)
_LABEL = re.compile(r"([a-z]{1,2})\d*|(\d+)", re.IGNORECASE)


def read_molecules(argument: str) -> list[str | Atoms | InputError]:
    """One entry a molecule: a SMILES to search, a conformer, or the reason why that entry is unusable."""
    path = Path(argument)
    # os.path swallows the error for a name too long, which a SMILES can be.
    if not os.path.isfile(path):  # noqa: PTH113
        if _FILE_SUFFIX.search(argument) and not _is_smiles(argument):
            return [InputError("there is no such file")]
        return [argument]
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"the file is larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
        return list(_read_file(path)) or [InputError("the file holds no structure")]
    except InputError as error:
        return [error]
    except Exception as error:  # ASE's readers raise whatever their parsing happens to hit
        return [InputError(f"cannot read the file as a structure ({type(error).__name__}: {error})")]


def _is_smiles(text: str) -> bool:
    with rdBase.BlockLogs():
        return Chem.MolFromSmiles(text) is not None


def _read_file(path: Path) -> Iterator[str | Atoms | InputError]:
    suffix = path.suffix.lower()
    if suffix in _MOLFILE_SUFFIXES:
        yield from _read_molfile(_text(path))
    elif suffix in (".xyz", ".extxyz"):
        yield from _read_xyz(_text(path))
    else:
        yield from ase.io.read(path, ":", do_not_split_by_at_sign=True)


def _text(path: Path) -> str:
    # Only names and comments can hold other characters than ASCII, and those are not used.
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _read_xyz(text: str) -> Iterator[Atoms]:
    """Frame by frame, since ASE takes a blank line between frames for the end of the file."""
    lines = iter(text.split("\n"))
    for count in filter(str.strip, lines):
        if not count.strip().isdigit():
            raise InputError(f"expected the number of atoms, but found {count.strip()[:40]!r}")
        comment = next(lines, "")
        rows = list(islice(filter(str.strip, lines), int(count)))
        if len(rows) < int(count):
            raise InputError(f"the file announces {int(count)} atoms, but ends after {len(rows)}")
        # Other programs write free text here, which is not always valid as extended XYZ's key=value pairs.
        header = comment if _EXTENDED.search(comment) else ""
        if "properties" not in header.lower():
            rows = [_with_symbol(row) for row in rows]
        atoms = ase.io.read(io.StringIO("\n".join([count, header, *rows, ""])), format="extxyz")
        assert isinstance(atoms, Atoms)
        atoms.info = {key.lower(): value for key, value in atoms.info.items()}
        yield atoms


def _with_symbol(row: str) -> str:
    """The element may be written as `O`, `O12` or `8`."""
    label, *rest = row.split()
    match = _LABEL.fullmatch(label)
    number = match and (int(match[2]) if match[2] else atomic_numbers.get(match[1].capitalize()))
    if not number or number >= len(chemical_symbols) or len(rest) < 3:
        raise InputError(f"expected an element and three coordinates, but found {row.strip()[:60]!r}")
    return " ".join([chemical_symbols[number], *rest])


def _read_molfile(text: str) -> Iterator[str | Atoms | InputError]:
    """Through RDKit: ASE's reader takes the first record only, and drops charges and implicit hydrogens."""
    records = Chem.SDMolSupplier()
    records.SetData(text, removeHs=False)
    with rdBase.BlockLogs():
        mols = list(records)
    for mol in mols:
        if mol is None or not mol.GetNumAtoms():
            yield InputError("the record is not a valid molfile")
            continue
        smiles = Chem.MolToSmiles(Chem.RemoveHs(mol))
        if not mol.GetConformer().Is3D():
            yield smiles  # a drawing names a molecule, not a conformer
            continue
        try:
            closed_shell_mol(smiles)
        except InputError as error:
            yield error
        else:
            mol = Chem.AddHs(mol, addCoords=True)
            numbers, charge = [atom.GetAtomicNum() for atom in mol.GetAtoms()], Chem.GetFormalCharge(mol)
            yield Atoms(numbers, mol.GetConformer().GetPositions(), info={"charge": charge})
