"""NWChem."""

from dataclasses import replace

from .jobs import NO_MINIMUM, NO_SCF, NUMBER, Job, Program
from .run import Run
from .spelling import theory_of

_ENERGIES = {
    rf"Total DFT energy = *{NUMBER}": "",
    rf"Total SCF energy = *{NUMBER}": "HF",
    rf"Total MP2 energy:? +{NUMBER}": "MP2",
    rf"(?:Total CCSD energy:|CCSD total energy / hartree +=) +{NUMBER}": "CCSD",
    rf"(?:Total CCSD\(T\) energy:|CCSD\(T\) total energy / hartree +=) +{NUMBER}": "CCSD(T)",
}
_FAILURES = {
    r"Failed to converge in maximum number of steps": NO_MINIMUM,
    r"Calculation failed to converge": NO_SCF,
    r"For more information see the NWChem manual": "NWChem failed; see the end of the output",
}
_DISPERSIONS = {"DFT-D3BJ Model": "D3(BJ)", "DFT-D3 Model": "D3"}


def read(job: Job) -> Run:
    correlated, energy = job.latest(_ENERGIES)
    functional = job.word(r"XC Information\s+-+\s+(\S+) Method XC") or "DFT"
    summary = job.word(r'Summary of "ao basis" -> "ao basis".*\n.*\n.*\n.*\n((?: \S.*\n)+)') or ""
    bases = {line.split()[1] for line in summary.splitlines()}
    dispersion = next((name for title, name in _DISPERSIONS.items() if title in job.text), None)
    converged, last_energy = job.text.rfind("Optimization converged"), job.text.rfind(" energy =")
    run = job.run(
        theory_of(correlated or functional, bases.pop() if len(bases) == 1 else "mixed", dispersion),
        energy_hartree=energy,
        empirical_hartree=job.number(rf"Dispersion correction = *{NUMBER}"),
        n_basis=(n := job.word(r"(?:AO basis - number of functions:|\n  functions +=) +(\d+)")) and int(n),
        integrals="coulomb fitted" if "CD basis - number of functions" in job.text else "exact",
        solvent="COSMO" if "COSMO solvation results" in job.text else None,
        optimised=converged > last_energy,
        failure=job.failure(_FAILURES),
    )
    return replace(run, frequencies_cm1=None) if converged > job.text.rfind(NWCHEM.frequencies) else run


NWCHEM = Program(
    "NWChem",
    banner="Northwest Computational Chemistry Package",
    read=read,
    finished="Total times  cpu:",
    geometry="Output coordinates in",
    frequencies="Projected Frequencies",
    energies=("Total DFT energy", "Total SCF energy"),
    new_job="Northwest Computational Chemistry Package",
)
