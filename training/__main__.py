"""Rebuild shipped models: `python -m training [NAME...]`."""

import argparse
import json
from collections.abc import Collection, Iterator
from pathlib import Path

from asecalc.models.ladder import Ladder
from asecalc.models.storage import SHIPPED, AnyModel, save_model, shipped_model

from .datasets import DEFAULT_DATA
from .ladder.data import LadderData
from .ladder.graph_models import experiment_examples, graph_examples, train_experiment, train_graph
from .ladder.levels import train_levels
from .ladder.network import final_network, first_network
from .ladder.rungs import Rungs
from .network import general_network, scf_network, xtb_network
from .potentials import RECIPES, train_potential

OF_MINIMA = ("ladder", "levels")
NAMES = ("graph", "experiment", *RECIPES, *OF_MINIMA)


def trained(names: Collection[str], data: LadderData) -> Iterator[tuple[str, AnyModel]]:
    if "graph" in names:
        yield "graph", train_graph(graph_examples(data))
    if "experiment" in names:
        yield "experiment", train_experiment(experiment_examples(data))
    if not {*RECIPES, *OF_MINIMA} & set(names):
        return
    data.estimate_nuclear_motion(shipped_model("ladder", Ladder).nuclear_motion)
    general = general_network(data)
    for specialised, baselines in ((xtb_network, ["xtb"]), (scf_network, ["b3lyp", "hf"])):
        if wanted := [name for name in baselines if name in names]:
            network = specialised(general, data)
            yield from ((name, train_potential(RECIPES[name], data, network)) for name in wanted)
    if set(OF_MINIMA) & set(names):
        # The levels lead to G4's enthalpy only with this ladder's nuclear motion, so the two go together.
        rungs = Rungs(data, first := first_network(general, data), final_network(first, data))
        yield "ladder", rungs.ladder()
        yield "levels", train_levels(data, rungs)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}; all by default")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="the folder of data sets")
    parser.add_argument("--output", type=Path, default=SHIPPED, help="the folder of models")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(NAMES):
        parser.error(f"no model is called {', '.join(sorted(unknown))}")
    arguments.output.mkdir(parents=True, exist_ok=True)
    for name, model in trained(arguments.names or NAMES, LadderData(arguments.data)):
        save_model(model, arguments.output / f"{name}.npz")
        print(name, json.dumps(getattr(model, "card", "saved")), flush=True)


if __name__ == "__main__":
    main()
