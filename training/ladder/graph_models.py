"""The recipes for the models that need no geometry: `--baseline none`, and the step from G4 to experiment."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import diags_array
from scipy.sparse.linalg import LinearOperator, cg

from asecalc.descriptors.graph_counts import KINDS, kind_of, pieces, totals
from asecalc.learn.calibration import calibrate_variance, variances
from asecalc.models.fragment_model import FragmentModel
from asecalc.thermo.elements import elements_enthalpy
from asecalc.units import KCALMOL
from fragments import MolGraph, Vocabulary

from ..stages import FINAL, FIRST, VALIDATION, energy_summary
from .data import Entry, LadderData

# Sizes of weights and noises of labels, in kcal/mol.
GRAPH_PRIORS = {"element": 50.0, "cis": 2.0, "CBH-1": 15.0, "CBH-2": 2.0, "CBH-3": 0.7}
GRAPH_PRIORS |= {"ring": 10.0, "ring-shape": 5.0, "ring-atoms": 2.5, "ring-pair": 4.0}
GRAPH_PRIORS |= {"atom-0": 3.0, "bond-0": 1.5, "atom-1": 1.0, "bond-1": 0.6, "atom-2": 0.4}
GRAPH_PRIORS |= {"pair-2": 0.7, "pair-3": 0.6, "pair-4": 0.3, "pair-5": 0.1}
GRAPH_NOISE = {"ppe": 0.6, "tcit": 1.0, "rmg": 1.0, "chon": 2.0, "qm9": 2.0}
_EXPERIMENT_PRIORS = {
    "element": 0.3,
    "CBH-1": 0.2,
    "CBH-2": 0.12,
    "ring": 0.2,
    "atom-1": 0.08,
    "pair-3": 0.03,
}
_EXPERIMENT_NOISE = {"atct": 0.3, "ppe": 0.5, "webbook": 0.8}
_REFITS = 3


@dataclass(frozen=True, eq=False)
class Example:
    entry: Entry
    value: float  # eV

    @cached_property
    def counts(self) -> dict[str, float]:
        return totals(pieces(MolGraph.from_smiles(self.entry.smiles), KINDS))


def graph_examples(data: LadderData) -> list[Example]:
    """Every G4 value, and G4(MP2) for a quarter of QM9, which has the rings that the other sets lack."""
    examples = [Example(entry, entry.dhf298) for entry in data.entries]
    for record in data.qm9_split("train"):
        if len(record.structure) < 14 or record.id.endswith(("1", "5")):
            enthalpy = record.energies["g4mp2"] + record.energies["nuclear"]
            entry = Entry("qm9", str(record.smiles), enthalpy - elements_enthalpy(record.structure.numbers))
            examples.append(Example(entry, entry.dhf298))
    return examples


def experiment_examples(data: LadderData) -> list[Example]:
    """Against the lowest G4 value that any set has, since `thermo` looks for the lowest conformer too."""
    g4 = defaultdict(list)
    for entry in data.entries:
        g4[entry.smiles].append(entry.dhf298)
    best = {
        e.smiles: e
        for e in sorted(data.measured, key=lambda e: -_EXPERIMENT_NOISE[e.source])
        if e.smiles in g4
    }
    return [Example(entry, entry.dhf298 - min(g4[entry.smiles])) for entry in best.values()]


def train_graph(examples: Sequence[Example]) -> FragmentModel:
    return _trained("graph", examples, GRAPH_PRIORS, GRAPH_NOISE)


def train_experiment(examples: Sequence[Example]) -> FragmentModel:
    return _trained("experiment", examples, _EXPERIMENT_PRIORS, _EXPERIMENT_NOISE)


def _trained(
    name: str, examples: Sequence[Example], priors: Mapping[str, float], noise: Mapping[str, float]
) -> FragmentModel:
    def part(splits: Sequence[str]) -> list[Example]:
        # QM9 has had its own split applied, and only ever trains.
        return [e for e in examples if ("train" if e.entry.source == "qm9" else e.entry.split) in splits]

    first, held_out = fitted(name, part(FIRST), priors, noise), part(VALIDATION)
    # PPE1694 sets the size of the error bars; one in twenty of the rest shows how they grow.
    held_out = [e for index, e in enumerate(held_out) if e.entry.source == "ppe" or index % 20 == 0]
    counts = [{k: n for k, n in e.counts.items() if kind_of(k) in priors} for e in held_out]
    errors = np.array([first.value(own) - e.value for own, e in zip(counts, held_out, strict=True)])
    calibration = calibrate_variance(np.array([variances(first.signs(own)) for own in counts]), errors)
    card = {
        "training": dict(Counter(e.entry.source for e in part(FINAL))),
        "validation": energy_summary(errors[[e.entry.source == "ppe" for e in held_out]]),
    }
    return replace(fitted(name, part(FINAL), priors, noise), calibration=calibration, card=card)


def fitted(
    name: str, examples: Sequence[Example], priors: Mapping[str, float], noise: Mapping[str, float]
) -> FragmentModel:
    """Ridge regression by conjugate gradients, reweighted as a Student-t likelihood asks."""
    seen = Counter(piece for example in examples for piece in example.counts)
    # A piece that only one of QM9's many molecules has would double the file and gain nothing.
    elsewhere = {piece for e in examples if e.entry.source != "qm9" for piece in e.counts}
    names = sorted(p for p, n in seen.items() if kind_of(p) in priors and (n > 2 or p in elsewhere))
    # G4(MP2)'s atoms are not G4's, and neither are its bonds.
    offsets = [f"qm9 {piece}" for piece in names if kind_of(piece) in ("element", "CBH-1")]
    rows = (e.counts | {f"{e.entry.source} {piece}": n for piece, n in e.counts.items()} for e in examples)
    design = Vocabulary(names + offsets).transform_with_unseen(rows)[0]
    sizes = np.array(
        [priors[kind_of(p)] for p in names] + [500.0 if "element" in p else 0.3 for p in offsets]
    )
    targets = np.array([example.value for example in examples]) / KCALMOL
    usual = np.array([noise[example.entry.source] for example in examples])

    weights, noises = np.zeros(len(sizes)), usual
    for _ in range(_REFITS):
        scaled = diags_array(1 / noises) @ design
        normal = LinearOperator((len(sizes),) * 2, lambda w, x=scaled: x.T @ (x @ w) + w / sizes**2)
        jacobi = diags_array(1 / (scaled.power(2).sum(axis=0) + sizes**-2.0))
        weights = cg(normal, scaled.T @ (targets / noises), weights, rtol=1e-7, maxiter=1500, M=jacobi)[0]
        noises = np.sqrt((3 * usual**2 + (design @ weights - targets) ** 2) / 4)
    return FragmentModel(
        name,
        {kind: size * KCALMOL for kind, size in priors.items()},
        names,
        (weights[: len(names)] * KCALMOL).astype(np.float32).astype(float),
        np.array([seen[piece] for piece in names], dtype=np.int32),
        np.ones(3),
    )
