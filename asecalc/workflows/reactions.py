"""The enthalpy and Gibbs energy of a reaction, with an uncertainty in which shared errors cancel."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ase import Atoms
from rdkit import Chem

from ..errors import CalculatorError, InputError
from ..models.estimate import Estimate
from ..thermo.equations import parse_equation, require_balanced
from ..thermo.references import tabulated
from ..thermo.scope import checked_atoms, checked_smiles
from ..thermo.species import ROOM_TEMPERATURE, Conditions, Species
from ..units import CALMOLK, KCALMOL
from .formation import formation_enthalpy
from .inputs import read_molecules
from .minima import Report
from .thermochemistry import thermochemistry


@dataclass(frozen=True)
class Participant:
    input: str
    smiles: str
    coefficient: float  # negative for a reactant
    dhf298_kcalmol: float  # of the gas, with all its conformers
    uncertainty_kcalmol: float
    source: str  # the baseline, or "tabulated"


@dataclass(frozen=True)
class ReactionEnergy:
    """Uncertainties are one standard deviation. The baseline `none` gives no entropy or Gibbs energy."""

    dh_kcalmol: float
    uncertainty_kcalmol: float
    dg_kcalmol: float | None
    dg_uncertainty_kcalmol: float | None
    ds_calmolk: float | None
    species: list[Participant]


def reaction_energy(
    equation: str,
    baseline: str = "b3lyp",
    report: Report = lambda stage: None,
    *,
    target: str = "g4",
    low_modes: str = "rotors",
    conditions: Conditions | None = None,
) -> ReactionEnergy:
    """Species are SMILES, structure files, or formulas of the tabulated gases, such as O2 and H2O.

    >>> round(reaction_energy("H2 + 1/2 O2 -> H2O").dh_kcalmol, 1)
    -57.8
    """
    conditions = conditions or Conditions()
    if baseline == "none" and conditions.temperature_k != ROOM_TEMPERATURE:
        raise InputError("the baseline none gives enthalpies at 298.15 K only; use xtb")
    coefficients = parse_equation(equation)
    molecules = {name: _identified(name) for name in coefficients}
    require_balanced(coefficients, {name: _composition(molecule) for name, molecule in molecules.items()})

    enthalpy, gibbs, species = Estimate(), Estimate(), []
    for name, molecule in molecules.items():
        n, source = float(coefficients[name]), "tabulated" if isinstance(molecule, Species) else baseline
        with _blaming(name):
            if not isinstance(molecule, Species) and baseline == "none":
                found = formation_enthalpy(molecule, baseline, target=target)
                smiles, formed = found.smiles, found.estimate
                enthalpy += n * formed
            else:
                if not isinstance(molecule, Species):
                    molecule = thermochemistry(molecule, baseline, report, target=target, low_modes=low_modes)
                smiles, formed, (h, g) = molecule.smiles, molecule.enthalpy, molecule.estimates(conditions)
                enthalpy, gibbs = enthalpy + n * h, gibbs + n * g
        species.append(Participant(name, smiles, n, formed.value / KCALMOL, formed.std / KCALMOL, source))
    dh = enthalpy.value / KCALMOL, enthalpy.std / KCALMOL
    if baseline == "none":
        return ReactionEnergy(*dh, None, None, None, species)
    entropy = (enthalpy.value - gibbs.value) / conditions.temperature_k
    return ReactionEnergy(*dh, gibbs.value / KCALMOL, gibbs.std / KCALMOL, entropy / CALMOLK, species)


def _identified(name: str) -> Species | Atoms | str:
    """Everything that can be refused at once is, before hours go into the other species."""
    if known := tabulated(name):
        return known
    with _blaming(name):
        first, *others = read_molecules(name)
        if others:
            raise InputError("the file has several molecules; give a file with one")
        if isinstance(molecule := first.molecule, InputError):
            raise molecule
        checked_smiles(molecule) if isinstance(molecule, str) else checked_atoms(molecule)
    return molecule


def _composition(molecule: Species | Atoms | str) -> dict[str, int]:
    if isinstance(molecule, str):
        return Counter(atom.GetSymbol() for atom in Chem.AddHs(checked_smiles(molecule)).GetAtoms())
    return molecule.composition if isinstance(molecule, Species) else Counter(molecule.symbols)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except CalculatorError as error:
        raise type(error)(f"{name}: {error}") from error
