"""The potential of an internal rotation, from a relaxed scan on a cheap surface."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from ase.calculators.calculator import Calculator
from scipy.interpolate import CubicHermiteSpline
from scipy.optimize import BFGS

from ..arrays import Array
from ..descriptors.atom_classes import bonded_to
from ..errors import CalculatorError
from ..structure import Structure
from ..thermo.torsions import Axis
from .model_hessian import model_hessian

_POINTS_IN_A_TURN = 9  # with their slopes, they resolve three wells
_GRID = 72
_SETTLED = 0.006  # eV: a smaller drop is taken from the quadratic model, not from another step
_MAX_STEPS = 8
_MAX_STEP = 0.3  # Å
_WALL = 1.0  # eV, for a point where the groups collide


class _Point(NamedTuple):
    structure: Structure
    energy: float  # eV
    torque: float  # eV/rad


def rotor_potentials(minimum: Structure, rotors: dict[Axis, int], calculator: Calculator) -> list[Array]:
    """For each axis with its periodicity: eV above the minimum, evenly spaced over one period."""
    if not rotors:
        return []
    start = settled(minimum, np.array([axis.slopes(minimum.positions) for axis in rotors]), calculator)
    return [_scan(start, axis, periodicity, calculator) for axis, periodicity in rotors.items()]


def _scan(start: _Point, axis: Axis, periodicity: int, calculator: Calculator) -> Array:
    """Half of the way in each direction, so that nothing drifts into another conformer on the way."""
    each_way = max(1, round(_POINTS_IN_A_TURN / periodicity) // 2)
    n_points, period = 2 * each_way + 1, 2 * np.pi / periodicity
    values = np.tile([_WALL, 0.0], (n_points, 1))
    values[0] = 0.0
    for direction in (1, -1):
        structure = start.structure
        for index in range(1, each_way + 1):
            structure = structure.moved_to(axis.turned(structure.positions, direction * period / n_points))
            with suppress(CalculatorError):
                point = settled(structure, axis.slopes(structure.positions)[None], calculator)
                intact = bonded_to(point.structure) == bonded_to(start.structure)
                if intact and point.energy - start.energy < _WALL:
                    structure, values[direction * index] = (
                        point.structure,
                        (point.energy - start.energy, point.torque),
                    )
    energies, torques = np.vstack([values, values[:1]]).T
    spline = CubicHermiteSpline(np.linspace(0, period, n_points + 1), energies, torques)
    # Beside a steep wall the spline can dive into a well that is not there.
    return np.maximum(spline(np.linspace(0, period, _GRID, endpoint=False)), energies.min() - 0.02)


def settled(structure: Structure, held: Array, calculator: Calculator) -> _Point:
    """Quasi-Newton steps that keep the coordinates whose gradients are `held`; the torque is on the first."""
    held, size = held.reshape(len(held), -1), structure.positions.size
    hessian = BFGS(init_scale=_symmetric(model_hessian(structure.numbers, structure.positions)))
    hessian.initialize(size, "hess")
    matrix, before = hessian.init_scale, None
    for _ in range(_MAX_STEPS):
        atoms = structure.to_atoms()
        gradient, energy = -calculator.get_forces(atoms).ravel(), calculator.get_potential_energy(atoms)
        if before and (gradient != before[1]).any():
            hessian.update(before[0], gradient - before[1])
            matrix = hessian.get_matrix()
        bordered = np.block([[matrix, held.T], [held, np.zeros((len(held),) * 2)]])
        solution = np.linalg.solve(bordered, np.r_[-gradient, np.zeros(len(held))])
        step, drop = solution[:size], -0.5 * gradient @ solution[:size]
        step = step * min(1.0, _MAX_STEP / max(np.abs(step).max(), 1e-12))
        structure, before = structure.moved_to(structure.positions + step.reshape(-1, 3)), (step, gradient)
        if drop < _SETTLED:
            break
    return _Point(structure, energy - min(drop, _SETTLED), -solution[size])


def _symmetric(matrix: Array) -> Array:
    return (matrix + matrix.T) / 2
