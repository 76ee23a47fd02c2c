"""The recipe for each baseline's potential: fit, calibrate on the validation molecules, and fit again."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from asecalc.arrays import Array
from asecalc.learn.calibration import calibrate_variance
from asecalc.learn.linear import Posterior
from asecalc.models.correction import Correction, FittedTerm, Term
from asecalc.models.count_term import CountTerm
from asecalc.models.network_term import NetworkTerm
from asecalc.models.potential import Potential
from asecalc.structure import Structure
from asecalc.workflows.fit import Observation, robust_fit, rough_constants

from .datasets import Datasets
from .joint_fit import MINIMA_ONLY, JointFit, Recipe
from .network import LEVELS, Trained
from .records import ELEMENTS, Record
from .stages import (
    FINAL,
    FIRST,
    VALIDATION,
    census,
    energy_evidence,
    energy_summary,
    within,
)

RECIPES = {
    "b3lyp": Recipe("b3lyp", roughness=1.0, small_gap=4.0),
    "hf": Recipe("hf", roughness=1.5, small_gap=10.0),
    "xtb": Recipe("xtb", roughness=2.0, small_gap=2.1),
}
TARGETS = {
    "g4": ["elements", "g4 surface", "g4 elements", "fragments"],
    "wb97m": ["elements", "surface"],
    "ccsdt": ["ccsdt elements", "ccsdt surface"],
    "g4-geometry": ["elements", "geometry surface"],
}


def train_potential(recipe: Recipe, data: Datasets, trained: Trained) -> Potential:
    baseline = recipe.baseline
    familiar = within(
        FIRST, data.thermal_frames + data.aimnet2 + data.other_levels[::2] + data.ppe + data.halogens
    )
    # The reference molecules are rare among the frames, but very well known.
    familiar += [record for record in familiar if record.is_reference] * 20
    network = NetworkTerm.around(trained.network, [record.structure for record in familiar])

    ccsdt = [record for record in data.ani1ccx[:: 8 if baseline == "xtb" else 1] if record.has(baseline)]

    def fitted(splits: Sequence[str]) -> tuple[dict[str, FittedTerm], dict[str, int]]:
        fit = JointFit(recipe, data, splits, network, trained.heads)
        anywhere = _merged(fit.solve(without=MINIMA_ONLY), trained.heads)
        anywhere |= _coupled_cluster(recipe, within(splits, ccsdt), network, trained.heads)
        return anywhere, census(fit.frames + fit.minima)

    frames = within(VALIDATION, data.thermal_frames + data.aimnet2, "wb97m", baseline)
    # Those with a small gap get a term of their own.
    frames = [r for r in frames if r.gaps.get(baseline, np.inf) > recipe.small_gap]
    minima = [record for record in within(VALIDATION, data.ppe, baseline) if record.in_thermo_scope]
    terms, _ = fitted(FIRST)
    surface = energy_evidence(_sum(terms, TARGETS["wb97m"]), _truths(frames, "wb97m", baseline))
    g4 = energy_evidence(_sum(terms, TARGETS["g4"]), _truths(minima, "g4", baseline))
    distorted = energy_evidence(
        _sum(terms, TARGETS["ccsdt"]), _truths(within(VALIDATION, ccsdt), "ccsdt", baseline)
    )
    gradients = [(r.structure, r.gradients["wb97m"] - r.gradients[baseline]) for r in frames]
    forces = _force_evidence(_sum(terms, TARGETS["wb97m"]), gradients)
    validation = {
        "wb97m": energy_summary(surface[1]),
        "g4": energy_summary(g4[1]),
        "ccsdt": energy_summary(distorted[1]),
        "forces": _force_summary(forces[1]),
    }

    both = np.vstack([surface[0], g4[0]]), np.r_[surface[1], g4[1]]
    evidence = {"g4": both, "wb97m": surface, "ccsdt": distorted, "g4-geometry": surface}

    terms, training = fitted(FINAL)
    return Potential(
        baseline,
        list(ELEMENTS),
        [-1, 0, 1],
        {name: terms[name] for names in TARGETS.values() for name in names},
        TARGETS,
        recipe.small_gap,
        {target: calibrate_variance(*found) for target, found in evidence.items()},
        calibrate_variance(*forces),
        narrow_targets={"ccsdt": [1, 6, 7, 8]},
        card={"training": training, "validation": validation},
    )


def _coupled_cluster(
    recipe: Recipe, records: Sequence[Record], network: NetworkTerm, heads: Mapping[str, Array]
) -> dict[str, FittedTerm]:
    """A fit of its own: G4 differs from CCSD(T)/CBS by 0.4 kcal/mol for each C–C bond that is separated."""
    elements = CountTerm.covering("composition", [record.structure for record in records])
    terms: dict[str, Term] = {"ccsdt elements": elements, "ccsdt surface": network}
    truths = _truths(records, "ccsdt", recipe.baseline)
    means = {
        "ccsdt elements": rough_constants(elements, truths),
        "ccsdt surface": np.sum([heads[name] for name in (recipe.baseline, *LEVELS["ccsdt"])], axis=0),
    }
    priors = {"ccsdt elements": 10.0, "ccsdt surface": 2e-4 * recipe.roughness}
    observations = [Observation(s, tuple(terms), truth, 0.015 * recipe.roughness) for s, truth in truths]
    return robust_fit(terms, observations, priors, means).solve(priors)


def _merged(fitted: dict[str, FittedTerm], heads: Mapping[str, Array]) -> dict[str, FittedTerm]:
    """With the network's weights added up for each target, so that a target runs the network once."""
    surface = fitted["surface"]
    parts = [fitted[name].weights for name in ("surface", "smooth")]
    g4 = Posterior(np.sum([p.mean for p in parts], axis=0), np.sum([p.deviations for p in parts], axis=0))
    geometry = replace(surface.weights, mean=surface.weights.mean + heads["b3lyp_2df"])
    return fitted | {
        "g4 surface": replace(surface, weights=g4),
        "geometry surface": replace(surface, weights=geometry),
    }


def _sum(fitted: Mapping[str, FittedTerm], names: Sequence[str]) -> Correction:
    return Correction([fitted[name] for name in names])


def _truths(records: Sequence[Record], level: str, baseline: str) -> list[tuple[Structure, float]]:
    return [(record.structure, record.energies[level] - record.energies[baseline]) for record in records]


def _force_evidence(correction: Correction, truths: Sequence[tuple[Structure, Array]]) -> tuple[Array, Array]:
    components = [correction.force_signs(structure) for structure, _ in truths]
    errors = [correction.energy_and_gradient(structure)[1] - truth for structure, truth in truths]
    return np.concatenate(components).reshape(-1, components[0].shape[-1]), np.concatenate(errors).ravel()


def _force_summary(errors: Array) -> dict[str, float]:
    return {"n_components": len(errors), "mae_mev_per_angstrom": round(1000 * np.abs(errors).mean(), 1)}
