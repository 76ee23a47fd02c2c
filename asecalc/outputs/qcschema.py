"""QCSchema's results of single points and optimisations."""

from typing import Any

import numpy as np
from ase.symbols import symbols2numbers

from ..errors import InputError
from ..units import BOHR
from .run import Run
from .spelling import theory_of

_SOLVENT_KEYWORDS = ("pcm", "ddx", "solvent", "scrf", "cosmo", "smd")
_EMPIRICAL = "DISPERSION CORRECTION ENERGY"


def read_qcschema(document: Any) -> Run:
    if not isinstance(document, dict) or not {"molecule", "trajectory", "error"} & document.keys():
        raise InputError("the file is JSON, but not a QCSchema result")
    steps = document.get("trajectory") or document.get("trajectory_results")
    result = steps[-1] if steps else document
    # Version 2 moved the request into `input_data`.
    request = result.get("input_data") or result
    request = request.get("specification") or request
    model, properties = request.get("model", {}), result.get("properties") or {}
    basis = model.get("basis") or ""
    theory = theory_of(model.get("method", ""), basis if isinstance(basis, str) else "custom")
    program = (result.get("provenance") or {}).get("creator", "QCSchema")
    if document.get("success") is False:
        cause = str((document.get("error") or {}).get("error_message", "")).strip().rpartition("\n")[2]
        return Run(program, theory, failure=f"the calculation failed: {cause[:200] or 'no cause is given'}")

    molecule, keywords = result["molecule"], request.get("keywords") or {}
    if not all(molecule.get("real") or [True]):
        raise InputError("the molecule has ghost atoms")
    energy = properties.get("return_energy")
    if energy is None and request.get("driver") == "energy":
        energy = result.get("return_result")
    qcvars = (result.get("extras") or {}).get("qcvars", {})
    solvated = any(value and key.lower().startswith(_SOLVENT_KEYWORDS) for key, value in keywords.items())
    fitted = program.lower() in ("psi4", "pyscf") and "df" in str(keywords.get("scf_type", "df")).lower()
    return Run(
        program,
        theory,
        None if energy is None else float(energy),
        np.array(symbols2numbers([symbol.capitalize() for symbol in molecule["symbols"]])),
        np.array(molecule["geometry"], float).reshape(len(molecule["symbols"]), 3) * BOHR,
        round(molecule.get("molecular_charge", 0)),
        round(molecule.get("molecular_multiplicity", 1)),
        properties.get("scf_dispersion_correction_energy", qcvars.get(_EMPIRICAL)),
        properties.get("calcinfo_nbasis"),
        "fitted" if fitted else "exact",
        "PCM" if solvated else None,
        optimised=bool(steps),
    )
