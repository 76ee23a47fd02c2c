"""G4-quality energies, forces and enthalpies of formation at the price of cheap DFT."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .calculator import DeltaCalculator as DeltaCalculator
    from .workflows.dynamics import DynamicsSettings as DynamicsSettings
    from .workflows.dynamics import run_dynamics as run_dynamics
    from .workflows.formation import Formation as Formation
    from .workflows.formation import formation_enthalpy as formation_enthalpy
    from .workflows.hessians import frequencies as frequencies
    from .workflows.hessians import vibrations as vibrations
    from .workflows.integrator import MultipleTimeStep as MultipleTimeStep
    from .workflows.relaxation import relax as relax

# Imported on first use, so that start-up pays only for what a job needs.
_MODULES = {
    "DeltaCalculator": ".calculator",
    "DynamicsSettings": ".workflows.dynamics",
    "Formation": ".workflows.formation",
    "MultipleTimeStep": ".workflows.integrator",
    "formation_enthalpy": ".workflows.formation",
    "frequencies": ".workflows.hessians",
    "relax": ".workflows.relaxation",
    "run_dynamics": ".workflows.dynamics",
    "vibrations": ".workflows.hessians",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
