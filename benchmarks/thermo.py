"""ΔHf(298 K) of test molecules against G4 and experiment, through `formation_enthalpy`."""

import argparse
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations
from pathlib import Path

import numpy as np
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from asecalc import Formation, classical_cbh, formation_enthalpy
from asecalc.errors import CalculatorError, InputError
from asecalc.thermo.scope import smiles_of
from asecalc.units import KCALMOL
from training.datasets import DEFAULT_DATA
from training.ladder.data import LadderData
from training.records import Record
from training.stages import FINAL, within

from .scores import Score, report, summary

Results = dict[Record, Formation]
_LOWER_CONFORMER = 0.5  # kcal/mol


def records_of(data: LadderData, name: str) -> list[Record]:
    sets = {"ppe": "ppe", "halogens": "all_halogens", "tcit": "wider"}
    records = within(["test"], getattr(data, sets[name]))
    return [r for r in records if r.in_thermo_scope and (name != "tcit" or r.source == "tcit")]


def computed(records: list[Record], baseline: str, from_smiles: bool) -> Results:
    results, start = {}, time.perf_counter()
    for record in records:
        smiles = smiles_of(record.structure)
        try:
            results[record] = formation_enthalpy(
                smiles if from_smiles else record.structure.to_atoms(), baseline
            )
        except CalculatorError as error:
            print(f"refused {smiles}: {error}")
    print(
        f"{len(results)} of {len(records)} done, in {(time.perf_counter() - start) / len(records):.3f} s each"
    )
    return results


def score(result: Formation, truth: float, value: float | None = None, std: float | None = None) -> Score:
    value = result.dhf298_kcalmol if value is None else value
    return Score(result.smiles, truth / KCALMOL, value - truth / KCALMOL, std or result.uncertainty_kcalmol)


def against_experiment(results: Results) -> None:
    """The last rung depends on the graph alone, so `none` gives it without a second SCF."""
    ours, g4 = [], []
    for record, result in results.items():
        measured, computed = (
            formation_enthalpy(result.smiles, "none", target=t) for t in ("experiment", "g4")
        )
        total, truth = result.estimate + measured.estimate - computed.estimate, record.energies["experiment"]
        ours.append(score(result, truth, total.value / KCALMOL, total.std / KCALMOL))
        g4.append(abs(record.energies["dhf298"] - truth) / KCALMOL)
    print(f"against experiment: {summary(ours)}; G4 itself: MAE {np.mean(g4):.3f}")


def simpler_corrections(results: Results, data: LadderData, baseline: str) -> None:
    def composition(record: Record) -> np.ndarray:
        return np.bincount(record.structure.numbers, minlength=36)

    known = [record for record in within(FINAL, data.ppe, baseline) if record.in_thermo_scope]
    offsets = [record.energies["dhf298"] - record.energies[baseline] for record in known]
    constants = np.linalg.lstsq(list(map(composition, known)), offsets)[0]
    bare = [
        f.baseline_energy_ev + composition(r) @ constants - r.energies["dhf298"] for r, f in results.items()
    ]
    print(f"one constant for each element: MAE {np.abs(bare).mean() / KCALMOL:.2f}")
    for rung in (1, 2):
        errors = []
        for record, result in results.items():
            with suppress(InputError):
                errors.append(score(result, record.energies["dhf298"], classical_cbh(result, rung)).error)
        print(f"ΔCBH-{rung}: n = {len(errors)}, MAE {np.abs(errors).mean():.2f}")


def isomerisations(results: Results) -> Iterator[Score]:
    formulas = {
        record: CalcMolFormula(Chem.MolFromSmiles(result.smiles)) for record, result in results.items()
    }
    for first, second in combinations(results, 2):
        if formulas[first] == formulas[second]:
            ours = results[second].estimate - results[first].estimate
            truth = second.energies["dhf298"] - first.energies["dhf298"]
            yield score(results[first], truth, ours.value / KCALMOL, ours.std / KCALMOL)


def lower_conformers(results: Results, baseline: str) -> None:
    """Where the search beats the set's own conformer, G4's label is not for the same thing."""
    same = []
    for record, own in computed(list(results), baseline, from_smiles=False).items():
        if (drop := own.dhf298_kcalmol - results[record].dhf298_kcalmol) > _LOWER_CONFORMER:
            print(f"  {record.id} is {drop:.1f} above the best conformer found: {own.smiles}")
        else:
            same.append(score(results[record], record.energies["dhf298"]))
    print(f"the others: {summary(same)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", choices=("b3lyp", "hf", "xtb", "none"), default="b3lyp")
    parser.add_argument("--set", choices=("ppe", "halogens", "tcit"), default="ppe")
    parser.add_argument(
        "--from-smiles", action="store_true", help="search conformers, and ignore the set's own"
    )
    parser.add_argument("--plot", type=Path, metavar="FILE")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    arguments = parser.parse_args()
    data, baseline = LadderData(arguments.data), arguments.baseline
    results = computed(records_of(data, arguments.set), baseline, arguments.from_smiles)
    scores = [score(result, record.energies["dhf298"]) for record, result in results.items()]
    report(f"ΔHf from {baseline} against G4", scores, arguments.plot)
    print(f"isomerisations: {summary(list(isomerisations(results)))}")
    if arguments.set == "ppe":
        against_experiment(results)
    if baseline != "none" and arguments.from_smiles:
        lower_conformers(results, baseline)
    elif baseline != "none" and arguments.set == "ppe":
        simpler_corrections(results, data, baseline)


if __name__ == "__main__":
    main()
