"""Q-Chem."""

import re

from .jobs import NO_MINIMUM, NO_SCF, NUMBER, Job, Program
from .run import Run, solvation
from .spelling import theory_of

_ENERGIES = {
    rf"\n Total energy (?:in the final basis set )?= *{NUMBER}": "",
    rf"MP2 +total energy = *{NUMBER}": "",
    rf"CCSD(?:\(T\))? total energy += *{NUMBER}": "",
}
_FAILURES = {
    r"MAXIMUM OPTIMIZATION CYCLES REACHED|Maximum optimization cycles reached": NO_MINIMUM,
    r"SCF failed to converge|Convergence failure": NO_SCF,
    r"Q-Chem fatal error[^\n]*\s+([^\n]{0,100})": r"Q-Chem failed: \1",
}
_MODIFIERS = ("omega", "ecp", "hfk_sr_coef", "cis_state_deriv", "qm_mm_interface", "rel_x2c", "cdft")
_DISPERSIONS = {"empirical_grimme": "D2", "empirical_grimme3": "D3", "false": None}


def read(job: Job) -> Run:
    block = job.last(r"\$rem\b(.*?)\$end", re.DOTALL | re.IGNORECASE)
    pairs = re.findall(r"^\s*(\w+)[ \t=]+([^\s!]+)", block[1] if block else "", re.MULTILINE)
    rem = {key.lower(): value for key, value in pairs}
    parts = [rem[key] for key in ("exchange", "correlation") if rem.get(key, "none").lower() != "none"]
    dispersion = _DISPERSIONS.get(rem.get("dft_d", "false").lower(), rem.get("dft_d"))
    solvent = job.last(r"\n\s*solvent(?:name)?\s+(\S+)", re.IGNORECASE)
    model = rem.get("solvent_method", "0").upper()
    modifier = next((key for key in _MODIFIERS if key in rem), None)
    return job.run(
        theory_of(rem.get("method") or "+".join(parts) or "HF", rem.get("basis", ""), dispersion),
        energy_hartree=job.latest(_ENERGIES)[1],
        empirical_hartree=job.number(rf"-D3 energy with(?:out)? 3body term = *{NUMBER}"),
        n_basis=(n := job.word(r"shells and (\d+) basis functions")) and int(n),
        solvent=None if model in ("0", "NONE") else solvation(model, solvent and solvent[1]),
        modified=f"its input sets {modifier}" if modifier else None,
        optimised="OPTIMIZATION CONVERGED" in job.text,
        failure=job.failure(_FAILURES),
    )


QCHEM = Program(
    "Q-Chem",
    banner="Welcome to Q-Chem",
    read=read,
    finished="Thank you very much for using Q-Chem",
    geometry="Standard Nuclear Orientation",
    frequencies="VIBRATIONAL ANALYSIS",
    energies=(" Total energy ",),
    new_job="Welcome to Q-Chem",
)
