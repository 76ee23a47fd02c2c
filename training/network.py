"""The recipe for the network: it learns from every data set at once, and then specialises in a baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from asecalc.arrays import Array
from asecalc.network.model import Network
from asecalc.workflows.fit import Observation
from asecalc.workflows.network_fit import NetworkFit, Task

from .datasets import Datasets
from .features import LIKENESS, NETWORK_RADIAL
from .records import ELEMENTS, Record
from .stages import FIRST, within

SMOOTH = ("coupled cluster", "g4")
# The heads that lead from ωB97M-D3(BJ)/def2-TZVPP to each level; a baseline's own head leads up to it.
LEVELS = {
    "wb97m": (),
    "wb97m_v": ("wb97m_v",),
    "wb97m_tzvp": ("wb97m_tzvp",),
    "wb97x": ("wb97x",),
    "wb97x_dz": ("wb97x", "small basis"),
    "wb97x_d": ("wb97x_d",),
    "pbe0": ("pbe0",),
    "b3lyp_2df": ("b3lyp_2df",),
    "ccsdt": ("coupled cluster", "distortion"),
    "dlpno": ("coupled cluster", "dlpno"),
    "counterpoise": SMOOTH,
    "g4": SMOOTH,
    "g4mp2": (*SMOOTH, "g4mp2"),
}
# Other pairs of levels, whose differences resemble what the SCF baselines lack.
_RELATED = {
    ("wb97x", "wb97x_dz"): ("basis limit",),
    ("g4mp2", "b3lyp_2df"): ("b3lyp", "b3lyp basis", *LEVELS["g4mp2"]),
    ("g4", "wb97m_tzvp"): (*SMOOTH, "tzvp limit"),
    ("g4", "wb97m"): SMOOTH,
}
# In eV. A small head leaves more for the heads that it shares with other levels.
HEADS = {"xtb": 0.1, "hf": 0.1, "b3lyp": 0.05, "basis limit": 0.04, "small basis": 0.04, "b3lyp basis": 0.03}
HEADS |= {"pbe0": 0.03, "b3lyp_2df": 0.03, "wb97x": 0.02, "coupled cluster": 0.02, "distortion": 0.02}
HEADS |= {"dlpno": 0.01, "wb97x_d": 0.01} | dict.fromkeys(
    ("wb97m_v", "wb97m_tzvp", "tzvp limit", "g4", "g4mp2"), 0.005
)


@dataclass(frozen=True)
class Lesson:
    """One difference of levels on one data set. Noises (eV, eV/Å) are for 15 atoms, and act as weights."""

    dataset: str
    level: str
    baseline: str
    rate: float  # observations a step
    energy_noise: float
    gradient_noise: float = np.inf
    relative: bool = False  # only the differences within a series count

    @property
    def heads(self) -> tuple[str, ...]:
        return _RELATED.get((self.level, self.baseline)) or (self.baseline, *LEVELS[self.level])

    def observations(self, records: Sequence[Record]) -> list[Observation]:
        if self.baseline == "wb97m":
            # No data has G4's forces, so the step from ωB97M to it is asked to leave the forces alone.
            return [self._observation(r, np.zeros_like(r.structure.positions)) for r in records]
        if np.isfinite(self.gradient_noise):
            known = [r for r in records if self.level in r.gradients and r.has(self.baseline)]
            return [self._observation(r, r.gradients[self.level] - r.gradients[self.baseline]) for r in known]
        known = [record for record in records if record.has(self.level, self.baseline)]
        if not self.relative:
            return [self._observation(record) for record in known]
        return [
            Observation(
                record.structure,
                self.heads,
                self._energy(record) - self._energy(other),
                self._noise(record),
                reference=other.structure,
            )
            for gap in (1, 2)
            for record, other in zip(known, known[gap:], strict=False)
            if record.series == other.series
        ]

    def _observation(self, record: Record, gradient: Array | None = None) -> Observation:
        energy = self._energy(record) if np.isfinite(self.energy_noise) else 0.0
        return Observation(
            record.structure, self.heads, energy, self._noise(record), gradient, self.gradient_noise
        )

    def _energy(self, record: Record) -> float:
        return record.energies[self.level] - record.energies[self.baseline]

    def _noise(self, record: Record) -> float:
        return self.energy_noise * float(np.sqrt(max(len(record.structure), 6) / 15))


_XTB = (
    Lesson("thermal_frames", "wb97m", "xtb", 2.5, 0.012, 0.08),
    Lesson("aimnet2", "wb97m", "xtb", 1.2, 0.025, 0.12),
    Lesson("other_levels", "wb97x", "xtb", 3.0, 0.02, 0.11),
    Lesson("other_levels", "pbe0", "xtb", 2.0, 0.02, 0.11),
    Lesson("other_levels", "wb97x_dz", "xtb", 1.2, 0.02, 0.12),
    Lesson("other_levels", "wb97m_v", "xtb", 0.2, 0.03, 0.12),
    Lesson("qm9", "b3lyp_2df", "xtb", 1.5, 0.012, 0.08),
    Lesson("ppe", "b3lyp_2df", "xtb", 0.6, np.inf, 0.08),
    Lesson("separated", "wb97m", "xtb", 0.2, 0.02),
    Lesson("ani1ccx", "ccsdt", "xtb", 7.0, 0.02),
    Lesson("qm9", "g4mp2", "xtb", 4.0, 0.015),
    Lesson("ppe", "g4", "xtb", 1.5, 0.012),
    Lesson("ppe", "wb97m_tzvp", "xtb", 0.5, 0.02),
    Lesson("halogens", "g4", "xtb", 0.7, 0.03),
    Lesson("conformers", "dlpno", "xtb", 1.2, 0.008, relative=True),
    Lesson("conformers", "dlpno", "xtb", 0.3, 0.03),
)
GENERAL = (
    *_XTB,
    Lesson("thermal_frames", "wb97m", "b3lyp", 1.5, 0.008, 0.05),
    Lesson("aimnet2", "wb97m", "b3lyp", 0.4, 0.016, 0.08),
    Lesson("other_levels", "wb97x", "wb97x_dz", 0.5, 0.016, 0.08),
    Lesson("thermal_frames", "wb97m", "hf", 0.6, 0.012, 0.08),
    Lesson("ppe", "g4", "b3lyp", 1.0, 0.01),
)
FOR_XTB = (
    *_XTB,
    Lesson("conformers", "wb97x_d", "xtb", 1.5, 0.006, relative=True),
    Lesson("separated", "wb97m", "xtb", 0.5, 0.01),
    Lesson("dimers", "counterpoise", "xtb", 0.7, 0.01, relative=True),
    Lesson("thermal_frames", "g4", "wb97m", 0.7, np.inf, 0.05),
    Lesson("other_levels", "g4", "wb97m", 0.7, np.inf, 0.08),
)
FOR_SCF = (
    Lesson("thermal_frames", "wb97m", "b3lyp", 4.0, 0.008, 0.04),
    Lesson("aimnet2", "wb97m", "b3lyp", 1.0, 0.016, 0.07),
    Lesson("thermal_frames", "wb97m", "hf", 1.5, 0.012, 0.07),
    Lesson("aimnet2", "wb97m", "hf", 0.3, 0.025, 0.12),
    Lesson("other_levels", "wb97x", "wb97x_dz", 1.5, 0.012, 0.06),
    Lesson("other_levels", "wb97x", "xtb", 1.5, 0.04, 0.2),
    Lesson("aimnet2", "wb97m", "xtb", 0.5, 0.05, 0.2),
    Lesson("qm9", "b3lyp_2df", "xtb", 0.7, 0.024, 0.16),
    Lesson("thermal_frames", "wb97m", "xtb", 0.5, 0.024, 0.16),
    Lesson("separated", "wb97m", "b3lyp", 0.2, 0.02),
    Lesson("ani1ccx", "ccsdt", "b3lyp", 2.0, 0.012),
    Lesson("ani1ccx", "ccsdt", "xtb", 5.0, 0.03),
    Lesson("qm9", "g4mp2", "b3lyp_2df", 8.0, 0.008),
    Lesson("ppe", "g4", "b3lyp", 1.5, 0.008),
    Lesson("ppe", "g4", "hf", 0.7, 0.012),
    Lesson("ppe", "g4", "wb97m_tzvp", 0.5, 0.01),
    Lesson("ppe", "wb97m_tzvp", "b3lyp", 0.7, 0.01),
    Lesson("dimers", "counterpoise", "b3lyp", 0.5, 0.008, relative=True),
    Lesson("dimers", "counterpoise", "hf", 0.3, 0.012, relative=True),
    Lesson("thermal_frames", "g4", "wb97m", 0.7, np.inf, 0.03),
    Lesson("other_levels", "g4", "wb97m", 0.5, np.inf, 0.05),
)


@dataclass(frozen=True, eq=False)
class Trained:
    network: Network
    heads: Mapping[str, Array]


def untrained_network() -> Network:
    return Network.untrained(np.array(ELEMENTS), LIKENESS, NETWORK_RADIAL, n_layers=3, width=128)


def general_network(data: Datasets, steps: int = 36_000) -> Trained:
    return _taught(Trained(untrained_network(), {}), GENERAL, data, steps, rate=2.5e-3)


def xtb_network(general: Trained, data: Datasets) -> Trained:
    return _taught(general, FOR_XTB, data, steps=4000, rate=7e-4)


def scf_network(general: Trained, data: Datasets) -> Trained:
    # So far the step to G4 has also absorbed errors of the xtb head, so it starts afresh.
    heads = {name: weights for name, weights in general.heads.items() if name not in SMOOTH}
    heads["distortion"] = general.heads["distortion"] + general.heads["coupled cluster"]
    return _taught(Trained(general.network, heads), FOR_SCF, data, steps=5000, rate=8e-4)


def tasks(lessons: Sequence[Lesson], data: Datasets, splits: Sequence[str]) -> list[Task]:
    return [Task(one.observations(within(splits, getattr(data, one.dataset))), one.rate) for one in lessons]


def _taught(start: Trained, lessons: Sequence[Lesson], data: Datasets, steps: int, rate: float) -> Trained:
    fit = NetworkFit(start.network, HEADS, tasks(lessons, data, FIRST), start.heads)
    fit.run(steps, rate)
    return Trained(fit.network.in_precision(np.float64), fit.heads)
