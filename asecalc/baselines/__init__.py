"""The cheap calculations that the learned terms correct. An engine is imported when first used."""

from ..errors import InputError
from .levels import B3LYP, HF
from .protocol import Baseline, Solution

__all__ = ["BASELINES", "LEVEL_NAMES", "Baseline", "Solution", "create_baseline", "require_known"]

_SCF_LEVELS = {"b3lyp": B3LYP, "hf": HF}
LEVEL_NAMES = {"b3lyp": "b3lyp/def2-svp", "hf": "hf/def2-svp", "xtb": "xtb"}
BASELINES = tuple(LEVEL_NAMES)


def require_known(name: str) -> None:
    if name not in BASELINES:
        raise InputError(f"unknown baseline {name!r}; choose from {', '.join(BASELINES)}")


def create_baseline(name: str) -> Baseline:
    require_known(name)
    if name == "xtb":
        from .xtb import XtbBaseline

        return XtbBaseline()
    from .scf import ScfBaseline

    return ScfBaseline(_SCF_LEVELS[name])
