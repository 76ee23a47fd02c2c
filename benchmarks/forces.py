"""Forces and energies against ωB97M-D3(BJ)/def2-TZVPP on test molecules, through `DeltaCalculator`."""

import numpy as np

from asecalc.learn.calibration import Z95
from asecalc.units import KCALMOL
from training.datasets import Datasets
from training.records import Record
from training.stages import within

from .common import GROUPS, Replaying, group_of, parser_for


def scores(record: Record, baseline: str) -> dict[str, np.ndarray]:
    calculator = Replaying(baseline, "wb97m")
    atoms, truth = calculator.atoms_of(record), -record.gradients["wb97m"]
    force, energy = atoms.get_forces() - truth, atoms.get_potential_energy() - record.energies["wb97m"]
    uncertainty = calculator.get_uncertainty(atoms)
    return {
        "force": 1000 * force,
        "with g4": 1000 * (Replaying(baseline, "g4").atoms_of(record).get_forces() - truth),
        "bare": 1000 * (record.gradients[baseline] + truth),
        "energy": np.array(energy / KCALMOL),
        "% forces inside": 100 * (np.abs(force) < Z95 * uncertainty.forces),
        "% energies inside": np.array(100 * (abs(energy) < Z95 * uncertainty.energy)),
    }


def summarise(title: str, rows: list[dict[str, np.ndarray]]) -> None:
    if rows:
        means = {key: np.abs(np.concatenate([row[key].ravel() for row in rows])).mean() for key in rows[0]}
        print(f"{title}: n = {len(rows)};", "; ".join(f"{key} {value:.3g}" for key, value in means.items()))


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    data, everything = Datasets(arguments.data), []
    print("Mean absolute errors in meV/Å and kcal/mol; 'inside' is the 95% interval.")
    small = [record for record in data.aimnet2 if len(record.structure) <= 28]
    for name, records in (("thermal frames", data.thermal_frames), ("AIMNet2, up to 28 atoms", small)):
        scored = [(r, scores(r, arguments.baseline)) for r in within(["test"], records, arguments.baseline)]
        everything += [row for _, row in scored]
        for group in GROUPS:
            summarise(f"{name}, {group}", [row for r, row in scored if group_of([r.structure]) == group])
    summarise("all", everything)


if __name__ == "__main__":
    main()
