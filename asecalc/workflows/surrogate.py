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

_REACH = 0.2  # Å
_PRIOR = 0.006  # eV, for each of the network's features
_ENERGY_NOISE, _FORCE_NOISE = 1e-4, 5e-4  # eV and eV/Å, from the SCF's grid


def cheap_twin(atoms: Atoms) -> DeltaCalculator | None:
    """The `xtb` tier with the settings of the atoms' calculator, if that runs an SCF and both cover them."""
    costly = atoms.calc
    if not isinstance(costly, DeltaCalculator) or costly.potential.baseline in ("xtb", "none"):
        return None
    structure, target = costly.structure_of(atoms), costly.parameters["target"]
    twin = DeltaCalculator("xtb", charge=structure.charge, multiplicity=structure.multiplicity)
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
    its group has turned; a Cartesian Hessian update would not. The forces are exact at the latest anchor.
    """

    implemented_properties: ClassVar[list[str]] = ["energy", "free_energy", "forces"]  # type: ignore[misc]

    def __init__(self, cheap: DeltaCalculator) -> None:
        super().__init__()
        self._cheap = cheap
        terms = (fitted.term for fitted in cheap.potential.terms.values())
        self._fit = Fit({"network": next(term for term in terms if isinstance(term, NetworkTerm))})
        self._learned: Correction | None = None
        self._anchor: Observation | None = None
        self._leftover: Array | float = 0.0

    def learn(self, atoms: Atoms, anchor: bool = True) -> None:
        """From the energy and forces of the atoms' own calculator."""
        structure = self._cheap.structure_of(atoms)
        gradient = self._cheap.get_forces(atoms) - atoms.get_forces(apply_constraint=False)
        energy = atoms.get_potential_energy(apply_constraint=False) - self._cheap.get_potential_energy(atoms)
        lesson = Observation(structure, ("network",), energy, gradient=gradient, gradient_noise=_FORCE_NOISE)
        self._fit.add([lesson])
        if known := self._anchor:
            rise = Observation(
                structure, lesson.terms, energy - known.energy, _ENERGY_NOISE, reference=known.structure
            )
            self._fit.add([rise])
        self._anchor = lesson if anchor or not known else known
        self._learned = Correction(list(self._fit.solve({"network": _PRIOR}).values()))
        assert self._anchor.gradient is not None
        self._leftover = self._anchor.gradient - self._learned.energy_and_gradient(self._anchor.structure)[1]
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
        if self._learned and self._anchor:
            structure = self._cheap.structure_of(self.atoms)
            extra, gradient = self._learned.energy_and_gradient(structure)
            # What the fit left over fades with distance, or it would drag the whole molecule round.
            step = structure.positions - self._anchor.structure.positions
            work, kept = np.sum(self._leftover * step), np.exp(-np.sum(step**2) / (2 * _REACH**2))
            energy += extra + float(kept * work)
            forces = forces - gradient - kept * (self._leftover - work * step / _REACH**2)
        self.results = {"energy": energy, "free_energy": energy, "forces": forces}
