"""What density fitting does to an energy: `python -m training.ladder.integrals`."""

import gzip
import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from pyscf import df, scf

from asecalc.baselines.any_level import mean_field, molecule
from asecalc.outputs.spelling import parse_level
from asecalc.structure import Structure
from asecalc.units import HARTREE
from asecalc.workflows.level_calculator import level_of
from asecalc.workflows.level_fit import by_element
from asecalc.workflows.minima import best_conformer

from ..datasets import PROJECT, json_lines

INTEGRALS = PROJECT / "data/integrals.jsonl.gz"
_SMILES = (
    "[H][H] CC C=C C#C CO C=O CN C#N N O CF FCF CCl ClCCl CS O=S=O CBr Br NC=O O=CO c1ccoc1 CC#N".split()
)
_BASES = ("def2-svp", "6-31g(d)", "6-31g(d) 5d", "6-31g(d,p)", "6-311+g(d,p)", "def2-mtzvpp", "def2-tzvp")


def measured(structure: Structure, basis: str) -> dict[str, Any]:
    """In hartree above def2-universal-jkfit, to first order: exact J and K, and J fitted as ORCA does."""
    level = level_of(parse_level(f"hf/{basis}"))
    field = mean_field(mol := molecule(structure, level), level).run(conv_tol=1e-6)
    density = field.make_rdm1()
    (j, k), (exact_j, exact_k) = field.get_jk(dm=density), scf.hf.get_jk(mol, density)
    small_j = df.DF(mol, "def2-universal-jfit").get_jk(density, with_k=False)[0]
    changes = {"J": (exact_j - j) / 2, "K": (k - exact_k) / 4, "small J": (small_j - j) / 2}
    energies = {name: round(float(np.vdot(matrix, density)), 8) for name, matrix in changes.items()}
    return {"basis": basis, "Z": structure.numbers.tolist()} | energies


def offsets(basis: str, exchange: float) -> dict[str, dict[str, float]]:
    """`CalibratedLevel.integrals`, for a functional with this share of exact exchange at short range."""
    rows = [row for row in json_lines(INTEGRALS) if row["basis"] == basis]
    structures = [Structure(np.array(row["Z"]), np.empty(0)) for row in rows]
    return {
        kind: by_element(structures, np.array([row[j] + exchange * row["K"] for row in rows]) * HARTREE)
        for kind, j in (("exact", "J"), ("coulomb fitted", "small J"))
    }


def _rows() -> Iterator[dict[str, Any]]:
    for smiles in _SMILES:
        structure = Structure.from_atoms(best_conformer(smiles, lambda stage: None))
        for basis in _BASES:
            if "Br" not in smiles or basis.startswith("def2"):
                yield {"smiles": smiles} | measured(structure, basis)


if __name__ == "__main__":
    with gzip.open(INTEGRALS, "wt") as file:
        file.writelines(f"{json.dumps(row)}\n" for row in _rows())
