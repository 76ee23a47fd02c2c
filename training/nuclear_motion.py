"""The recipe for H(298.15 K) − E(electronic), which all baselines share."""

from collections.abc import Sequence

from asecalc.learn.calibration import calibrate_variance
from asecalc.models.correction import Correction, Term
from asecalc.models.count_term import CountTerm
from asecalc.models.equilibrium import EquilibriumModel
from asecalc.workflows.fit import Observation, robust_fit
from asecalc.workflows.kernel_basis import KernelSettings, kernel_term

from .datasets import Datasets
from .features import COARSE_PAIRS, DESCRIPTOR
from .records import Record
from .stages import FINAL, FIRST, VALIDATION, census, energy_evidence, energy_summary, within

PRIORS = {"elements": 10.0, "cbh": 0.005, "pairs": 0.02, "environments": 0.03}
NOISE = 0.002


def train_nuclear_motion(data: Datasets) -> EquilibriumModel:
    minima = data.ppe + data.qm9_sample
    truths = [(r.structure, r.energies["nuclear"]) for r in within(VALIDATION, data.ppe) if r.in_thermo_scope]
    components, errors = energy_evidence(_fit(within(FIRST, minima)), truths)
    card = {"training": census(within(FINAL, minima)), "validation": energy_summary(errors)}
    return EquilibriumModel(_fit(within(FINAL, minima)), calibrate_variance(components, errors), card)


def _fit(records: Sequence[Record]) -> Correction:
    structures = [record.structure for record in records]
    terms: dict[str, Term] = {
        "elements": CountTerm.covering("composition", structures),
        "cbh": CountTerm.covering("cbh", structures),
        "pairs": COARSE_PAIRS,
        "environments": kernel_term(DESCRIPTOR, structures, KernelSettings(1500, 32, length_scale=3.0)),
    }
    observations = [
        Observation(
            r.structure,
            tuple(terms),
            r.energies["nuclear"],
            NOISE / (1 + 9 * r.is_reference),
            trusted=r.is_reference,
        )
        for r in records
    ]
    return Correction(list(robust_fit(terms, observations, PRIORS, refits=1).solve(PRIORS).values()))
