"""A cheap surface that imitates an SCF calculator, and learns from every gradient that it is shown."""

from typing import ClassVar

import numpy as np
from ase import Atoms
from ase.calculators.calculator import Calculator, all_changes

from ..arrays import Array
from ..calculator import DeltaCalculator
from ..errors import InputError
from ..models.correction import Correction
from ..models.network_term import NetworkTerm
from .fit import Fit, Observation

_PRIOR = 0.01  # eV, for each of the network's features
_NOISE = 3e-4  # eV/Å


def cheap_twin(atoms: Atoms) -> DeltaCalculator | None:
    """The `xtb` tier with the settings of the atoms' calculator, if that runs an SCF and both cover them."""
    costly = atoms.calc
    if not isinstance(costly, DeltaCalculator) or costly.potential.baseline == "xtb":
        return None
    structure, target = costly.structure_of(atoms), costly.parameters["target"]
    twin = DeltaCalculator("xtb", charge=structure.charge)
    if target in twin.potential.targets:
        twin.set(target=target)
    try:
        twin.structure_of(atoms)
    except InputError:
        return None
    return twin


class Surrogate(Calculator):
    """The cheap calculator, plus a Bayesian fit of the network's features to what it missed.

    Those features are unchanged by rotations, so what is learned about a bond or an angle still holds once
    its group has turned; a Cartesian Hessian update would not. The forces are exact at the latest lesson.
    """

    implemented_properties: ClassVar[list[str]] = ["energy", "free_energy", "forces"]  # type: ignore[misc]

    def __init__(self, cheap: DeltaCalculator) -> None:
        super().__init__()
        self._cheap = cheap
        terms = (fitted.term for fitted in cheap.potential.terms.values())
        self._fit = Fit({"network": next(term for term in terms if isinstance(term, NetworkTerm))})
        self._learned: Correction | None = None
        self._leftover: Array | float = 0.0

    def learn(self, atoms: Atoms) -> None:
        """From the forces of the atoms' own calculator."""
        structure = self._cheap.structure_of(atoms)
        missed = self._cheap.get_forces(atoms) - atoms.get_forces(apply_constraint=False)
        self._fit.add([Observation(structure, ("network",), gradient=missed, gradient_noise=_NOISE)])
        self._learned = Correction(list(self._fit.solve({"network": _PRIOR}).values()))
        self._leftover = missed - self._learned.energy_and_gradient(structure)[1]
        self.reset()

    def calculate(
        self,
        atoms: Atoms | None = None,
        properties: list[str] | None = None,
        system_changes: list[str] = all_changes,
    ) -> None:
        super().calculate(atoms)
        assert self.atoms is not None
        forces, energy = self._cheap.get_forces(self.atoms), self._cheap.get_potential_energy(self.atoms)
        if self._learned:
            structure = self._cheap.structure_of(self.atoms)
            extra, gradient = self._learned.energy_and_gradient(structure)
            energy += extra + float(np.sum(self._leftover * structure.positions))
            forces = forces - gradient - self._leftover
        self.results = {"energy": energy, "free_energy": energy, "forces": forces}
