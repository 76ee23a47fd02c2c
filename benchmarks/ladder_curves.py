"""Learning curves on validation molecules: the network on QM9, and the graph model on G4 values."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from asecalc.baselines.levels import G4_GEOMETRY_LEVEL
from asecalc.units import KCALMOL
from asecalc.workflows.network_fit import NetworkFit, Task
from training.datasets import DEFAULT_DATA
from training.ladder.data import LadderData
from training.ladder.graph_models import GRAPH_NOISE, GRAPH_PRIORS, Example, fitted
from training.ladder.network import energy_observations
from training.network import untrained_network


def network_curve(data: LadderData, steps: int) -> Iterator[tuple[int, float]]:
    """From random weights, since the general network has seen a fifth of QM9."""
    validation, training = data.qm9_split("validation"), data.qm9_split("train")
    for stride in (400, 100, 25, 1):
        seen, unseen = (
            list(energy_observations(records, "g4mp2", {G4_GEOMETRY_LEVEL: 0.004}))
            for records in (training[::stride], validation)
        )
        seen, unseen = ([one for one in some if "g4mp2" in one.terms] for some in (seen, unseen))
        fit = NetworkFit(untrained_network(), dict.fromkeys(seen[0].terms, 0.015), [Task(seen, 22)], {})
        fit.run(steps, rate=3e-3)
        yield len(seen), np.mean([abs(fit.energy(one) - one.energy) for one in unseen]) / KCALMOL


def graph_curve(data: LadderData) -> Iterator[tuple[int, float]]:
    examples = [Example(entry, entry.dhf298) for entry in data.entries]
    training = [e for e in examples if e.entry.split == "train"]
    validation = [e for e in examples if e.entry.split == "validation" and e.entry.source == "ppe"]
    for stride in (64, 16, 4, 1):
        model = fitted("graph", training[::stride], GRAPH_PRIORS, GRAPH_NOISE)
        yield (
            len(training[::stride]),
            np.mean([abs(model.value(e.counts) - e.value) for e in validation]) / KCALMOL,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--plot", type=Path, metavar="FILE")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    arguments = parser.parse_args()
    data, figure = LadderData(arguments.data), Figure((8, 3.2), layout="constrained")
    curves = {"B3LYP to G4(MP2)": network_curve(data, arguments.steps), "the graph to G4": graph_curve(data)}
    for axes, (title, curve) in zip(figure.subplots(1, 2), curves.items(), strict=True):
        points = list(curve)
        print(title, *(f"{n} molecules: MAE {mae:.3f}" for n, mae in points), sep="\n  ", flush=True)
        axes.loglog(*zip(*points, strict=True), "o-")
        axes.set(title=title, xlabel="training molecules", ylabel="MAE, kcal/mol")
    if arguments.plot:
        figure.savefig(arguments.plot, dpi=80)


if __name__ == "__main__":
    main()
