"""The closed-form fit of one rung of the ladder, on top of the trained network."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..learn.linear import Posterior
from ..models.correction import Correction, Term
from ..models.count_term import CountTerm
from ..models.network_term import NetworkTerm
from ..structure import Structure
from .fit import Observation, robust_fit, rough_constants

# Sizes in eV, for a level as hard to correct as B3LYP/def2-SVP; the noise is for 15 atoms.
PRIORS = {"elements": 10.0, "network": 1.5e-3, "cbh": 2.5e-3}
NOISE = 0.005


class Label(NamedTuple):
    structure: Structure
    value: float  # eV
    noise: float = 1.0  # relative to the usual
    trusted: bool = False  # never taken for an outlier


def fit_rung(
    network: NetworkTerm, head: Array, labels: Sequence[Label], roughness: float, fragments: bool = True
) -> Correction:
    """`head` is the mean of the prior on the network's weights, and `roughness` scales priors and noise."""
    structures = [label.structure for label in labels]
    terms: dict[str, Term] = {"elements": CountTerm.covering("composition", structures), "network": network}
    if fragments:
        terms["cbh"] = CountTerm.covering("cbh", structures)
    rest = [
        (label.structure, label.value - float(head @ network.features(label.structure))) for label in labels
    ]
    means = {"elements": rough_constants(terms["elements"], rest), "network": head}
    observations = [
        Observation(
            structure,
            tuple(terms),
            value,
            noise * NOISE * roughness * (len(structure) / 15) ** 0.5,
            trusted=trusted,
        )
        for structure, value, noise, trusted in labels
    ]
    priors = {name: PRIORS[name] * roughness for name in terms}
    fitted = robust_fit(terms, observations, priors, means).solve(priors).values()
    # Half precision is plenty for draws of these sizes, and halves the file.
    return Correction(
        [
            replace(
                one,
                weights=Posterior(one.weights.mean, one.weights.deviations.astype(np.float16).astype(float)),
            )
            for one in fitted
        ]
    )
