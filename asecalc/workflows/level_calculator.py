"""A level of theory, by its name, as an ASE calculator with no learned correction."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
from ase import Atoms
from ase.calculators.calculator import all_changes

from ..baselines import Solution, create_baseline
from ..baselines.empirical import dftd3_name, named_dispersion
from ..baselines.levels import Level, level_named
from ..calculator import MolecularCalculator
from ..errors import InputError
from ..outputs.spelling import Theory, parse_level
from ..structure import Structure

_CORRELATED = ("mp2", "ccsd", "ccsd(t)")
_HYDROGEN = Structure(np.array([1, 1]), np.eye(3)[:2])


def level_of(theory: Theory) -> Level:
    """With just the dispersion that the name has."""
    from pyscf.dft import libxc

    method = theory.bare.partition("/")[0]
    if not theory.basis:
        raise InputError(f"{theory} names no basis; write method/basis, such as PBE0-D3(BJ)/def2-SVP")
    if method in _CORRELATED:
        return Level(None, theory.basis, cartesian=theory.is_cartesian, correlation=method)
    own = replace(
        level_named(method), basis=theory.basis, cartesian=theory.is_cartesian, vv10=method.endswith("-v")
    )
    try:
        libxc.parse_xc(own.functional or "hf")
    except (KeyError, ValueError, NotImplementedError) as error:
        raise InputError(f"PySCF has no functional {theory.method!r}") from error
    # PySCF would quietly leave out a term that is part of a name such as ωB97X-D3.
    if named_dispersion(method, theory.dispersion, _HYDROGEN) is None or (
        not own.d2 and re.search(r"97.?d|-d\d", method)
    ):
        raise InputError(f"the empirical terms of {theory} are not available; there are D3 and D3(BJ)")
    d3bj, d3zero = (dftd3_name(method) if theory.dispersion == name else None for name in ("D3(BJ)", "D3"))
    return replace(own, d3bj=d3bj, d3zero=d3zero)


class LevelCalculator(MolecularCalculator):
    """`level` is `method/basis`, or `xtb`. Charge and multiplicity are those of the atoms.

    >>> from ase.build import molecule
    >>> round(LevelCalculator("HF/STO-3G").get_potential_energy(molecule("OH")))
    -2024
    """

    def __init__(self, level: str, gpu: bool = False) -> None:
        theory = parse_level(level)
        self._level = None if theory.method.lower() in ("xtb", "gfn2-xtb") else level_of(theory)
        self._xtb = None if self._level else create_baseline("xtb", gpu)
        super().__init__(level=str(theory) if self._level else "GFN2-xTB", gpu=gpu)
        self._solution: Solution | None = None

    def calculate(
        self,
        atoms: Atoms | None = None,
        properties: list[str] | None = None,
        system_changes: list[str] = all_changes,
    ) -> None:
        super().calculate(atoms)
        assert self.atoms is not None
        if system_changes or self._solution is None:
            self._solution = None
            self._solution = self._solve(Structure.from_atoms(self.atoms, open_shell=True))
        self.results["energy"] = self.results["free_energy"] = self._solution.energy
        if "forces" in (properties or ()):
            self.results["forces"] = -self._solution.gradient()

    def __reduce__(self) -> tuple[Any, ...]:
        return LevelCalculator, (self.parameters["level"], self.parameters["gpu"])

    def _solve(self, structure: Structure) -> Solution:
        if self._xtb:
            return self._xtb.solve(structure)
        from ..baselines.any_level import solve_at

        assert self._level
        return solve_at(structure, self._level, self.parameters["gpu"])
