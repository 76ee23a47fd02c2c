"""Geometry optimisation on whichever calculator the atoms carry."""

import numpy as np
from ase import Atoms
from ase.optimize import BFGS

from ..errors import CalculationFailed
from .model_hessian import model_hessian

# The Hessian is Cartesian, so it goes stale as groups rotate.
_STEPS_PER_HESSIAN = 25


def relax(atoms: Atoms, fmax: float = 0.01, steps: int = 1000) -> None:
    """Move the atoms, in place, until no force on them exceeds `fmax` (eV/Å). Constraints are honoured.

    This is ASE's BFGS, started from a model Hessian. It raises `CalculationFailed` if `steps` are not enough,
    and leaves the atoms where they got to.
    """
    for done in range(0, steps, _STEPS_PER_HESSIAN):
        optimiser = BFGS(atoms, logfile=None)
        optimiser.H0 = model_hessian(atoms.numbers, atoms.positions)
        if optimiser.run(fmax, min(_STEPS_PER_HESSIAN, steps - done)):
            return
    largest = np.linalg.norm(atoms.get_forces(), axis=1).max()
    raise CalculationFailed(
        f"the relaxation stopped after {steps} steps with a force of {largest:.3f} eV/Å left"
    )
