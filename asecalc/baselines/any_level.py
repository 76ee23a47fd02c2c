"""A PySCF calculation at a level that a user names."""

from typing import Any

from pyscf import dft, gto, scf

from ..arrays import Array, IntArray
from ..errors import InputError
from .levels import level_named


def molecule(
    numbers: IntArray, positions: Array, basis: str, cartesian: bool, charge: int = 0, spin: int = 0
) -> Any:
    atoms = list(zip(numbers.tolist(), positions.tolist(), strict=True))
    try:
        return gto.M(atom=atoms, basis=basis, cart=cartesian, charge=charge, spin=spin, verbose=0)
    except (RuntimeError, KeyError) as error:
        raise InputError(f"PySCF has no basis {basis!r} for these elements") from error


def mean_field(mol: Any, method: str) -> Any:
    """Density-fitted, not yet run, and without dispersion. `method` is as `level_named` takes it."""
    level = level_named(method)
    if level.functional is None:
        return scf.HF(mol).set(chkfile=None).density_fit(level.auxbasis)
    try:
        dft.libxc.parse_xc(level.functional)
    except (KeyError, ValueError, NotImplementedError) as error:
        raise InputError(f"PySCF has no functional {method!r}") from error
    field = dft.KS(mol, xc=level.functional).set(chkfile=None, nlc=False if method == "wb97m" else "")
    field.grids.level = 4
    return field.density_fit(level.auxbasis)
