"""From a run's own energy, at a calibrated level, to an enthalpy of formation."""

from collections.abc import Sequence
from math import hypot, isfinite

from ..baselines import create_baseline
from ..baselines.empirical import empirical_terms, named_dispersion
from ..baselines.levels import level_named
from ..models.calibrated_level import CalibratedLevel, over_atoms
from ..models.estimate import Estimate
from ..models.ladder import Ladder
from ..models.potential import Potential
from ..models.storage import shipped_model
from ..outputs.run import Run
from ..outputs.spelling import parse_level
from ..structure import Structure
from ..thermo.elements import elements_enthalpy
from ..units import HARTREE, KCALMOL
from .formation import Formation, formation_at
from .strain import pulled, soft_strain, strain_of

# For each atom. Hartree–Fock's own minima are about 0.1 above G4's, and a force field's about 0.05.
_FAR, _FAR_IF_OPTIMISED = 0.09 * KCALMOL, 0.4 * KCALMOL
_TWISTED = 0.02 * KCALMOL
_STRAIN_ERROR = 0.3  # relative
# For each heavy atom: other programs' grids, and their approximations to the integrals.
_NUMERICAL = {"exact": 0.01 * KCALMOL, "fitted": 0.005 * KCALMOL, "coulomb fitted": 0.04 * KCALMOL}
_SUSPECT_STDS, _SUSPECT = 5.0, 2.5 * KCALMOL


class Unusable(Exception):
    """The run's energy cannot be corrected, though its geometry can still be used."""


class WrongEnergy(Unusable):
    """The energy is not what the level gives for this molecule."""


def from_own_energy(
    run: Run, structure: Structure, levels: Sequence[CalibratedLevel], target: str
) -> tuple[Formation, float]:
    """The corrected enthalpy, and the uncorrected one in kcal/mol."""
    bare, level = bare_energy(run, structure), _level_for(run, structure, levels)
    bare -= over_atoms(level.integrals.get(run.integrals, {}), structure.numbers)
    minimum, change = _way_to_minimum(run, structure, level.pulls)
    # The level's slopes include those of these terms; a run's own minimum knows nothing of them.
    full = bare + empirical_terms(level_named(level.empirical), minimum if run.optimised else structure)[0]

    ladder, cheap = shipped_model("ladder", Ladder), create_baseline("xtb").solve(minimum)
    ours = full + change.value + sum(part.correction.energy(minimum) for part in level.parts)
    expected = Estimate(cheap.energy) + ladder.to_g4["xtb"].predict(minimum)
    open_shell = shipped_model("xtb", Potential).open_shell_std(cheap.gap)
    if abs(miss := ours - expected.value) > _SUSPECT + _SUSPECT_STDS * hypot(expected.std, change.std):
        raise WrongEnergy(f"the energy is {miss / KCALMOL:+.1f} kcal/mol from what {level.name} should give")

    energy = Estimate.independent(full, open_shell) + change
    formation = formation_at(minimum, energy, level.parts, level.name, target)
    kind, raw = ("with", full) if run.theory.dispersion or run.empirical_hartree else ("without", bare)
    raw += over_atoms(level.atom_energies[kind], minimum.numbers) + ladder.nuclear_motion.energy(minimum)
    return formation, (raw - elements_enthalpy(minimum.numbers)) / KCALMOL


def bare_energy(run: Run, structure: Structure) -> float:
    """In eV, without the run's dispersion and counterpoise terms."""
    if run.solvent:
        raise Unusable(f"the energy includes a solvent model, {run.solvent}")
    if run.modified:
        raise Unusable(f"the level is not plain {run.theory}: {run.modified}")
    if run.energy_hartree is None:
        raise Unusable("the file states no energy")
    if not isfinite(run.energy_hartree):
        raise WrongEnergy("the energy is not a finite number")
    return run.energy_hartree * HARTREE - _empirical_part(run, structure)


def _way_to_minimum(run: Run, structure: Structure, pulls: dict[str, float]) -> tuple[Structure, Estimate]:
    """G4's minimum, and how much higher the level's energy is there."""
    minimum, strain = strain_of(structure)
    if strain > (_FAR_IF_OPTIMISED if run.optimised else _FAR) * (len(structure) + 2):
        raise Unusable("the geometry is far from a minimum")
    # With real frequencies and no force left, a run has shown itself to be at one.
    soft = 0.0 if run.optimised and run.frequencies_cm1 is not None else soft_strain(structure)
    if soft > _TWISTED * (len(structure) + 2):
        raise Unusable("a torsion or an inversion is not at a minimum")
    # From its own minimum a level can only rise. From elsewhere it loses the strain, and follows its slopes.
    change = strain if run.optimised else pulled(pulls, structure, minimum) - strain
    numerical = _NUMERICAL[run.integrals] * int((structure.numbers > 1).sum())
    return minimum, Estimate.independent(
        change, hypot(_STRAIN_ERROR * max(strain, abs(change)), soft / 2, numerical)
    )


def _level_for(run: Run, structure: Structure, levels: Sequence[CalibratedLevel]) -> CalibratedLevel:
    """Cartesian and spherical d functions go by one name, and the size of the basis tells them apart."""
    named = [level for level in levels if parse_level(level.name).bare == run.theory.bare]
    if not named:
        raise Unusable(f"{run.theory} is not a calibrated level")
    symbols = set(structure.to_atoms().symbols)
    if not (covering := [level for level in named if symbols <= level.functions.keys()]):
        missing = " ".join(sorted(symbols - named[0].functions.keys()))
        raise Unusable(f"{named[0].name} is not calibrated for {missing}")
    for level in covering:
        if run.n_basis is None and parse_level(level.name).is_cartesian == run.theory.is_cartesian:
            return level
        if run.n_basis == over_atoms(level.functions, structure.numbers):
            return level
    raise Unusable(f"the basis is not the one that {covering[0].name} was calibrated with")


def _empirical_part(run: Run, structure: Structure) -> float:
    """What the run states, or else what its name implies."""
    if run.empirical_hartree is not None:
        return run.empirical_hartree * HARTREE
    if (
        energy := named_dispersion(run.theory.bare.partition("/")[0], run.theory.dispersion, structure)
    ) is None:
        raise Unusable(f"the size of the {run.theory.dispersion} term is not stated")
    return energy
