"""The recipe for each rung: a closed-form fit on the network, calibrated on the validation molecules."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from asecalc.arrays import Array
from asecalc.baselines import LEVEL_NAMES
from asecalc.baselines.levels import G4_GEOMETRY_LEVEL
from asecalc.descriptors.graph_counts import graph_of
from asecalc.learn.calibration import calibrate_variance, variances
from asecalc.models.correction import Correction
from asecalc.models.equilibrium import UNSEEN_BONDS, EquilibriumModel
from asecalc.models.ladder import Ladder
from asecalc.models.network_term import NetworkTerm
from asecalc.thermo.elements import elements_enthalpy
from asecalc.workflows.rung_fit import PRIORS, Label, fit_rung
from fragments import cbh_coefficients

from ..network import Trained
from ..records import Record
from ..stages import FINAL, FIRST, VALIDATION, census, energy_summary, within
from .data import LadderData
from .network import HEADS_OF

_ROUGHNESS = {"xtb": 2.0, "hf/def2-svp": 1.5}
# Their geometries are this project's and their conformers a guess; RMG's values include hindered rotors.
_WIDER_NOISE = 2.5
_SHORT_NAMES = {level: baseline for baseline, level in LEVEL_NAMES.items()}
_UNSEEN_BOND = 0.09  # eV, times the roughness; too few validation molecules have one to tell
_NEVER = 1e3  # a minimum is no place for a correction to fade: without it, the baseline is far worse


class Stage:
    """One network, and the molecules that it and the fits on top of it may learn from."""

    def __init__(self, data: LadderData, trained: Trained, splits: Sequence[str]) -> None:
        self._heads, self._splits = trained.heads, splits
        ppe, qm9 = [r for r in within(splits, data.ppe) if r.in_thermo_scope], data.qm9_split("train")
        familiar = within(splits, data.ppe + data.wider + data.thermal_frames[::4]) + qm9[::60]
        familiar += [record for record in ppe if record.is_reference] * 20
        term = NetworkTerm.around(trained.network, [record.structure for record in familiar])
        self.network = replace(term, fade_at=_NEVER)
        labels = [
            Label(r.structure, r.energies["nuclear"], 0.2 if r.is_reference else 1.0, r.is_reference)
            for r in ppe + qm9[::100]
        ]
        self.nuclear_motion = fit_rung(self.network, self.head("nuclear"), labels, roughness=0.4)

    def head(self, *names: str) -> Array:
        return np.sum([self._heads[name] for name in names], axis=0)

    def g4(self, record: Record) -> float:
        """The electronic energy that, with this stage's nuclear motion, gives G4's enthalpy.

        The errors of the nuclear motion are thus part of each rung's, and wrong zero-point energies cancel.
        """
        if "dhf298" not in record.energies:
            return record.energies["g4"]
        enthalpy = record.energies["dhf298"] + elements_enthalpy(record.structure.numbers)
        return enthalpy - self.nuclear_motion.energy(record.structure)

    def label(self, record: Record, level: str) -> Label:
        # Each of PPE1694's molecules comes twice, and none has a wrong enthalpy.
        sure = record.source in ("ppe", "small")
        noise = 0.2 if record.is_reference else 2**0.5 if sure else _WIDER_NOISE
        return Label(record.structure, self.g4(record) - record.energies[level], noise, sure)

    def to_g4(self, level: str, heads: Sequence[str], records: Sequence[Record]) -> Correction:
        labels = [self.label(record, level) for record in within(self._splits, records)]
        return fit_rung(self.network, self.head(*heads), labels, _ROUGHNESS.get(level, 1.0))


class Rungs:
    def __init__(self, data: LadderData, first: Trained, final: Trained) -> None:
        self._data, self._first, self.final = data, Stage(data, first, FIRST), Stage(data, final, FINAL)
        self.to_g4 = cache(self._to_g4)

    def ladder(self) -> Ladder:
        return Ladder(
            {level: self.to_g4(level, level) for level in LEVEL_NAMES.values()},
            {level: self._to_g4mp2(level) for level in (G4_GEOMETRY_LEVEL, "xtb")},
            self.final.nuclear_motion,
            {level: self._reference_fragments(level) for level in LEVEL_NAMES.values()},
        )

    def _to_g4(self, level: str, like: str) -> EquilibriumModel:
        """With the heads of the level `like`. It is judged at the geometries that `thermo` finds."""
        labelled = self._data.minima_at(level)
        found = [record for record in self._data.ppe_as_found if record.has(level)]
        wider = [record for record in self._data.wider if record.has(level)]
        records, heads = labelled + found + wider, HEADS_OF[_SHORT_NAMES.get(like, like)]
        # The judges set the size of the error bars, and the strangers help to show how they grow.
        judges, strangers = within(VALIDATION, found or labelled), within(VALIDATION, wider)[::4]
        labels = [self._first.label(record, level) for record in judges + strangers]
        signs, errors = _evidence(self._first.to_g4(level, heads, records), labels)
        card: dict[str, Any] = {"training": census(within(FINAL, labelled + wider))}
        card["validation"] = energy_summary(errors[: len(judges)])
        calibration = calibrate_variance(signs, errors, len(judges))
        calibration[UNSEEN_BONDS] = (_UNSEEN_BOND / PRIORS["cbh"]) ** 2
        return EquilibriumModel(self.final.to_g4(level, heads, records), calibration, card, level)

    def _to_g4mp2(self, level: str) -> EquilibriumModel:
        """The network has learned from all of QM9, so this only sets its constants and error bars."""

        def labels(records: Sequence[Record]) -> list[Label]:
            known = [record for record in records if record.has(level)]
            return [Label(r.structure, r.energies["g4mp2"] - r.energies[level]) for r in known]

        qm9, head = self._data.qm9_split("train"), self.final.head(*HEADS_OF[level], "g4mp2")
        sample, roughness = labels(qm9[:500] + qm9[500::20]), 1.5 if level == "xtb" else 0.4
        correction = fit_rung(self.final.network, head, sample, roughness, fragments=False)
        signs, errors = _evidence(correction, labels(self._data.qm9_split("validation")))
        card = {"training": census(qm9), "validation": energy_summary(errors)}
        return EquilibriumModel(correction, calibrate_variance(signs, errors), card, f"{level} to G4(MP2)")

    def _reference_fragments(self, level: str) -> dict[str, float]:
        """The molecules that are their own CBH-2 fragment, of every split: this is a table, not a fit."""
        table, highest_first = {}, sorted(self._data.wider, key=lambda record: -record.energies["dhf298"])
        for record in highest_first + self._data.minima_at(level):
            if np.count_nonzero(record.structure.numbers > 1) <= 8 and record.has(level):
                graph = graph_of(record.structure)
                if not graph.rings and list((own := cbh_coefficients(graph, 2)).values()) == [1]:
                    table[next(iter(own))] = round(self.final.label(record, level).value, 5)
        return table


def _evidence(correction: Correction, labels: Sequence[Label]) -> tuple[Array, Array]:
    model = EquilibriumModel(correction, np.ones(0))
    signs = np.array([variances(model.signs(label.structure)) for label in labels])
    return signs, np.array([correction.energy(label.structure) - label.value for label in labels])
