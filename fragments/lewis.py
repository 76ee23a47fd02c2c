"""A Lewis structure for a geometry: bond orders, formal charges and radical centres."""

from typing import NamedTuple

import numpy as np
from ase.data import chemical_symbols, covalent_radii
from numpy.typing import ArrayLike, NDArray
from rdkit import Chem
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import lil_array

from .bonding import find_bonds
from .dual import Pair
from .errors import FragmentError


class State(NamedTuple):
    """One way for an atom to take part in a Lewis structure, and how unwelcome it is."""

    valence: int
    charge: int = 0
    cost: float = 0.0
    unpaired: int = 0


def _states(valence: int, *others: State) -> list[State]:
    # Two radical centres cost less than a carbocation with a carbanion, and more than any ylide.
    return [State(valence - n, 0, 2.2 * n, n) for n in range(valence + 1)] + list(others)


_TETREL = _states(4, State(3, -1, 2.0), State(3, 1, 3.0))
_PNICTOGEN = _states(3, State(4, 1, 1.0), State(2, -1, 1.2))
_CHALCOGEN = _states(2, State(1, -1, 1.0), State(3, 1, 1.6))
_HALOGEN = _states(1, State(0, -1, 0.5))
_HEAVY_HALOGEN = [*_HALOGEN, State(3, 0, 1.0), State(5, 0, 1.5), State(7, 0, 2.0)]
_HEAVY_CHALCOGEN = [*_CHALCOGEN, State(4, 0, 0.8), State(6, 0, 1.2)]
STATES = {
    "H": _states(1, State(0, 1, 3.0), State(0, -1, 3.0)),
    "B": _states(3, State(4, -1, 1.0)),
    "C": _TETREL,
    "N": _PNICTOGEN,
    "O": _CHALCOGEN,
    "F": _HALOGEN,
    "Si": _TETREL,
    "P": [*_PNICTOGEN, State(5, 0, 0.8)],
    "S": _HEAVY_CHALCOGEN,
    "Cl": _HEAVY_HALOGEN,
    "Se": _HEAVY_CHALCOGEN,
    "Br": _HEAVY_HALOGEN,
    "I": _HEAVY_HALOGEN,
}
_BOND_TYPES = [Chem.BondType.SINGLE, Chem.BondType.DOUBLE, Chem.BondType.TRIPLE]


def mol_from_geometry(numbers: ArrayLike, positions: ArrayLike, charge: int = 0) -> Chem.Mol:
    """An RDKit molecule with the atoms in the order given, all hydrogens included; positions in Å.

    Stereochemistry is read from the positions.

    >>> Chem.MolToSmiles(mol_from_geometry([6, 8], [[0, 0, 0], [0, 0, 1.13]]))
    '[C-]#[O+]'
    """
    numbers, positions = np.asarray(numbers, dtype=int), np.asarray(positions, dtype=float)
    if not len(numbers) or positions.shape != (len(numbers), 3) or not np.isfinite(positions).all():
        raise FragmentError("a geometry needs at least one atom, and three finite coordinates for each")
    symbols = [chemical_symbols[number] for number in numbers]
    if unknown := set(symbols) - STATES.keys():
        raise FragmentError(f"cannot assign bonds to {', '.join(sorted(unknown))}; give a SMILES instead")
    bonds = find_bonds(numbers, positions)
    stretches = [
        float(np.linalg.norm(positions[i] - positions[j]) - covalent_radii[numbers[[i, j]]].sum())
        for i, j in bonds
    ]
    states, pi_bonds = _cheapest_structure(symbols, bonds, stretches, charge)

    mol = Chem.RWMol()
    for symbol, state in zip(symbols, states, strict=True):
        atom = Chem.Atom(symbol)
        atom.SetFormalCharge(state.charge)
        atom.SetNumRadicalElectrons(state.unpaired)
        atom.SetNoImplicit(True)
        mol.AddAtom(atom)
    for (i, j), n_pi in zip(bonds, pi_bonds, strict=True):
        mol.AddBond(i, j, _BOND_TYPES[n_pi])
    conformer = Chem.Conformer(len(numbers))
    conformer.SetPositions(np.ascontiguousarray(positions))
    mol.AddConformer(conformer)
    # RDKit's valence check would turn down hypervalent halogens, which the table of states has vetted.
    mol.UpdatePropertyCache(strict=False)
    Chem.SanitizeMol(mol, Chem.SANITIZE_ALL ^ Chem.SANITIZE_PROPERTIES)
    Chem.AssignStereochemistryFrom3D(mol)
    for atom in mol.GetAtoms():
        if atom.GetChiralTag() not in (Chem.CHI_TETRAHEDRAL_CW, Chem.CHI_TETRAHEDRAL_CCW):
            atom.SetChiralTag(Chem.CHI_UNSPECIFIED)  # RDKit tags even SF₆ as an octahedral stereocentre
    return mol.GetMol()


def _cheapest_structure(
    symbols: list[str], bonds: list[Pair], stretches: list[float], charge: int
) -> tuple[list[State], NDArray[np.int_]]:
    """Each atom's state and each bond's number of π bonds, from a small integer programme."""
    n_atoms, n_bonds = len(symbols), len(bonds)
    degrees = np.bincount(np.array(bonds, dtype=int).ravel(), minlength=n_atoms)
    choices = []
    for atom, (symbol, degree) in enumerate(zip(symbols, degrees, strict=True)):
        possible = [(atom, state) for state in STATES[symbol] if degree <= state.valence <= 3 * degree]
        if not possible:
            raise FragmentError(f"atom {atom + 1} ({symbol}) has {degree} neighbours, more than it can bind")
        choices += possible

    # Rows: each atom takes one state; its π bonds fill that state's valence; the charges add up.
    rows = lil_array((2 * n_atoms + 1, n_bonds + len(choices)))
    for column, (i, j) in enumerate(bonds):
        rows[n_atoms + i, column] = rows[n_atoms + j, column] = 1
    for column, (atom, state) in enumerate(choices, start=n_bonds):
        rows[atom, column] = 1
        rows[n_atoms + atom, column] = degrees[atom] - state.valence
        rows[-1, column] = state.charge
    totals = [1] * n_atoms + [0] * n_atoms + [charge]
    # Among equally good structures, negative charges go to terminal atoms and π bonds to the shortest bonds.
    costs = [0.1 * stretch for stretch in stretches]
    costs += [state.cost + 0.05 * (state.charge < 0 and degrees[atom] > 1) for atom, state in choices]
    solution = milp(
        costs, integrality=1, bounds=Bounds(0, 2), constraints=LinearConstraint(rows, totals, totals)
    )
    if not solution.success:
        raise FragmentError(f"no Lewis structure with charge {charge} fits these bonds; check the charge")
    values = np.rint(solution.x).astype(int)
    taken = [state for (_, state), value in zip(choices, values[n_bonds:], strict=True) if value]
    return taken, values[:n_bonds]
