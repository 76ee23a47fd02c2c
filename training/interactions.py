"""Compute interaction energies of random dimers: `python -m training.interactions FIRST LAST >> FILE`.

The level is counterpoise-corrected B3LYP-D3(BJ) with def2-SVPD, without the diffuse functions on hydrogen.
Unlike ωB97M in def2-TZVPP, it has next to no basis-set superposition error.
"""

import argparse
import json
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from ase import Atoms
from pyscf import gto
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from asecalc import DeltaCalculator, relax
from asecalc.baselines import create_baseline
from asecalc.baselines.empirical import empirical_terms
from asecalc.baselines.levels import B3LYP
from asecalc.baselines.scf import run_scf
from asecalc.structure import Structure
from asecalc.thermo.conformers import candidate_conformers
from asecalc.units import HARTREE
from fragments.graph import parse_smiles

from .split import split_of

# No dimer has two of these, which keeps the S66 benchmark out of training.
_IN_S66 = "O O O CO CN C=C C#C c1ccccc1 c1ccccc1 c1ccncc1 CC(=O)O CC(N)=O".split()
_OTHERS = (
    "N C=O CC=O CC#N C#N O=CO O=CO NC=O NC=O COC CCO C CC CCC CCC CC(C)C CCCC C1CC1 C1CCC1 CC=C CC#C C=CC=C "
    "CC(C)=O COC=O CNC=O NC(N)=O CNC NCC c1ccoc1 c1cc[nH]c1 c1cnc[nH]1 c1cncnc1 O=C=O C[N+](=O)[O-] "
    "F Cl S CF FCF CCl CBr CS CSC CS(C)=O c1ccsc1"
).split()
_MAX_HEAVY_ATOMS = 9
_BASIS = {"default": "def2-svpd", "H": "def2-svp"}


@cache
def _monomer(smiles: str) -> Atoms:
    atoms = candidate_conformers(parse_smiles(smiles))[0][0].to_atoms()
    atoms.calc = DeltaCalculator("xtb")
    relax(atoms)
    atoms.positions -= atoms.positions.mean(axis=0)
    return atoms


def random_dimer(seed: int) -> tuple[str, Structure, int]:
    """Its SMILES, its structure near a minimum of GFN2-xTB, and the number of atoms of the first molecule."""
    rng = np.random.default_rng(seed)
    while True:
        names = str(rng.choice(_IN_S66 * 2 + _OTHERS)), str(rng.choice(_OTHERS))
        first, second = map(_monomer, names)
        is_small = np.count_nonzero((first + second).numbers > 1) <= _MAX_HEAVY_ATOMS
        if is_small and all(split_of(Structure.from_atoms(part)) != "test" for part in (first, second)):
            break

    def placed() -> Structure:
        positions, direction = Rotation.random(rng=rng).apply(second.positions), rng.normal(size=3)
        while cdist(first.positions, positions).min() < 2.3:
            positions += 0.1 * direction / np.linalg.norm(direction)
        return Structure((first + second).numbers, np.r_[first.positions, positions])

    engine = create_baseline("xtb")
    atoms = min((placed() for _ in range(8)), key=lambda dimer: engine.solve(dimer).energy).to_atoms()
    atoms.calc = DeltaCalculator("xtb")
    relax(atoms, fmax=0.02)
    one, other = np.split(atoms.positions, [len(first)])
    axis = other.mean(axis=0) - one.mean(axis=0)
    other += rng.uniform(-0.15, 0.3) * axis / np.linalg.norm(axis)
    return ".".join(names), Structure(atoms.numbers, np.r_[one, other].round(5)), len(first)


def label(seed: int) -> dict[str, Any]:
    """Interaction energies in hartree, complete with their empirical terms."""
    smiles, dimer, n_first = random_dimer(seed)
    first = np.arange(len(dimer)) < n_first
    level, energies = replace(B3LYP, gcp=None), {"counterpoise": 0.0, "b3lyp": 0.0, "hf": 0.0}
    for sign, present in ((1, first | ~first), (-1, first), (-1, ~first)):
        part = Structure(dimer.numbers[present], dimer.positions[present])
        symbols = [
            s if real else f"ghost-{s}" for s, real in zip(dimer.to_atoms().symbols, present, strict=True)
        ]
        basis = {symbol: _BASIS.get(symbol.removeprefix("ghost-"), _BASIS["default"]) for symbol in symbols}
        mol = gto.M(atom=list(zip(symbols, dimer.positions, strict=True)), basis=basis, verbose=0)
        energies["counterpoise"] += sign * (
            run_scf(mol, level).e_tot + empirical_terms(level, part)[0] / HARTREE
        )
        for baseline in ("b3lyp", "hf"):
            energies[baseline] += sign * create_baseline(baseline).solve(part).energy / HARTREE
    geometry = {"Z": dimer.numbers.tolist(), "R": dimer.positions.tolist(), "n_first": n_first}
    return {"id": f"dimer-{seed}", "smiles": smiles, "interaction": energies} | geometry


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int)
    arguments = parser.parse_args()
    for seed in range(arguments.first, arguments.last + 1):
        print(json.dumps(label(seed)), flush=True)


if __name__ == "__main__":
    main()
