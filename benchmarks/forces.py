"""Forces and energies against ωB97M-D3(BJ)/def2-TZVPP on test molecules, through `DeltaCalculator`."""

import argparse
from pathlib import Path

import numpy as np

from asecalc import DeltaCalculator
from asecalc.baselines import BASELINES
from asecalc.learn.calibration import Z95
from asecalc.units import KCALMOL
from training.datasets import DEFAULT_DATA, Datasets, Record
from training.stages import within


def group_of(record: Record) -> str:
    if record.structure.charge:
        return "ions"
    return (
        "neutral, with Si, P or Br"
        if {14, 15, 35} & set(record.structure.numbers)
        else "neutral, H C N O F S Cl"
    )


def summarise(title: str, records: list[Record], baseline: str) -> None:
    calculator = DeltaCalculator(baseline, target="wb97m")
    forces, force_stds, energies, energy_stds = [], [], [], []
    for record in records:
        atoms = record.structure.to_atoms()
        forces.append(calculator.get_forces(atoms) + record.gradients["wb97m"])
        energies.append(calculator.get_potential_energy(atoms) - record.energies["wb97m"])
        uncertainty = calculator.get_uncertainty(atoms)
        force_stds.append(uncertainty.forces)
        energy_stds.append(uncertainty.energy)
    force, energy = np.abs(np.vstack(forces)), np.abs(energies)
    bare = np.abs(
        np.vstack([record.gradients[baseline] - record.gradients["wb97m"] for record in records])
    ).mean()
    print(
        f"{title}: n = {len(records)}; force MAE {1000 * force.mean():.0f} meV/Å, bare {1000 * bare:.0f}, "
        f"{bare / force.mean():.1f}× closer; energy MAE {energy.mean() / KCALMOL:.2f} kcal/mol; "
        f"inside the 95% interval: {np.mean(force < Z95 * np.vstack(force_stds)):.0%} of force components, "
        f"{np.mean(energy < Z95 * np.array(energy_stds)):.0%} of energies",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", choices=BASELINES, default="b3lyp")
    parser.add_argument("--frames", choices=("thermal_frames", "aimnet2"), default="thermal_frames")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    arguments = parser.parse_args()
    records = within(["test"], getattr(Datasets(arguments.data), arguments.frames), arguments.baseline)
    for title in sorted(set(map(group_of, records)), reverse=True):
        summarise(title, [record for record in records if group_of(record) == title], arguments.baseline)


if __name__ == "__main__":
    main()
