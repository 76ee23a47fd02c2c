"""ORCA."""

import re
from dataclasses import replace

from .jobs import NO_MINIMUM, NO_SCF, NUMBER, Job, Program
from .run import Run, solvation
from .spelling import Theory, is_dispersion, theory_of

_FAILURES = {
    r"The optimization did not converge": NO_MINIMUM,
    r"SCF NOT CONVERGED|SCF not fully converged|Wavefunction not fully converged": NO_SCF,
    r"ORCA finished by error termination in (\w+)": r"ORCA failed in \1; see the end of the output",
    r"INPUT ERROR": "ORCA rejected the input; correct it",
}
# ORCA names the parts of a functional but not the whole, so that is known from the input alone.
_METHOD = re.compile(
    r"(?:r|u|ro)?hf|.*(?:lyp|pbe|tpss|scan|b97|m06|m05|mn1|p86|pw6|pw91|pwp|mp[23]|ccsd|cisd|cepa|-3c|xtb).*"
    r"|bp|lda|pm3|am1|casscf|nevpt2",
    re.IGNORECASE,
)
_CORRELATED = re.compile(r"mp[23]|ccsd|cisd|cepa|pt2", re.IGNORECASE)
_MODIFIERS = re.compile(
    r"\b(efield|newgto|addgto|newecp|scalhfx|rangesepmu|zora|dkh\d?|x2c|iroot|tddft|pointcharges|irc|scan)\b",
    re.IGNORECASE,
)
_DISPERSIONS = {"2": "D2", "3": "D3", "4": "D3(BJ)", "5": "D4"}  # ORCA's DFTDOPT


def read(job: Job) -> Run:
    typed = _input(job)
    keywords = " ".join(re.findall(r"^\s*!(.*)", typed, re.MULTILINE)).split()
    terms = [job.number(rf"\n{name} correction +{NUMBER}") for name in ("Dispersion", r"gCP(?:\+bas)?")]
    modifier = _MODIFIERS.search(typed)
    return job.run(
        _theory(job, keywords),
        energy_hartree=job.number(rf"FINAL SINGLE POINT ENERGY +{NUMBER}"),
        empirical_hartree=sum(filter(None, terms)) or None,
        n_basis=(n := job.word(r"Basis Dimension +Dim +\.+ +(\d+)")) and int(n),
        integrals=_integrals(job, keywords),
        solvent=_solvent(job, typed),
        modified=f"its input has {modifier[0]}" if modifier else None,
        optimised="THE OPTIMIZATION HAS CONVERGED" in job.text and "constraints" not in typed.lower(),
        failure=job.failure(_FAILURES),
    )


def _input(job: Job) -> str:
    """The last job's part of it, without comments. Only the first job echoes the input."""
    source = job.text if "INPUT FILE" in job.text else job.header
    typed = "\n".join(re.findall(r"\n\| *\d+> ?([^#\n]*)", source))
    return re.split(r"\$new_job|new_step", typed, flags=re.IGNORECASE)[-1]


def _theory(job: Job, keywords: list[str]) -> Theory:
    methods = [word for word in keywords if _METHOD.fullmatch(word) and "gcp" not in word.lower()]
    is_dft = "Density Functional     Method" in job.text
    method = max(methods, key=lambda word: (bool(_CORRELATED.search(word)), len(word)), default="")
    if is_dft and theory_of(method).method in ("", "HF"):
        method = "DFT"
    dispersion = _DISPERSIONS.get(job.word(r"Active option DFTDOPT +\.+ +(\d)") or "")
    dispersion = dispersion or next(filter(is_dispersion, keywords), None)
    # Later jobs do not repeat the name of the basis.
    named = (word for word in keywords if re.fullmatch(r"(?i)(def2|ma-|cc-|aug-|\d-\d|sto-|pc)[^/]*", word))
    basis = job.word(r"Your calculation utilizes the basis: (\S+)") or next(named, "")
    theory = theory_of(method or "HF", basis, dispersion)
    if theory.method == "B3LYP" and job.word(r"LDAOpt +\.+ (\S+)") == "VWN-5":
        return replace(theory, method="B3LYP(VWN5)")
    return theory


def _integrals(job: Job, keywords: list[str]) -> str:
    if {"rijk", "ri-jk"} & {word.lower() for word in keywords}:
        return "fitted"
    return "coulomb fitted" if "Coulomb term is turned on" in job.text else "exact"


def _solvent(job: Job, typed: str) -> str | None:
    if not re.search("CPCM SOLVATION MODEL|COSMO INITIALIZATION|ALPB solvation", job.text):
        return None
    name = re.search(r"(?:cpcm\w?\(|smd\(|cosmo\(|smdsolvent\s+\"?)([\w-]+)", typed, re.IGNORECASE)
    return solvation("SMD" if "SMD CDS" in job.text else "CPCM", name and name[1])


ORCA = Program(
    "ORCA",
    banner=r"O   R   C   A",
    read=read,
    finished="ORCA TERMINATED NORMALLY",
    geometry="CARTESIAN COORDINATES (ANGSTROEM)",
    frequencies="VIBRATIONAL FREQUENCIES",
    energies=("FINAL SINGLE POINT ENERGY",),
    new_job=r"\* O   R   C   A \*|JOB NUMBER +\d|COMPOUND JOB +\d",
)
