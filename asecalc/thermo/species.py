"""A gas with an enthalpy of formation, and its state at any temperature and pressure."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from ase import units

from ..errors import InputError
from ..models.estimate import Estimate
from ..units import CALMOLK, KCALMOL
from .ideal_gas import IdealGas

ROOM_TEMPERATURE = 298.15
COLDEST, HOTTEST = 50.0, 6000.0  # K; rotations are classical, which fails in the cold
_GAS_CONSTANT: float = units._k * units._Nav


@dataclass(frozen=True)
class Conditions:
    """The temperature and the standard state: a pressure (1 bar unless given) or a concentration."""

    temperature_k: float = ROOM_TEMPERATURE
    pressure_bar: float | None = None
    concentration_molar: float | None = None

    def __post_init__(self) -> None:
        if not COLDEST <= self.temperature_k <= HOTTEST:
            raise InputError(
                f"the temperature must be {COLDEST:g} to {HOTTEST:g} K, not {self.temperature_k:g}"
            )
        given = [value for value in (self.pressure_bar, self.concentration_molar) if value is not None]
        if len(given) > 1 or not all(0 < value < float("inf") for value in given):
            raise InputError("give either a pressure or a concentration, and one that is positive")

    @property
    def pressure_pa(self) -> float:
        if self.concentration_molar:
            return 1e3 * self.concentration_molar * _GAS_CONSTANT * self.temperature_k
        return 1e5 * (self.pressure_bar or 1.0)


@dataclass(frozen=True)
class State:
    """H is ΔHf(298.15 K) + H(T) − H(298.15 K), and G is H − TS, as in NASA polynomials and Cantera."""

    h_kcalmol: float
    s_calmolk: float
    cp_calmolk: float
    g_kcalmol: float


@dataclass(frozen=True, eq=False)
class Species:
    smiles: str
    composition: dict[str, int] = field(repr=False)
    gas: IdealGas = field(repr=False)
    enthalpy: Estimate = field(repr=False)  # ΔHf of the gas at 298.15 K, with all its conformers
    entropy_std: float = field(repr=False)  # eV/K

    def at(
        self,
        temperature_k: float = ROOM_TEMPERATURE,
        pressure_bar: float | None = None,
        concentration_molar: float | None = None,
    ) -> State:
        """At 1 bar, unless a pressure or a concentration is given."""
        return self.under(Conditions(temperature_k, pressure_bar, concentration_molar))

    def under(self, conditions: Conditions) -> State:
        thermal, entropy, capacity = self.gas.thermal(conditions.temperature_k, conditions.pressure_pa)
        enthalpy = self.enthalpy.value + thermal - self.gas.thermal(ROOM_TEMPERATURE, 1e5)[0]
        gibbs = enthalpy - conditions.temperature_k * entropy
        return State(enthalpy / KCALMOL, entropy / CALMOLK, capacity / CALMOLK, gibbs / KCALMOL)

    def estimates(self, conditions: Conditions) -> tuple[Estimate, Estimate]:
        """H and G, in eV."""
        state, errors = self.under(conditions), self.enthalpy.errors
        entropy_error: dict[Hashable, float] = {self: conditions.temperature_k * self.entropy_std}
        return Estimate(state.h_kcalmol * KCALMOL, errors), Estimate(
            state.g_kcalmol * KCALMOL, {**errors, **entropy_error}
        )
