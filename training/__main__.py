"""Rebuild shipped models: `python -m training [NAME...]`."""

import argparse
import json
from collections.abc import Collection, Iterator
from pathlib import Path

from asecalc.models.equilibrium import EquilibriumModel
from asecalc.models.potential import Potential
from asecalc.models.storage import SHIPPED, load_model, save_model

from .datasets import DEFAULT_DATA, Datasets
from .network import general_network, scf_network, xtb_network
from .nuclear_motion import train_nuclear_motion
from .potentials import RECIPES, train_potential

NAMES = ("nuclear_motion", *RECIPES)


def trained(
    names: Collection[str], data: Datasets, folder: Path
) -> Iterator[tuple[str, Potential | EquilibriumModel]]:
    if "nuclear_motion" in names:
        yield "nuclear_motion", train_nuclear_motion(data)
    if not RECIPES.keys() & names:
        return
    data.estimate_nuclear_motion(load_model(folder / "nuclear_motion.npz", EquilibriumModel).correction)
    general = general_network(data)
    for specialised, baselines in ((xtb_network, ["xtb"]), (scf_network, ["b3lyp", "hf"])):
        if wanted := [name for name in baselines if name in names]:
            network = specialised(general, data)
            yield from ((name, train_potential(RECIPES[name], data, network)) for name in wanted)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}; all by default")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="the folder of data sets")
    parser.add_argument("--output", type=Path, default=SHIPPED, help="the folder of models")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(NAMES):
        parser.error(f"no model is called {', '.join(sorted(unknown))}")
    arguments.output.mkdir(parents=True, exist_ok=True)
    for name, model in trained(arguments.names or NAMES, Datasets(arguments.data), arguments.output):
        save_model(model, arguments.output / f"{name}.npz")
        print(name, json.dumps(model.card), flush=True)


if __name__ == "__main__":
    main()
