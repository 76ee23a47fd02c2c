"""Small species whose measured values beat any calculation, or which the models cannot do, such as O₂."""

from typing import NamedTuple

import numpy as np
from ase import Atoms, units
from rdkit import Chem, rdBase

from ..models.estimate import Estimate
from ..units import CALMOLK, WAVENUMBER
from .ideal_gas import HBAR, IdealGas
from .species import Species

_KJMOL = units.kJ / units.mol
_ENTROPY_STD = 0.05 * CALMOLK


class _Measured(NamedTuple):
    smiles: str
    dhf298_kjmol: float
    uncertainty_kjmol: float  # 95%
    symmetry_number: int
    rotational_cm1: tuple[float, ...]
    fundamentals_cm1: tuple[float, ...]
    electronic_cm1: tuple[float, ...] = (0,)  # each state of a degenerate level is listed


# Enthalpies are from the Active Thermochemical Tables 1.112 (Ruscic et al.), and from JANAF for SO₂ and H₂S.
_TABLE = {
    "H2": _Measured("[H][H]", 0, 0, 2, (59.33,) * 2, (4161,)),
    "N2": _Measured("N#N", 0, 0, 2, (1.990,) * 2, (2330,)),
    "O2": _Measured("O=O", 0, 0, 2, (1.438,) * 2, (1556,), (0, 0, 0, 7882, 7882)),
    "F2": _Measured("FF", 0, 0, 2, (0.883,) * 2, (894,)),
    "Cl2": _Measured("ClCl", 0, 0, 2, (0.240,) * 2, (551,)),
    "Br2": _Measured("BrBr", 30.88, 0.12, 2, (0.0809,) * 2, (321,)),
    "HF": _Measured("F", -272.71, 0.06, 1, (20.56,) * 2, (3961,)),
    "HCl": _Measured("Cl", -92.17, 0.01, 1, (10.44,) * 2, (2886,)),
    "HBr": _Measured("Br", -35.85, 0.15, 1, (8.35,) * 2, (2559,)),
    "CO": _Measured("[C-]#[O+]", -110.53, 0.03, 1, (1.923,) * 2, (2143,)),
    "NO": _Measured("[N]=O", 91.09, 0.06, 1, (1.696,) * 2, (1876,), (0, 0, 121, 121)),
    "H2O": _Measured("O", -241.82, 0.03, 2, (27.88, 14.52, 9.28), (3657, 1595, 3756)),
    "H2S": _Measured("S", -20.50, 0.8, 2, (10.36, 9.02, 4.73), (2615, 1183, 2626)),
    "NH3": _Measured("N", -45.56, 0.03, 3, (9.94, 9.94, 6.23), (3337, 950, 3444, 3444, 1627, 1627)),
    "CO2": _Measured("O=C=O", -393.47, 0.02, 2, (0.390,) * 2, (1333, 667, 667, 2349)),
    "N2O": _Measured("[N-]=[N+]=O", 82.57, 0.1, 1, (0.419,) * 2, (2224, 589, 589, 1285)),
    "NO2": _Measured("O=[N][O]", 34.02, 0.06, 2, (8.00, 0.434, 0.410), (1320, 750, 1617), (0, 0)),
    "SO2": _Measured("O=S=O", -296.84, 0.2, 2, (2.027, 0.344, 0.294), (1151, 518, 1362)),
    "O3": _Measured("O=[O+][O-]", 141.75, 0.04, 2, (3.554, 0.445, 0.395), (1103, 701, 1042)),
}
# The other ways that people write them. "CO" and "NO" are left out: as SMILES they have hydrogens.
_SPELLINGS = {name: name for name in _TABLE if name not in ("CO", "NO")}
_SPELLINGS |= {known.smiles: name for name, known in _TABLE.items()}
_SPELLINGS |= {"[O][O]": "O2", "[HH]": "H2", "N#[N+][O-]": "N2O", "[O]N=O": "NO2", "O=[N+][O-]": "NO2"}


def tabulated(text: str) -> Species | None:
    """The measured gas, for a SMILES or for a formula such as `O2`.

    >>> round(tabulated("O2").at().s_calmolk, 1), tabulated("CO")
    (49.0, None)
    """
    with rdBase.BlockLogs():
        mol = Chem.MolFromSmiles(text) if text.isascii() else None
    if not (name := _SPELLINGS.get(Chem.MolToSmiles(mol) if mol else text)):
        return None
    known, atoms = _TABLE[name], Atoms(name)
    gas = IdealGas(
        atoms.get_masses().sum(),
        HBAR**2 / (2 * WAVENUMBER * np.array(known.rotational_cm1)),
        WAVENUMBER * np.array(known.fundamentals_cm1),
        np.full(len(known.electronic_cm1), 1 / known.symmetry_number),
        WAVENUMBER * np.array(known.electronic_cm1),
    )
    enthalpy = Estimate(known.dhf298_kjmol * _KJMOL, {name: known.uncertainty_kjmol * _KJMOL / 2})
    return Species(known.smiles, atoms.symbols.formula.count(), gas, enthalpy, _ENTROPY_STD)
