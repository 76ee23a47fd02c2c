"""The first rung of the ladder on its own: from a B3LYP minimum to G4(MP2)."""

from ase import Atoms

from ..baselines import create_baseline
from ..baselines.empirical import empirical_terms
from ..baselines.levels import G4_GEOMETRY_LEVEL, level_named
from ..errors import InputError
from ..models.estimate import Estimate
from ..models.ladder import Ladder
from ..models.storage import shipped_model
from ..structure import Structure, require_elements

ELEMENTS = (1, 6, 7, 8, 9)


def g4mp2_energy(minimum: Atoms, b3lyp_energy_ev: float | None = None) -> Estimate:
    """G4(MP2)'s electronic energy, as `value` and `std` in eV, at a minimum of B3LYP/6-31G(2df,p).

    It starts from Gaussian's energy at that level, without dispersion, or else from GFN2-xTB's.
    """
    structure = Structure.from_atoms(minimum)
    require_elements(structure.numbers.tolist(), ELEMENTS)
    if structure.charge:
        raise InputError(f"the charge is {structure.charge:+d}; this model is for neutral molecules only")
    if b3lyp_energy_ev is None:
        level, energy = "xtb", create_baseline("xtb").solve(structure).energy
    else:
        level = G4_GEOMETRY_LEVEL
        energy = b3lyp_energy_ev + empirical_terms(level_named(level), structure)[0]
    return Estimate(energy) + shipped_model("ladder", Ladder).to_g4mp2[level].predict(structure)
