"""xtb. cclib reads the geometry and the frequencies of few of its versions, so this does without it."""

import io
import re

import ase.io
import numpy as np
from ase import Atoms

from .jobs import NO_MINIMUM, NO_SCF, NUMBER, Job, Program
from .run import Run, solvation
from .spelling import Theory

_FAILURES = {
    r"FAILED TO CONVERGE GEOMETRY": NO_MINIMUM,
    r"Self consistent charge iterator did not converge": NO_SCF,
    r"abnormal termination of xtb": "xtb failed; see the end of the output",
}


def read(job: Job) -> Run:
    atoms, solvent = _final_structure(job), job.word(r"--(?:gbsa|alpb|g)\s+(\w+)")
    charge = job.number(rf":: total charge +{NUMBER}") or int(job.word(r"\n +charge +: +(-?\d+)") or 0)
    electrons = 0 if atoms is None else atoms.numbers.sum() - round(charge)
    unpaired = int(job.word(r"(?:--uhf|unpaired electrons)[ :]+(\d+)") or 0) or int(electrons % 2)
    printout = job.word(r"projected vibrational frequencies.*\n((?:eigval :.*\n)+)") or ""
    frequencies = np.array(re.findall(NUMBER, printout), float)
    return Run(
        "xtb",
        Theory(job.word(r"Hamiltonian +(GFN\S+)") or "GFN-FF"),
        job.number(rf"(?:TOTAL ENERGY|:: total energy) +{NUMBER}"),
        None if atoms is None else atoms.numbers,
        None if atoms is None else atoms.positions,
        round(charge),
        unpaired + 1,
        solvent=solvation("GBSA", solvent) if job.last(r"GBSA solvation +true") else None,
        optimised="GEOMETRY OPTIMIZATION CONVERGED" in job.text,
        frequencies_cm1=frequencies[np.abs(frequencies) > 1e-2] if printout else None,
        failure=job.failure(_FAILURES),
    )


def _final_structure(job: Job) -> Atoms | None:
    """It is printed in the format of the input."""
    if not (block := job.word(r"(?s)final structure:\n=+\n(.*?)\n\s*(?:Bond Distances|optimized geom|\Z)")):
        return None
    kind = "turbomole" if block.startswith("$") else "mol" if "V2000" in block else "xyz"
    lines = block.splitlines(keepends=True)
    text = (
        "".join(lines[: int(lines[0]) + 2]) if kind == "xyz" else re.sub(r"\$(eht|periodic).*\n", "", block)
    )
    atoms = ase.io.read(io.StringIO(text + "\n"), format=kind)
    assert isinstance(atoms, Atoms)
    return atoms


XTB = Program(
    "xtb",
    banner=r"x T B",
    read=read,
    finished="* finished run on",
    geometry="final structure:",
    frequencies="Frequency Printout",
    energies=("total energy  ",),
    new_job=r"x T B",
)
