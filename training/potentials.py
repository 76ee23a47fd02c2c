"""The recipes for each baseline's potential, and for the cheap surface whose minima are G4's geometries."""

from collections.abc import Mapping, Sequence

import numpy as np

from asecalc.arrays import Array
from asecalc.learn.calibration import calibrate_variance
from asecalc.models.correction import Correction, FittedTerm
from asecalc.models.equilibrium import EquilibriumModel
from asecalc.models.potential import Potential
from asecalc.structure import Structure

from .datasets import ELEMENTS, Datasets, Record
from .joint_fit import G4, G4_AT_MINIMA, G4_GEOMETRY, MINIMA_ONLY, SURFACE, JointFit, Recipe
from .stages import FINAL, FIRST, VALIDATION, census, energy_evidence, energy_summary, within

RECIPES = {
    "b3lyp": Recipe("b3lyp", roughness=1.0, small_gap=4.0),
    "hf": Recipe("hf", roughness=1.5, small_gap=10.0),
    "xtb": Recipe("xtb", roughness=2.7, small_gap=2.1),
}
GEOMETRY = Recipe("xtb", roughness=2.7, small_gap=2.1, fits_geometry=True)


def train_geometry(data: Datasets) -> Potential:
    """GFN2-xTB corrected so that its minima are those of B3LYP/6-31G(2df,p), at which G4 is defined."""
    minima = [record for record in within(VALIDATION, data.ppe, "xtb") if record.in_thermo_scope]
    first = JointFit(GEOMETRY, data, FIRST).solve()
    energy = energy_evidence(_sum(first, G4), _truths(minima, "g4", "xtb"))
    forces = _force_evidence(_sum(first, G4_GEOMETRY), [(r.structure, -r.gradients["xtb"]) for r in minima])
    final = JointFit(GEOMETRY, data, FINAL)
    fitted = final.solve()
    return Potential(
        "xtb",
        list(ELEMENTS),
        [0],
        {name: fitted[name] for name in G4_GEOMETRY},
        {"g4-geometry": list(G4_GEOMETRY)},
        GEOMETRY.small_gap,
        calibrate_variance(*energy),
        calibrate_variance(*forces),
        card={
            "training": census(final.frames + final.minima),
            "validation": {"forces": _force_summary(forces[1])},
        },
    )


def train_potential(recipe: Recipe, data: Datasets, geometry: Potential) -> Potential:
    baseline = recipe.baseline
    frames = within(VALIDATION, data.thermal_frames + data.aimnet2, "wb97m", baseline)
    minima = [record for record in within(VALIDATION, data.ppe, baseline) if record.in_thermo_scope]
    first = JointFit(recipe, data, FIRST)
    anywhere = first.solve(without=MINIMA_ONLY)
    surface = energy_evidence(_sum(anywhere, SURFACE), _truths(frames, "wb97m", baseline))
    g4 = energy_evidence(_sum(anywhere, G4), _truths(minima, "g4", baseline))
    at_minima = energy_evidence(_sum(first.solve(), G4_AT_MINIMA), _truths(minima, "g4", baseline))
    forces = _force_evidence(
        _sum(anywhere, SURFACE), [(r.structure, r.gradients["wb97m"] - r.gradients[baseline]) for r in frames]
    )
    del first

    final = JointFit(recipe, data, FINAL)
    fitted, training = final.solve(without=MINIMA_ONLY), census(final.frames + final.minima)
    validation = {
        "wb97m": energy_summary(surface[1]),
        "g4": energy_summary(g4[1]),
        "forces": _force_summary(forces[1]),
    }
    return Potential(
        baseline,
        list(ELEMENTS),
        [-1, 0, 1],
        # How B3LYP's bond lengths differ from ωB97M's does not depend on the baseline.
        {name: fitted[name] for name in G4} | {"bond lengths": geometry.terms["bond lengths"]},
        {"g4": list(G4), "wb97m": list(SURFACE), "g4-geometry": list(G4_GEOMETRY)},
        recipe.small_gap,
        calibrate_variance(np.vstack([surface[0], g4[0]]), np.r_[surface[1], g4[1]]),
        calibrate_variance(*forces),
        EquilibriumModel(
            _sum(final.solve(), G4_AT_MINIMA),
            calibrate_variance(*at_minima),
            {"training": training, "validation": energy_summary(at_minima[1])},
        ),
        {"training": training, "validation": validation},
    )


def _sum(fitted: Mapping[str, FittedTerm], names: Sequence[str]) -> Correction:
    return Correction([fitted[name] for name in names])


def _truths(records: Sequence[Record], level: str, baseline: str) -> list[tuple[Structure, float]]:
    return [(record.structure, record.energies[level] - record.energies[baseline]) for record in records]


def _force_evidence(correction: Correction, truths: Sequence[tuple[Structure, Array]]) -> tuple[Array, Array]:
    components = [correction.variance_components(structure)[1] for structure, _ in truths]
    errors = [correction.energy_and_gradient(structure)[1] - truth for structure, truth in truths]
    return np.concatenate(components).reshape(-1, components[0].shape[-1]), np.concatenate(errors).ravel()


def _force_summary(errors: Array) -> dict[str, float]:
    return {"n_components": len(errors), "mae_mev_per_angstrom": round(1000 * np.abs(errors).mean(), 1)}
