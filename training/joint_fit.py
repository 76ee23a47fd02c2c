"""One multi-task fit of everything that is known about a baseline's error.

Each kind of label is a sum of terms. The terms that they share learn from all of them:

    ωB97M/def2-TZVPP   = baseline + surface
    ωB97M/def2-TZVP    = baseline + surface + a basis-set offset
    G4                 = baseline + surface + fragments + a term that holds at minima only
    G4(MP2)            = G4 + an offset
    zero gradient at a B3LYP/6-31G(2df,p) minimum = baseline + surface + a bond-length offset
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from asecalc.learn.linear import Posterior
from asecalc.models.correction import FittedTerm, Term
from asecalc.models.count_term import CountTerm
from asecalc.workflows.fit import Observation
from asecalc.workflows.kernel_basis import KernelSettings, kernel_term

from .datasets import Datasets, Record
from .features import BOND_PAIRS, DESCRIPTOR, PAIRS
from .stages import robust_fit, within

SURFACE = ("elements", "pairs", "environments")
G4 = (*SURFACE, "g4 elements", "fragments")
MINIMA_ONLY = ("minimum cbh", "minimum environments")
G4_AT_MINIMA = G4 + MINIMA_ONLY
G4_GEOMETRY = (*SURFACE, "bond lengths")

SURFACE_KERNEL = KernelSettings(4500, 96, length_scale=6.0)
MINIMUM_KERNEL = KernelSettings(2000, 32, length_scale=2.5)


@dataclass(frozen=True)
class Recipe:
    baseline: str
    roughness: float  # how hard the baseline's error is to learn, against B3LYP's; scales noise and priors
    small_gap: float  # eV; about one labelled minimum in a hundred has a smaller gap
    fits_geometry: bool = False

    @property
    def priors(self) -> dict[str, float]:
        """Sizes of the terms before any data, in eV."""
        of_baseline = {"pairs": 0.05, "environments": 0.2, "fragments": 0.008, "minimum environments": 0.03}
        constants = {"elements": 10.0, "g4 elements": 10.0, "tzvp elements": 10.0, "g4mp2 elements": 100.0}
        offsets = {"minimum cbh": 0.004, "tzvp pairs": 0.02, "g4mp2 bonds": 0.005, "bond lengths": 0.03}
        return {name: size * self.roughness for name, size in of_baseline.items()} | constants | offsets


class JointFit:
    """The fit of one recipe to the molecules of the given splits."""

    def __init__(self, recipe: Recipe, data: Datasets, splits: Sequence[str]) -> None:
        self.recipe, baseline = recipe, recipe.baseline
        self.frames = within(splits, data.thermal_frames + data.aimnet2, "wb97m", baseline)
        self.minima = within(splits, data.ppe + data.qm9 + data.halogens, baseline)
        self.terms = self._terms()
        # Total energies are a million times their errors, so they come off before the normal equations.
        composition = np.array([self.terms["elements"].features(record.structure) for record in self.frames])
        totals = [record.energies["wb97m"] - record.energies[baseline] for record in self.frames]
        self._element_energies = np.linalg.lstsq(composition, totals)[0]
        observations = self._frame_observations() + self._minimum_observations()
        self.fit = robust_fit(self.terms, observations, recipe.priors)

    def solve(self, without: Sequence[str] = ()) -> dict[str, FittedTerm]:
        fitted = self.fit.solve(
            {name: size for name, size in self.recipe.priors.items() if name not in without}
        )
        weights = fitted["elements"].weights
        whole = Posterior(weights.mean + self._element_energies, weights.deviations)
        return fitted | {"elements": replace(fitted["elements"], weights=whole)}

    def _terms(self) -> Mapping[str, Term]:
        frames, minima = ([record.structure for record in records] for records in (self.frames, self.minima))
        elements, fragments = (
            CountTerm.covering("composition", frames),
            CountTerm.covering("bond types", minima),
        )
        terms: dict[str, Term] = {
            "pairs": PAIRS,
            "environments": kernel_term(DESCRIPTOR, frames + minima[::2], SURFACE_KERNEL),
            "fragments": fragments,
            "tzvp pairs": BOND_PAIRS,
            "g4mp2 bonds": CountTerm("bond types", [name for name in fragments.names if "(" not in name]),
        }
        terms |= dict.fromkeys(("elements", "g4 elements", "tzvp elements", "g4mp2 elements"), elements)
        if self.recipe.fits_geometry:
            return terms | {"bond lengths": BOND_PAIRS}
        return terms | {
            "minimum cbh": CountTerm.covering("cbh", minima),
            "minimum environments": kernel_term(DESCRIPTOR, minima, MINIMUM_KERNEL),
        }

    def _energy(self, record: Record, level: str, terms: Sequence[str], noise: float) -> Observation:
        """`noise` is for 15 atoms and the B3LYP baseline."""
        elements = self.terms["elements"].features(record.structure) @ self._element_energies
        return Observation(
            record.structure,
            tuple(name for name in terms if name in self.terms),
            record.energies[level] - record.energies[self.recipe.baseline] - elements,
            noise * self.recipe.roughness * np.sqrt(len(record.structure) / 15),
        )

    def _frame_observations(self) -> list[Observation]:
        observations = []
        for record in self.frames:
            exotic = 2.0 if record.id.startswith("aimnet2") else 1.0
            observations.append(
                replace(
                    self._energy(record, "wb97m", SURFACE, 0.006 * exotic),
                    gradient=record.gradients["wb97m"] - record.gradients[self.recipe.baseline],
                    gradient_noise=0.015 * exotic * self.recipe.roughness,
                    trusted=record.is_reference,
                )
            )
        return observations

    def _minimum_observations(self) -> list[Observation]:
        observations = []
        for index, record in enumerate(self.minima):
            source = record.id.split("-")[0]
            if record.is_reference and source in ("ppe", "small"):
                observations.append(replace(self._energy(record, "g4", G4_AT_MINIMA, 0.002), trusted=True))
            elif record.has("g4"):
                # The halogens' values include hindered rotors, and their zero-point energy is an estimate.
                observations.append(
                    self._energy(record, "g4", G4_AT_MINIMA, 0.012 if source == "rmg" else 0.005)
                )
            if record.has("g4mp2"):
                terms = (*G4_AT_MINIMA, "g4mp2 elements", "g4mp2 bonds")
                observations.append(self._energy(record, "g4mp2", terms, 0.007))
            if record.has("wb97m/tzvp"):
                observations.append(
                    self._energy(record, "wb97m/tzvp", (*SURFACE, "tzvp elements", "tzvp pairs"), 0.006)
                )
            if self.recipe.fits_geometry and (source == "ppe" or index % 3 == 0):
                gradient = -record.gradients[self.recipe.baseline]
                observations.append(
                    Observation(record.structure, G4_GEOMETRY, gradient=gradient, gradient_noise=0.04)
                )
        return observations
