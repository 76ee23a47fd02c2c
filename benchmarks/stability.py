"""Whether test molecules survive hot dynamics on the `xtb` tier, and how well it conserves energy."""

import tempfile
from pathlib import Path

import ase.io
import numpy as np
from ase import Atoms

from asecalc import DeltaCalculator, DynamicsSettings, relax, run_dynamics
from asecalc.errors import CalculatorError
from fragments.bonding import find_bonds
from training.datasets import Datasets

from .common import parser_for


def run(atoms: Atoms, picoseconds: float, settings: DynamicsSettings) -> tuple[float, bool]:
    """The drift, and whether the last frame, once relaxed, is still the same molecule."""
    atoms, bonds = atoms.copy(), find_bonds(atoms.numbers, atoms.positions)
    atoms.calc = DeltaCalculator("xtb")
    with tempfile.TemporaryDirectory() as folder:
        steps = round(1000 * picoseconds / settings.timestep_fs)
        summary = run_dynamics(atoms, steps, Path(folder) / "md.traj", settings)
        last = ase.io.read(summary.trajectory)
    last.calc = atoms.calc
    relax(last, fmax=0.1)
    return summary.drift_mev_per_atom_ps, find_bonds(last.numbers, last.positions) == bonds


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--molecules", type=int, default=20)
    parser.add_argument("--ps", type=float, default=20.0, help="at 1,000 K; 0 measures the drift only")
    arguments = parser.parse_args()
    tests = [r for r in Datasets(arguments.data).ppe if r.split == "test" and 7 <= len(r.structure) <= 12]
    chosen = [tests[i] for i in np.random.default_rng(0).permutation(len(tests))[: arguments.molecules]]
    for record in chosen[:5]:
        drift, _ = run(record.structure.to_atoms(), 2.0, DynamicsSettings("nve", temperature_k=600))
        print(f"{record.smiles}: NVE at 0.5 fs drifts by {drift:+.4f} meV/atom/ps", flush=True)
    hot = DynamicsSettings("nvt", temperature_k=1000, timestep_fs=1.0, interval=100)
    for record in chosen if arguments.ps else ():
        try:
            outcome = "survived" if run(record.structure.to_atoms(), arguments.ps, hot)[1] else "reacted"
        except CalculatorError as error:
            outcome = f"failed: {error}"
        print(f"{record.smiles}: {arguments.ps} ps at 1,000 K: {outcome}", flush=True)


if __name__ == "__main__":
    main()
