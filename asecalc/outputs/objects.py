"""Results that are still in memory: PySCF's mean-field objects, and ASE's atoms with an energy."""

import re
from dataclasses import replace
from typing import Any

from ase import Atoms
from ase.calculators.calculator import PropertyNotImplementedError

from ..errors import InputError
from ..structure import spin_multiplicity, total_charge
from ..units import HARTREE
from .jobs import NO_SCF
from .run import Run
from .spelling import parse_level, theory_of


def run_of_atoms(atoms: Atoms, level: str | None, energy_ev: float | None) -> Run:
    """The energy is the one given, or else the calculator's, or `atoms.info`'s."""
    if not (level := level or atoms.info.get("level")):
        raise InputError('name the level of the energy, such as level="B3LYP/6-31G(d)"')
    if atoms.pbc.any():
        raise InputError("periodic cells are not supported")
    if energy_ev is None:
        try:
            energy_ev = atoms.info["energy"] if atoms.calc is None else atoms.get_potential_energy()
        except (KeyError, PropertyNotImplementedError) as error:
            raise InputError(
                "the atoms have no energy; attach their calculator, or give energy_ev"
            ) from error
    spin = total_charge(atoms), spin_multiplicity(atoms)
    return Run("ASE", parse_level(level), energy_ev / HARTREE, atoms.numbers, atoms.get_positions(), *spin)


def run_of_pyscf(field: Any) -> Run:
    from pyscf import scf

    if not isinstance(field, scf.hf.SCF):
        raise InputError(
            f"expected a path, an Atoms or a PySCF mean-field object, not a {type(field).__name__}"
        )
    mol, solvent = field.mol, getattr(field, "with_solvent", None)
    basis = mol.basis if isinstance(mol.basis, str) else "custom"
    functional = re.sub(r"^(hyb_)?m?gga_xc_", "", getattr(field, "xc", "HF"), flags=re.IGNORECASE)
    theory = theory_of(functional, basis, getattr(field, "disp", None) or None)
    if theory.method == "B3LYP" and _has_vwn5(field):
        theory = replace(theory, method="B3LYP(VWN5)")
    if theory.method == "ωB97M-V" and not field.do_nlc():
        theory = replace(theory, method="ωB97M")
    fitting = getattr(field, "with_df", None)
    unusual = mol.has_ecp() or hasattr(field, "with_x2c") or getattr(field, "omega", None)
    return Run(
        "PySCF",
        theory,
        float(field.e_tot) if field.mo_coeff is not None else None,
        mol.atom_charges() + [mol.atom_nelec_core(atom) for atom in range(mol.natm)],
        mol.atom_coords("Angstrom"),
        mol.charge,
        mol.spin + 1,
        # PySCF takes ωB97X-D for the bare functional, so no term here means none at all.
        float(field.scf_summary.get("dispersion", 0.0)),
        mol.nao,
        "exact" if fitting is None else "coulomb fitted" if getattr(field, "only_dfj", False) else "fitted",
        None if solvent is None else type(solvent).__name__,
        "it has a core potential, relativity or a range parameter of its own" if unusual else None,
        failure=None if field.converged else NO_SCF if field.mo_coeff is not None else "run the SCF first",
    )


def _has_vwn5(field: Any) -> bool:
    """A setting of PySCF's decides what its `b3lyp` means."""
    parse = field._numint.libxc.parse_xc
    return "5" not in field.xc and parse("b3lyp") == parse("b3lyp5") and "g" not in field.xc.lower()
