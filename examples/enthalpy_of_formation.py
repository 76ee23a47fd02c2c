"""Enthalpies of formation of two isomers, one from a SMILES and one from a structure."""

from ase.build import molecule

from asecalc import formation_enthalpy

results = {"ethanol": formation_enthalpy("CCO"), "dimethyl ether": formation_enthalpy(molecule("CH3OCH3"))}
for name, result in results.items():
    print(
        f"{name:15} {result.smiles}  {result.dhf298_kcalmol:.2f} ± {result.uncertainty_kcalmol:.2f} kcal/mol"
    )
