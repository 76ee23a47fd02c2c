"""A model's errors on frames that it has not seen, and the error bars that they imply."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..learn.calibration import calibrate_variance
from ..models.correction import Correction
from ..models.potential import Potential
from .frames import Frame


def errors_of(correction: Correction, frames: Sequence[Frame]) -> list[Frame]:
    found = ((frame, *correction.energy_and_gradient(frame.structure)) for frame in frames)
    return [
        Frame(f.structure, e - f.energy, None if f.gradient is None else g - f.gradient) for f, e, g in found
    ]


def scores_of(errors: Sequence[Frame]) -> dict[str, float]:
    energies = [error.energy for error in errors if np.isfinite(error.energy)]
    forces = [x for error in errors if error.gradient is not None for x in error.gradient.ravel()]
    both = {"energy_mae_mev": energies, "force_mae_mev_per_angstrom": forces}
    return {
        name: round(1000 * float(np.abs(np.array(values)).mean()), 3)
        for name, values in both.items()
        if values
    }


def calibrated(potential: Potential, errors: Sequence[Frame]) -> Potential:
    """What has no labels keeps the posterior's own error bars."""
    correction = potential.correction()
    if energies := [error for error in errors if np.isfinite(error.energy)]:
        signs = np.array([correction.energy_signs(error.structure) for error in energies])
        weights = calibrate_variance(signs, np.array([error.energy for error in energies]))
        potential = replace(potential, energy_calibration={potential.default_target: weights})
    if forces := [(error.structure, error.gradient) for error in errors if error.gradient is not None]:
        signs = np.concatenate([correction.force_signs(structure) for structure, _ in forces])
        weights = calibrate_variance(
            signs.reshape(-1, signs.shape[-1]), np.vstack([g for _, g in forces]).ravel()
        )
        potential = replace(potential, force_calibration=weights)
    return potential
