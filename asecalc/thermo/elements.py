"""The elements in their standard states, which enthalpies of formation are measured from."""

from ..arrays import IntArray
from ..units import HARTREE, KCALMOL

# By atomic number: G4's energy of the atom in hartree (Curtiss, Redfern and Raghavachari, JCP 126, 084108,
# 2007), then ΔHf(0 K) of the atom and H(298 K) − H(0 K) of the element in its standard state, in kcal/mol
# (Curtiss et al., JCP 106, 1063, 1997, except for bromine, which has the JANAF tables' values).
_ATOMS = {
    1: (-0.50142, 51.63, 1.01),
    6: (-37.83417, 169.98, 0.25),
    7: (-54.57367, 112.53, 1.04),
    8: (-75.04550, 58.99, 1.04),
    9: (-99.70498, 18.47, 1.05),
    14: (-289.23704, 106.6, 0.76),
    15: (-341.13463, 75.42, 1.28),
    16: (-397.98018, 65.66, 1.05),
    17: (-460.01505, 28.59, 1.10),
    35: (-2573.58537, 28.18, 2.93),
}


def elements_thermal_enthalpy(numbers: IntArray) -> float:
    """H(298.15 K) − H(0 K) of these atoms as elements in their standard states, in eV."""
    return sum(_ATOMS[number][2] for number in numbers) * KCALMOL


def elements_enthalpy(numbers: IntArray) -> float:
    """G4's enthalpy at 298.15 K of these atoms as elements in their standard states, in eV.

    A molecule's total enthalpy is this plus its enthalpy of formation.
    """
    return sum(
        energy * HARTREE + (thermal - formation) * KCALMOL
        for energy, formation, thermal in (_ATOMS[number] for number in numbers)
    )
