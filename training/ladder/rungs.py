"""The recipe for each rung: a closed-form fit on the network, calibrated on the validation molecules."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from asecalc.arrays import Array
from asecalc.baselines import LEVEL_NAMES
from asecalc.descriptors.graph_counts import graph_of
from asecalc.learn.calibration import calibrate_variance, variances
from asecalc.models.correction import Correction
from asecalc.models.equilibrium import EquilibriumModel
from asecalc.models.ladder import Ladder
from asecalc.models.network_term import NetworkTerm
from asecalc.workflows.rung_fit import Label, fit_rung
from fragments import cbh_coefficients

from ..datasets import QM9_LEVEL
from ..network import Trained
from ..records import Record
from ..stages import FINAL, FIRST, VALIDATION, census, energy_summary, within
from .data import LadderData
from .network import HEADS_OF

ROUGHNESS = {"b3lyp": 1.0, "hf": 1.5, "xtb": 2.0}
# Their geometries are this project's and their conformers a guess; RMG's values include hindered rotors.
_WIDER_NOISE = 2.5


def train_ladder(data: LadderData, trained: Trained) -> Ladder:
    rungs = Rungs(data, trained)
    return Ladder(
        {LEVEL_NAMES[baseline]: rungs.to_g4(baseline) for baseline in ROUGHNESS},
        {level: rungs.to_g4mp2(level) for level in (QM9_LEVEL, "xtb")},
        rungs.nuclear_motion,
        {LEVEL_NAMES[baseline]: rungs.reference_fragments(baseline) for baseline in ROUGHNESS},
    )


class Rungs:
    def __init__(self, data: LadderData, trained: Trained) -> None:
        self._data, self._heads = data, trained.heads
        self._ppe = [record for record in data.ppe if record.in_thermo_scope]
        self._qm9 = data.qm9_split("train")
        familiar = within(FIRST, data.ppe + data.wider + data.thermal_frames[::4]) + self._qm9[::60]
        self.network = NetworkTerm.around(trained.network, [record.structure for record in familiar])
        self.nuclear_motion = self._nuclear_motion()
        for record in data.wider:
            record.set_nuclear_motion(self.nuclear_motion.correction.energy(record.structure))

    def to_g4(self, level: str) -> EquilibriumModel:
        """Judged at the geometries that `thermo` finds."""
        found = [record for record in self._data.ppe_as_found if record.has(level)]
        wider = [record for record in self._data.wider if record.has(level)]
        records = [record for record in self._ppe if record.has(level)] + found + wider

        def label(record: Record) -> Label:
            # Each of PPE1694's molecules comes twice.
            noise = 0.2 if record.is_reference else 2**0.5 if record.source == "ppe" else _WIDER_NOISE
            return Label(
                record.structure, record.energies["g4"] - record.energies[level], noise, record.is_reference
            )

        judges = within(VALIDATION, found), within(VALIDATION, wider)[::4]
        return self._calibrated(level, HEADS_OF[level], records, label, ROUGHNESS[level], *judges)

    def to_g4mp2(self, level: str) -> EquilibriumModel:
        """The network has learned from all of QM9, so this only sets its constants and error bars."""

        def labels(records: Sequence[Record]) -> list[Label]:
            known = [record for record in records if record.has(level)]
            return [Label(r.structure, r.energies["g4mp2"] - r.energies[level]) for r in known]

        sample, judges = self._qm9[:500] + self._qm9[500::20], labels(self._data.qm9_split("validation"))
        head, roughness = self._head(*HEADS_OF[level], "g4mp2"), 1.5 if level == "xtb" else 0.4
        correction = fit_rung(self.network, head, labels(sample), roughness, fragments=False)
        signs, errors = _evidence(correction, judges)
        card = {"training": census(self._qm9), "validation": energy_summary(errors)}
        return EquilibriumModel(correction, calibrate_variance(signs, errors), card, f"{level} to G4(MP2)")

    def reference_fragments(self, level: str) -> dict[str, float]:
        """The molecules that are their own CBH-2 fragment, of every split: this is a table, not a fit."""
        table = {}
        for record in sorted(self._data.wider, key=lambda r: -r.energies["dhf298"]) + self._ppe:
            if np.count_nonzero(record.structure.numbers > 1) <= 8 and record.has(level):
                graph = graph_of(record.structure)
                if not graph.rings and list((own := cbh_coefficients(graph, 2)).values()) == [1]:
                    table[next(iter(own))] = round(record.energies["g4"] - record.energies[level], 5)
        return table

    def _nuclear_motion(self) -> EquilibriumModel:
        def label(record: Record) -> Label:
            return Label(
                record.structure,
                record.energies["nuclear"],
                0.2 if record.is_reference else 1.0,
                record.is_reference,
            )

        judges = within(VALIDATION, self._data.ppe_as_found)
        return self._calibrated(
            "nuclear motion", ("nuclear",), self._ppe + self._qm9[::100], label, 0.4, judges, []
        )

    def _calibrated(
        self,
        name: str,
        heads: Sequence[str],
        records: Sequence[Record],
        label: Callable[[Record], Label],
        roughness: float,
        judges: Sequence[Record],
        strangers: Sequence[Record],
    ) -> EquilibriumModel:
        """The judges set the size of the error bars, and the strangers help to show how they grow."""

        def fitted(splits: Sequence[str]) -> Correction:
            return fit_rung(
                self.network, self._head(*heads), list(map(label, within(splits, records))), roughness
            )

        signs, errors = _evidence(fitted(FIRST), list(map(label, [*judges, *strangers])))
        card: dict[str, Any] = {"training": census({r.id: r for r in within(FINAL, records)}.values())}
        card["validation"] = energy_summary(errors[: len(judges)])
        return EquilibriumModel(fitted(FINAL), calibrate_variance(signs, errors), card, name)

    def _head(self, *names: str) -> Array:
        return np.sum([self._heads[name] for name in names], axis=0)


def _evidence(correction: Correction, labels: Sequence[Label]) -> tuple[Array, Array]:
    model = EquilibriumModel(correction, np.ones(0))
    signs = np.array([variances(model.signs(label.structure)) for label in labels])
    return signs, np.array([correction.energy(label.structure) - label.value for label in labels])
