"""Psi4."""

from .jobs import NO_MINIMUM, NO_SCF, NUMBER, Job, Program
from .run import Run
from .spelling import theory_of

_METHODS = {
    rf"\n    Total Energy = +{NUMBER}": "",
    rf"\n\s+Total Energy {{2,}}= +{NUMBER} \[Eh\]": "MP2",
    rf"\* MP2 total energy += +{NUMBER}": "MP2",
    rf"CCSD total energy +=? +{NUMBER}": "CCSD",
    rf"CCSD\(T\) total energy +=? +{NUMBER}": "CCSD(T)",
    rf"@Final double-hybrid DFT total energy += +{NUMBER}": "",
}
# After finite differences, the last energy of a method is that of a displaced geometry.
_RESULTS = {rf"at well bottom[^\n]*? {NUMBER} \[Eh\]": "", rf"Final energy is +{NUMBER}": ""}
_FAILURES = {
    r"Could not converge geometry optimization|Optimization has failed": NO_MINIMUM,
    r"Could not converge SCF|Energy (?:and/or wave function )?did not converge": NO_SCF,
    r"Psi4 encountered an error": "Psi4 failed; see the end of the output",
}


def read(job: Job) -> Run:
    scf = Job(job.text[job.text.rfind("SCF\n          by") :], job.program, job.header)
    scf = scf if "Total Energy =" in scf.text else job
    primary = r"==> Primary Basis <==\s+"
    basis = scf.word(rf"{primary}(?:Basis Set:|-AO BASIS SET INFORMATION:\s+Name +=) (\S+)") or ""
    size = scf.word(rf"{primary}(?:.*\n){{1,7}}? *Number of (?:basis functions?:|SO +=) (\d+)")
    method = job.latest(_METHODS)[0] or scf.word(r"Composite Functional: (\S+)") or "HF"
    return job.run(
        theory_of(method, basis),
        energy_hartree=job.latest(_METHODS | _RESULTS)[1],
        empirical_hartree=scf.number(rf"Empirical Dispersion Energy = +{NUMBER}") or None,
        n_basis=size and int(size),
        integrals="fitted" if scf.last(r"@DF-\w+ Final Energy") else "exact",
        solvent="PCM" if scf.last(r"PCM Polarization Energy|DD Solvation Energy") else None,
        optimised=_ends_optimised(job),
        failure=job.failure(_FAILURES),
    )


def _ends_optimised(job: Job) -> bool:
    """Frequencies may follow the optimisation, but not a single point, which may be at another level."""
    marks = "Final optimized geometry", PSI4.frequencies, "Total Energy ="
    converged, frequencies, energy = map(job.text.rfind, marks)
    return converged >= 0 and max(converged, frequencies) > energy


PSI4 = Program(
    "Psi4",
    banner="Psi4: An Open-Source Ab Initio",
    read=read,
    finished="Psi4 exiting successfully",
    geometry="==> Geometry <==",
    frequencies="Harmonic Vibrational Analysis",
    energies=("Total Energy =",),
    new_job="Psi4: An Open-Source Ab Initio",
)
