"""G4-quality energies, forces and enthalpies of formation at the price of cheap DFT."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .calculator import DeltaCalculator
    from .workflows.formation import Formation, formation_enthalpy
    from .workflows.relaxation import relax

__all__ = ["DeltaCalculator", "Formation", "formation_enthalpy", "relax"]

# Imported on first use, so that start-up pays only for what a job needs.
_MODULES = {
    "DeltaCalculator": ".calculator",
    "Formation": ".workflows.formation",
    "formation_enthalpy": ".workflows.formation",
    "relax": ".workflows.relaxation",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
