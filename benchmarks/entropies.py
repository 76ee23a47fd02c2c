"""S and Cp at 298.15 K and 1 bar against the measured values in the `chemicals` package."""

import argparse
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from chemicals.heat_capacity import Cp_data_Poling, CRC_standard_data
from chemicals.identifiers import int_to_CAS, search_chemical
from chemicals.miscdata import webbook_data
from rdkit import Chem, rdBase

from asecalc import thermochemistry
from asecalc.errors import CalculatorError
from asecalc.learn.calibration import Z95
from asecalc.thermo.scope import checked_smiles
from asecalc.workflows.thermochemistry import LOW_MODES
from training.split import smiles_keys, split_of_keys

JOULES = 4.184


class Measured(NamedTuple):
    smiles: str
    s_calmolk: float
    cp_calmolk: float


def measured(splits: tuple[str, ...]) -> Iterator[Measured]:
    """Compounds of carbon that are in scope and have both values; the CRC Handbook's go first."""
    entropies = (
        CRC_standard_data["S0g"].dropna().combine_first(webbook_data["S0g"].dropna().rename(int_to_CAS))
    )
    capacities = CRC_standard_data["Cpg"].dropna().combine_first(Cp_data_Poling["Cpg"].dropna())
    for cas in entropies.index.intersection(capacities.index):
        try:
            if search_chemical(cas).CASs != cas:
                continue  # the search fell back on a synonym, and would pair ClO's values with a drug
            with rdBase.BlockLogs():
                mol = Chem.MolFromInchi(f"InChI=1S/{search_chemical(cas).InChI}")
                written = Chem.MolFromSmiles(search_chemical(cas).smiles)
            if mol is None or written is None:
                continue
            # InChI knows cis from trans, but moves the hydrogens of amides.
            stereo = any(bond.GetStereo() for bond in mol.GetBonds()) or "@" in Chem.MolToSmiles(mol)
            smiles = Chem.MolToSmiles(checked_smiles(Chem.MolToSmiles(mol if stereo else written)))
        except (ValueError, CalculatorError):
            continue
        if mol.HasSubstructMatch(Chem.MolFromSmarts("[#6]")) and split_of_keys(smiles_keys(smiles)) in splits:
            yield Measured(smiles, entropies[cas] / JOULES, capacities[cas] / JOULES)


def report(molecules: list[Measured], low_modes: str) -> None:
    rows = {}
    for smiles, entropy, capacity in molecules:
        try:
            gas = thermochemistry(smiles, "xtb", low_modes=low_modes)
        except CalculatorError as error:
            print(f"  refused {smiles}: {error}")
            continue
        state = gas.at()
        rows[smiles] = state.s_calmolk - entropy, state.cp_calmolk - capacity, gas.entropy_uncertainty_calmolk
    s, cp, std = np.transpose(list(rows.values()))
    print(
        f"{low_modes}: n = {len(s)}; S: MAE {np.abs(s).mean():.2f}, mean signed {s.mean():+.2f}, "
        f"{np.mean(np.abs(s) < Z95 * std):.0%} inside the 95% interval; "
        f"Cp: MAE {np.abs(cp).mean():.2f}, mean signed {cp.mean():+.2f} cal/mol/K"
    )
    for smiles in sorted(rows, key=lambda smiles: -abs(rows[smiles][0]))[:4]:
        print(f"  S {rows[smiles][0]:+.1f}, Cp {rows[smiles][1]:+.1f}  {smiles}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--low-modes", nargs="+", choices=LOW_MODES, default=LOW_MODES)
    # The frequency scale and the floor were chosen on the training split.
    molecules = list(measured(("validation", "test")))
    for low_modes in parser.parse_args().low_modes:
        report(molecules, low_modes)


if __name__ == "__main__":
    main()
