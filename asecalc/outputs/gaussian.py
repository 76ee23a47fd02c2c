"""Gaussian."""

import re

from .jobs import NO_MINIMUM, NO_SCF, NUMBER, Job, Program
from .run import Run, solvation
from .spelling import squeezed, theory_of

# Each with the method that it belongs to, if that is not the SCF's own.
_ENERGIES = {
    rf"SCF Done:  E\(\S+\) = *{NUMBER}": "",
    rf"\n E2\(\S+\) =.* E\(\S+\) = *{NUMBER}": "",
    rf"EUMP2 = *{NUMBER}": "MP2",
    rf"EUMP3= *{NUMBER}": "MP3",
    rf"UMP4\(SD\w+\)= *{NUMBER}": "MP4",
    rf"amplitudes converged\. E\(Corr\)= *{NUMBER}": "CCSD",
    rf"\n CCSD\(T\)= *{NUMBER}": "CCSD(T)",
    rf"\n QCISD\(T\)= *{NUMBER}": "QCISD(T)",
    rf"ONIOM: extrapolated energy = *{NUMBER}": "ONIOM",
    rf"Counterpoise.{{1,2}}corrected energy = *{NUMBER}": "",
}
_FAILURES = {
    r"Number of steps exceeded": NO_MINIMUM,
    r"Convergence failure -- run terminated": NO_SCF,
    r"QPErr": "Gaussian rejected the route section; correct it",
    r"Error termination via \S+ in \S*?l(\d+)\.exe": r"Gaussian failed in link \1; see the end of the output",
    r"Error termination": "Gaussian failed; see the end of the output",
}
_DISPERSIONS = {"1": "PFD", "2": "D2", "3": "D3", "4": "D3(BJ)"}  # the tens of IOp(3/124)
_MODIFIERS = re.compile(
    r"\b(field|charge|td|tda|cis|oniom|counterpoise|dkh\w*|pseudo|genecp|gen|pbc|irc|scan)\b|\b3/(7[678]|10[78])\b",
    re.IGNORECASE,
)


def read(job: Job) -> Run:
    # A long route is wrapped without regard to words.
    route = re.sub(r"\n ", "", job.word(r"-\n (#[^\n]*(?:\n [^\n]*){0,8}?)\n -{5,}\n") or "")
    correlated, energy = job.latest(_ENERGIES)
    method = correlated or job.word(r"SCF Done:  E\((?:RO|R|U)?(\S+)\) =") or ""
    source = Job(job.header, job.program, "") if "Basis read from" in job.text else job
    basis = source.word(r"Standard basis: (\S+)") or ("Gen" if "General basis" in source.text else "")
    typed = re.search(r"(?:em\w*)\W+(gd3bj|gd3|gd2|pfd)", route, re.IGNORECASE)
    dispersion = _DISPERSIONS.get(job.word(r"\n 3/.*\b124=(\d)\d\b") or "", typed and typed[1])
    if method == "CCSD" and "qcisd" in route.lower():
        method = "QCISD"
    if composite := job.word(r"\n (\S+?) ?\(0 K\)="):
        method, basis, energy = composite, "", _composite_energy(job, composite)

    # Only verbose outputs state the dispersion energy, but all add it to the nuclear repulsion.
    with_dispersion = job.number(rf"Nuclear repulsion after empirical dispersion term = *{NUMBER}")
    repulsion = job.number(rf"nuclear repulsion energy +{NUMBER}")
    modifier = _MODIFIERS.search(route)
    unconverged = job.text.rfind("Convergence criterion not met") > job.text.rfind("SCF Done") - 200 > 0
    return job.run(
        theory_of(method, basis, dispersion),
        energy_hartree=energy,
        empirical_hartree=with_dispersion - repulsion if with_dispersion and repulsion else None,
        n_basis=(n := job.word(r"\n +(\d+) basis functions, +\d+ primitive")) and int(n),
        solvent=_solvent(job, route),
        modified=f"its route has {modifier[0]}" if modifier else None,
        optimised="Stationary point found" in job.text and "ModRedundant input section" not in job.header,
        failure=job.failure(_FAILURES) or (NO_SCF if unconverged else None),
    )


def _composite_energy(job: Job, name: str) -> float | None:
    """From the archive entry, since Gaussian 16 A.03 prints its G4 summary under the wrong labels."""
    archive = job.text[job.text.rfind("1\\1\\") :].replace("\n ", "")
    values = {squeezed(key): value for key, value in re.findall(rf"\\([\w-]+)={NUMBER}", archive)}
    at_zero = values.get(squeezed(name)) or job.number(rf"\(0 K\)= *{NUMBER}")
    zero_point = job.number(rf"E\(ZPE\)= *{NUMBER}")
    return float(at_zero) - zero_point if at_zero and zero_point else None


def _solvent(job: Job, route: str) -> str | None:
    name = job.word(r"\n Solvent *: (\S+?),? +Eps=")
    if not name and not re.search(r"scrf(?!=\(?check)", route, re.IGNORECASE):
        return None
    return solvation("SMD" if "SMD-" in job.text else "PCM", name)


GAUSSIAN = Program(
    "Gaussian",
    banner="Gaussian, Inc.|Entering Gaussian System",
    read=read,
    finished="Normal termination of Gaussian",
    geometry=" orientation:",
    frequencies="Harmonic frequencies (cm**-1)",
    energies=("SCF Done:",),
    new_job=r" Link1:  Proceeding| Entering Link 1 =",
)
