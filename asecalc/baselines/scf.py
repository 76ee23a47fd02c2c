"""Restricted, density-fitted Hartree–Fock and DFT through PySCF."""

from typing import Any

import numpy as np
from pyscf import dft, gto, lib, scf
from threadpoolctl import threadpool_limits

from ..arrays import Array
from ..errors import InputError, SCFError
from ..structure import Structure
from ..units import BOHR, HARTREE
from .empirical import empirical_terms
from .levels import Level
from .protocol import Solution, frontier_gap

MAX_ATOMS = 150  # the fitted integrals then take some 50 GB of scratch space
MAX_CYCLES = 60
# PySCF's grid level, and the norm of the orbital gradient at which the SCF on that grid stops.
_COARSE = (1, 1e-3)
_FINE = (3, 3e-5)


class ScfBaseline:
    """With `draft`, the SCF converges on the coarse grid only and the energy is evaluated on the fine one.

    That halves the time and moves the energy by about 0.001 kcal/mol, but the gradient is the coarse grid's.
    """

    def __init__(self, level: Level, draft: bool = False) -> None:
        self._level, self._draft = level, draft
        self._previous: tuple[Structure, Array] | None = None

    def solve(self, structure: Structure) -> Solution:
        if len(structure) > MAX_ATOMS:
            raise InputError(f"{len(structure)} atoms pass the limit of {MAX_ATOMS}; use the xtb baseline")
        field = self._mean_field(structure)
        previous, self._previous = self._previous, None
        warm = previous is not None and structure.is_near(previous[0])
        with _one_blas_thread():
            density = _carried_over(previous[1], field) if previous and warm else None
            if self._draft or not warm:
                density = self._converge(field, density, *_COARSE)
            if self._draft:
                self._set_grid(field, _FINE[0])
                field.e_tot = field.energy_tot(density)
                self._set_grid(field, _COARSE[0])
            else:
                self._converge(field, density, *_FINE)
        self._previous = structure, field.mo_coeff[:, field.mo_occ > 0]
        extra_energy, extra_gradient = empirical_terms(self._level, structure)
        return Solution(
            float(field.e_tot) * HARTREE + extra_energy,
            frontier_gap(field.mo_energy, field.mol.nelectron // 2) * HARTREE,
            lambda: self._gradient(field) + extra_gradient,
        )

    def _mean_field(self, structure: Structure) -> Any:
        atoms = list(zip(structure.numbers.tolist(), (structure.positions / BOHR).tolist(), strict=True))
        mol = gto.M(atom=atoms, unit="Bohr", basis=self._level.basis, charge=structure.charge, verbose=0)
        field = dft.RKS(mol, xc=self._level.functional) if self._level.functional else scf.RHF(mol)
        field.chkfile = None
        field.max_cycle = MAX_CYCLES
        field.conv_check = False
        return field.density_fit(self._level.auxbasis)

    def _set_grid(self, field: Any, grid_level: int) -> None:
        if self._level.functional:
            field.grids.level = grid_level  # this discards the points of the old grid

    def _converge(self, field: Any, density: Array | None, grid_level: int, tolerance: float) -> Array:
        self._set_grid(field, grid_level)
        field.conv_tol_grad, field.conv_tol = tolerance, 10 * tolerance**2
        field.kernel(density)
        if not field.converged:
            # DIIS oscillates when the gap is small; a second-order solver cannot go uphill.
            newton = field.newton()
            newton.kernel(field.mo_coeff, field.mo_occ)
            if not newton.converged:
                raise SCFError("the SCF did not converge; check the geometry and the charge")
            field.mo_coeff, field.mo_energy, field.mo_occ = newton.mo_coeff, newton.mo_energy, newton.mo_occ
            field.e_tot, field.converged = newton.e_tot, True
        return field.make_rdm1()

    def _gradient(self, field: Any) -> Array:
        method = field.Gradients()
        if self._level.functional:
            method.grid_response = True  # without it, forces miss the energy's gradient by several meV/Å
        with _one_blas_thread():
            return method.kernel() * (HARTREE / BOHR)


def _carried_over(occupied: Array, field: Any) -> Array:
    """The density of the previous orbitals, moved with the atoms and made orthonormal again."""
    overlaps, axes = np.linalg.eigh(occupied.T @ field.get_ovlp() @ occupied)
    orbitals = occupied @ (axes / np.sqrt(overlaps))
    # With the orbitals attached, PySCF works in the occupied space, which is several times faster.
    return lib.tag_array(2 * orbitals @ orbitals.T, mo_coeff=orbitals, mo_occ=np.full(len(axes), 2.0))


def _one_blas_thread() -> threadpool_limits:
    """PySCF is parallel through OpenMP, and idle BLAS threads would spin on the same cores."""
    return threadpool_limits(1, user_api="blas")
