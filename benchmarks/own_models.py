"""`train` on coupled-cluster data, and dynamics that learns as it runs."""

import argparse
import tempfile
import time
from pathlib import Path

import ase.io
import numpy as np
from ase import Atoms

import asecalc
from asecalc import DeltaCalculator, DynamicsSettings, LearningCalculator, LevelCalculator
from asecalc.workflows.sampling import starts_of
from training.datasets import DEFAULT_DATA
from training.records import read_extxyz

KEYS = asecalc.Columns("ref_energy", "ref_forces")


def aspirin(root: Path, folder: Path, n: int, steps: int | None) -> None:
    training, test = (
        list(read_extxyz(root / f"forces/md17_ccsd/aspirin_ccsd_{part}.extxyz.gz"))
        for part in ("train", "test")
    )
    start = time.perf_counter()
    calculator = DeltaCalculator(
        model=asecalc.train(training[:n], folder / "a.npz", "xtb", KEYS, steps=steps).model
    )
    minutes, errors, inside = (time.perf_counter() - start) / 60, [], []
    for index, atoms in enumerate(test):
        forces = np.abs(calculator.get_forces(atoms) - atoms.arrays["ref_forces"])
        errors.append((forces.mean(), abs(calculator.get_potential_energy(atoms) - atoms.info["ref_energy"])))
        if index % 10 == 0:
            inside.append(np.mean(forces < 1.96 * calculator.get_uncertainty(atoms).forces))
    force, energy = 1000 * np.mean(errors, axis=0)
    print(
        f"{len(training[:n])} frames, {minutes:.1f} min: {force:.1f} meV/Å and {energy:.1f} meV "
        f"(n = {len(test)}); ",
        end="",
    )
    print(f"{np.mean(inside):.0%} of the forces inside the 95% interval", calculator.potential.card)


def harmonic_frequencies(root: Path, folder: Path, name: str, n: int, steps: int | None) -> None:
    frames = list(read_extxyz(root / f"forces/vib_meuwly/{name}.extxyz.gz"))
    chosen = [frames[index] for index in np.random.default_rng(0).permutation(len(frames))[:n]]
    atoms = min(chosen, key=lambda frame: frame.info["ref_energy"]).copy()
    atoms.calc = DeltaCalculator(
        model=asecalc.train(chosen, folder / f"{name}.npz", "xtb", KEYS, steps=steps).model
    )
    asecalc.relax(atoms, 1e-3)
    print(
        name,
        atoms.calc.potential.card["test"],
        asecalc.frequencies(asecalc.vibrations(atoms)).round().tolist(),
    )


def on_the_fly(folder: Path, smiles: str, level: str, steps: int) -> None:
    """Scored on the forces that drove the run, at frames that were not labelled."""
    atoms: Atoms = starts_of(smiles, None, None)[0].to_atoms()
    atoms.calc = learning = LearningCalculator(level, folder / "labels.db")
    asecalc.run_dynamics(
        atoms, steps, folder / "run.traj", DynamicsSettings(temperature_k=400, interval=steps // 25)
    )
    labelled = [row.positions for row in ase.io.iread(folder / "labels.db")]
    frames = [
        a for a in ase.io.iread(folder / "run.traj") if not any(np.allclose(a.positions, x) for x in labelled)
    ]
    truths = np.array([LevelCalculator(level).get_forces(frame) for frame in frames])
    ours, bare = (
        np.array([(c or frame.calc).get_forces(frame) for frame in frames])
        for c in (None, LevelCalculator("xtb"))
    )
    print(
        f"{smiles} at {level}: {learning.n_labelled} of {steps} steps labelled; force MAE "
        f"{1000 * np.abs(ours - truths).mean():.1f} meV/Å, "
        f"and {1000 * np.abs(bare - truths).mean():.0f} for bare xtb (n = {len(frames)})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("aspirin", "frequencies", "on-the-fly"))
    parser.add_argument("names", nargs="*", help="files of vib_meuwly, or SMILES")
    parser.add_argument("-n", type=int, default=1000, help="training frames")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--level", default="MP2/6-31G(d)")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    arguments = parser.parse_args()
    for name in arguments.names or [""]:
        with tempfile.TemporaryDirectory() as folder:
            if arguments.what == "aspirin":
                aspirin(arguments.data, Path(folder), arguments.n, arguments.steps)
            elif arguments.what == "frequencies":
                harmonic_frequencies(arguments.data, Path(folder), name, arguments.n, arguments.steps)
            else:
                on_the_fly(Path(folder), name, arguments.level, arguments.steps or 2500)


if __name__ == "__main__":
    main()
