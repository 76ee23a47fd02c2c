"""The models of minima, which share one network: from any calibrated level to G4's enthalpy."""

from dataclasses import dataclass

from .correction import Correction
from .equilibrium import EquilibriumModel


@dataclass(frozen=True, eq=False)
class Ladder:
    """Each mapping is keyed by the level that it starts from, which includes its `empirical_terms`."""

    to_g4: dict[str, EquilibriumModel]  # to G4's electronic energy
    to_g4mp2: dict[str, EquilibriumModel]  # to G4(MP2)'s, for H C N O F
    nuclear_motion: Correction  # H(298.15 K) − E(electronic); the errors of `to_g4` include its own
    reference_fragments: dict[str, dict[str, float]]  # G4 minus the level, in eV, by SMILES
