"""The cheap calculations that the learned terms correct. An engine is imported when first used."""

import numpy as np

from ..errors import InputError
from ..structure import Structure
from .levels import B3LYP, HF
from .protocol import Baseline, Solution

__all__ = ["BASELINES", "LEVEL_NAMES", "Baseline", "Solution", "create_baseline", "require_known"]

_SCF_LEVELS = {"b3lyp": B3LYP, "hf": HF}
LEVEL_NAMES = {"b3lyp": "b3lyp/def2-svp", "hf": "hf/def2-svp", "xtb": "xtb"}
BASELINES = tuple(LEVEL_NAMES)


def require_known(name: str) -> None:
    if name not in BASELINES:
        raise InputError(f"unknown baseline {name!r}; choose from {', '.join(BASELINES)}")


class _Nothing:
    """For a model that has learned the whole energy."""

    def solve(self, structure: Structure) -> Solution:
        return Solution(0.0, np.inf, lambda: np.zeros_like(structure.positions))


def create_baseline(name: str, gpu: bool = False) -> Baseline:
    if gpu and name not in _SCF_LEVELS:
        raise InputError(f"the {name} baseline does not run on a GPU")
    if name == "none":
        return _Nothing()
    require_known(name)
    if name == "xtb":
        from .xtb import XtbBaseline

        return XtbBaseline()
    from .scf import ScfBaseline

    return ScfBaseline(_SCF_LEVELS[name], gpu)
