"""Energies are in eV and lengths in Å throughout, as in ASE; these factors convert at the edges."""

from ase import units

HARTREE: float = units.Hartree
BOHR: float = units.Bohr
KCALMOL: float = units.kcal / units.mol
CALMOLK = KCALMOL / 1000  # eV/K
WAVENUMBER: float = units.invcm
