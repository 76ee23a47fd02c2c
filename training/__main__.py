"""Rebuild shipped models: `python -m training [NAME...]`."""

import argparse
import json
from pathlib import Path

from asecalc.models.equilibrium import EquilibriumModel
from asecalc.models.potential import Potential
from asecalc.models.storage import SHIPPED, load_model, save_model

from .datasets import DEFAULT_DATA, Datasets
from .nuclear_motion import train_nuclear_motion
from .potentials import RECIPES, train_geometry, train_potential

# Each may use the ones before it.
NAMES = ("nuclear_motion", "geometry", *RECIPES)


def train(name: str, data: Datasets, folder: Path) -> Potential | EquilibriumModel:
    if name == "nuclear_motion":
        return train_nuclear_motion(data)
    nuclear_motion = load_model(folder / "nuclear_motion.npz", EquilibriumModel).correction
    for record in data.halogens:
        record.set_nuclear_motion(nuclear_motion.energy(record.structure))
    if name == "geometry":
        return train_geometry(data)
    return train_potential(RECIPES[name], data, load_model(folder / "geometry.npz", Potential))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}; all by default")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="the folder of data sets")
    parser.add_argument("--output", type=Path, default=SHIPPED, help="the folder of models")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(NAMES):
        parser.error(f"no model is called {', '.join(sorted(unknown))}")
    data = Datasets(arguments.data)
    arguments.output.mkdir(parents=True, exist_ok=True)
    for name in sorted(arguments.names or NAMES, key=NAMES.index):
        model = train(name, data, arguments.output)
        save_model(model, arguments.output / f"{name}.npz")
        print(name, json.dumps(model.card), flush=True)


if __name__ == "__main__":
    main()
