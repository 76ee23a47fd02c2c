"""The network for minima. It starts from the general one, and learns every rung of the ladder at once."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from asecalc.arrays import Array
from asecalc.baselines.levels import G4_GEOMETRY_LEVEL
from asecalc.models.potential import Potential
from asecalc.models.storage import shipped_model
from asecalc.workflows.fit import Observation
from asecalc.workflows.network_fit import NetworkFit, Task

from ..network import Trained
from ..records import Record
from ..stages import FINAL, FIRST, within
from .data import LadderData

# The heads that lead from each level to G4's electronic energy. Related levels share some.
HEADS_OF = {
    "xtb": ("xtb",),
    "hf": ("hf", "double zeta"),
    "b3lyp": ("b3lyp", "double zeta"),
    G4_GEOMETRY_LEVEL: ("b3lyp", "2df,p"),
    "b3lyp/6-31g(d)": ("b3lyp", "double zeta", "6-31g(d)"),
    "b3lyp/6-311+g(d,p)": ("b3lyp", "6-311+g(d,p)"),
    "b3lyp/def2-tzvp": ("b3lyp", "triple zeta"),
    "pbe0/def2-tzvp": ("pbe0", "triple zeta"),
    "m06-2x/def2-tzvp": ("m06-2x", "triple zeta"),
    "wb97x-d/def2-tzvp": ("wb97x-d", "triple zeta"),
    "wb97m/def2-tzvp": ("wb97m", "triple zeta"),
}
# The heads that lead on from G4's electronic energy to each kind of label.
_TARGETS = {"g4": (), "g4mp2": ("g4mp2",), "enthalpy": ("nuclear",), "wb97m": ("force target",)}
_SIZES = {"xtb": 0.08, "hf": 0.06, "b3lyp": 0.025, "nuclear": 0.02, "double zeta": 0.02, "force target": 0.02}
_SIZES |= {"g4mp2": 0.003, "2df,p": 0.008}
_SIZES |= {head: 0.012 for heads in HEADS_OF.values() for head in heads if head not in _SIZES}


def first_network(general: Trained, data: LadderData) -> Trained:
    onward = general.heads["coupled cluster"] + general.heads["g4"]
    heads = {name: general.heads[name] + onward for name in ("xtb", "hf", "b3lyp")}
    return _taught(Trained(general.network, heads | {"force target": -onward}), data, FIRST, 65_000, 1.5e-3)


def final_network(first: Trained, data: LadderData) -> Trained:
    """Some kinds of bonding occur among the validation molecules alone."""
    return _taught(first, data, FINAL, 4000, 2e-4)


def _taught(start: Trained, data: LadderData, splits: Sequence[str], steps: int, rate: float) -> Trained:
    ppe = [record for record in within(splits, data.ppe) if record.in_thermo_scope]
    others = within(splits, data.wider), within(splits, data.thermal_frames)
    fit = NetworkFit(start.network, _SIZES, _tasks(data.qm9_split("train"), ppe, *others), start.heads)
    fit.run(steps, rate)
    return Trained(fit.network.in_precision(np.float64), fit.heads)


def _tasks(
    qm9: Sequence[Record], ppe: Sequence[Record], wider: Sequence[Record], frames: Sequence[Record]
) -> list[Task]:
    """Noises (eV for 15 atoms, eV/Å) act as weights."""
    for_ppe = dict.fromkeys(HEADS_OF, 0.04) | {"b3lyp": 0.008, "hf": 0.016, "xtb": 0.02}
    return [
        Task(list(energy_observations(qm9, "g4mp2", {G4_GEOMETRY_LEVEL: 0.004, "xtb": 0.016})), 37.0),
        Task(list(energy_observations(ppe, "g4", for_ppe)), 2.5),
        Task(list(energy_observations(wider, "enthalpy", {"xtb": 0.025, "b3lyp": 0.015, "hf": 0.03})), 3.0),
        # Without these the network would read a small error in the geometry as chemistry.
        Task(_slopes([*qm9[::30], *ppe], "xtb", 0.15), 1.0),
        Task(_slopes([*ppe, *wider[::3]], "b3lyp", 0.08), 0.5),
        Task(_slopes([*ppe, *wider[::3]], "hf", 0.15), 0.2),
        Task([seen for level in list(HEADS_OF)[3:] for seen in _slopes(ppe, level, 0.2)], 0.4),
        Task(list(energy_observations(frames, "wb97m", {"xtb": 0.06, "b3lyp": 0.03, "hf": 0.06})), 0.5),
    ]


def energy_observations(
    records: Iterable[Record], target: str, noises: dict[str, float]
) -> Iterator[Observation]:
    for record in records:
        energies, size = record.energies, float(np.sqrt(max(len(record.structure), 6) / 15))
        for level, noise in noises.items():
            if record.has(target, level):
                heads = HEADS_OF[level] + _TARGETS[target]
                yield Observation(record.structure, heads, energies[target] - energies[level], noise * size)
        if "nuclear" in energies:
            yield Observation(record.structure, ("nuclear",), energies["nuclear"], 0.008 * size)


def _slopes(records: Iterable[Record], level: str, noise: float) -> list[Observation]:
    """At a minimum, a correction's gradient should cancel the level's own."""

    def gradient(record: Record) -> Array:
        if level == "xtb":
            return -record.gradients[level]
        if level in ("b3lyp", "hf"):
            known = shipped_model(level, Potential).correction("g4-geometry")
            return known.energy_and_gradient(record.structure)[1]
        return np.zeros_like(record.structure.positions)  # these levels have nearly G4's geometries

    usable = (record for record in records if level != "xtb" or record.has(level))
    return [
        Observation(r.structure, HEADS_OF[level], gradient=gradient(r), gradient_noise=noise) for r in usable
    ]
