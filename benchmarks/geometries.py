"""Bond lengths after `asecalc.relax`, against coupled-cluster minima from QUEST and W4-17."""

import numpy as np
from ase import Atoms

from asecalc import DeltaCalculator, relax
from asecalc.errors import CalculatorError
from fragments.bonding import find_bonds
from training.records import read_extxyz

from .common import parser_for, uncorrected


def bond_errors(reference: Atoms, calculator: DeltaCalculator) -> np.ndarray:
    atoms = reference.copy()
    atoms.calc = calculator
    relax(atoms)
    bonds = find_bonds(reference.numbers, reference.positions)
    return np.array([atoms.get_distance(*bond) - reference.get_distance(*bond) for bond in bonds])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--max-atoms", type=int, default=100)
    arguments = parser.parse_args()
    calculators = {"corrected": DeltaCalculator(arguments.baseline), "bare": uncorrected(arguments.baseline)}
    for name in ("geometries_quest", "geometries_w417"):
        rows = []
        for reference in read_extxyz(arguments.data / f"forces/{name}/{name}.extxyz.gz"):
            if len(reference) <= arguments.max_atoms:
                try:
                    rows.append([bond_errors(reference, one) for one in calculators.values()])
                except CalculatorError as error:
                    print(f"{reference.info['mol_id']} failed: {error}")
        for label, errors in zip(calculators, 1000 * np.hstack(rows), strict=True):
            print(
                f"{name}, {label}: {len(rows)} molecules, {len(errors)} bonds; in mÅ, "
                f"MAE {np.abs(errors).mean():.1f}, median {np.median(np.abs(errors)):.1f}, "
                f"mean signed {errors.mean():+.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
