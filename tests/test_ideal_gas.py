from functools import cache

import cantera
import numpy as np
import pytest
from ase import units
from ase.build import molecule
from ase.thermochemistry import IdealGasThermo
from cantera import ck2yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import i0

from asecalc import cantera_yaml, chemkin, nasa7, thermochemistry
from asecalc.errors import InputError
from asecalc.thermo.ideal_gas import IdealGas, Rotor, moments_of
from asecalc.thermo.references import tabulated
from asecalc.units import WAVENUMBER

JOULES = 4184.0  # per kmol, in a cal/mol


@cache
def gas_of(smiles, low_modes="rotors"):
    return thermochemistry(smiles, "xtb", low_modes=low_modes)


@pytest.mark.parametrize(
    ("name", "geometry", "wavenumbers"),
    [("H2O", "nonlinear", [1595, 3657, 3756]), ("CO2", "linear", [667, 667, 1333, 2349])],
)
def test_the_harmonic_gas_agrees_with_ase(name, geometry, wavenumbers):
    atoms, quanta = molecule(name), WAVENUMBER * np.array(wavenumbers)
    theirs = IdealGasThermo(quanta, geometry, atoms=atoms, symmetrynumber=2, spin=0)
    gas = IdealGas(atoms.get_masses().sum(), moments_of(atoms), quanta, np.array([0.5]))
    enthalpy, entropy, _ = gas.thermal(700, 3e5)
    assert enthalpy == pytest.approx(theirs.get_enthalpy(700, verbose=False) - quanta.sum() / 2)
    assert entropy == pytest.approx(theirs.get_entropy(700, 3e5, verbose=False))


def test_a_rotor_with_a_cosine_potential_has_the_closed_form_of_pitzer_and_gwinn():
    barrier, kt = 0.12, units.kB * 400
    potential = barrier / 2 * (1 - np.cos(np.linspace(0, 2 * np.pi, 72, endpoint=False)))
    rigid = 30.0, np.array([6.0, 25, 25]), np.array([0.036]), np.ones(1)
    rotors = (Rotor(potential, compliance=2 / (9 * barrier)),)
    (h0, s0, _), (h, s, _) = (IdealGas(*rigid, rotors=some).thermal(400, 1e5) for some in ((), rotors))
    x = barrier / (2 * kt)
    expected = 3 * np.sqrt(2 * np.pi * x) * np.exp(-x) * i0(x)  # three wells
    assert np.exp((400 * (s - s0) - (h - h0)) / kt) == pytest.approx(expected)


@settings(max_examples=15)
@given(st.sampled_from(["rotors", "quasi-harmonic", "harmonic"]), st.floats(60, 3000))
def test_h_s_and_cp_obey_thermodynamics(low_modes, temperature):
    colder, here, hotter = (gas_of("CCO", low_modes).at(temperature + step) for step in (-0.05, 0, 0.05))
    assert 1e4 * (hotter.h_kcalmol - colder.h_kcalmol) == pytest.approx(here.cp_calmolk, rel=1e-4)
    assert 1e4 * (colder.g_kcalmol - hotter.g_kcalmol) == pytest.approx(here.s_calmolk, rel=1e-4)


@pytest.mark.parametrize(
    ("smiles", "entropy", "capacity"),  # J/mol/K, from the CRC Handbook
    [
        ("C", 186.3, 35.7),
        ("C#C", 200.9, 44.0),
        ("CC", 229.2, 52.5),
        ("CO", 239.9, 44.1),
        ("CCO", 281.6, 65.6),
        ("c1ccccc1", 269.2, 82.4),
        ("ClC(Cl)Cl", 295.7, 65.7),
    ],
)
def test_entropies_and_heat_capacities_match_experiment(smiles, entropy, capacity):
    state = gas_of(smiles).at()
    assert (state.s_calmolk, state.cp_calmolk) == pytest.approx((entropy / 4.184, capacity / 4.184), abs=0.6)


@pytest.mark.parametrize(("smiles", "kjmol"), [("C", 7.98), ("CO", 10.89), ("c1ccccc1", 17.5)])  # ATcT
def test_the_step_from_298_to_0_kelvin_matches_experiment(smiles, kjmol):
    gas = gas_of(smiles)
    assert gas.dhf0_kcalmol - gas.formation.dhf298_kcalmol == pytest.approx(kjmol / 4.184, abs=0.12)


def test_one_molar_costs_1_89_kcal_a_mole_more_than_one_atmosphere():
    gas = gas_of("C")
    shift = gas.at(concentration_molar=1).g_kcalmol - gas.at(pressure_bar=1.01325).g_kcalmol
    assert shift == pytest.approx(1.894, abs=0.001)


@pytest.mark.parametrize("conditions", [(0,), (float("nan"),), (300, -1), (300, 1, 1), (300, None, 0)])
def test_impossible_conditions_are_refused(conditions):
    with pytest.raises(InputError):
        gas_of("C").at(*conditions)


@pytest.mark.parametrize(
    ("text", "name"),
    [(name, name) for name in ("H2", "N2", "O2", "F2", "H2O", "NH3", "CO2", "N2O", "NO2", "SO2", "O3", "H2S")]
    + [("Cl2", "CL2"), ("Cl", "HCL"), ("[C-]#[O+]", "CO"), ("[N]=O", "NO")],
)
def test_tabulated_gases_agree_with_nasa(text, name):
    [theirs] = [species.thermo for species in nasa_species() if species.name == name]
    for temperature in (298.15, 600):
        state = tabulated(text).at(temperature)
        assert state.h_kcalmol == pytest.approx(theirs.h(temperature) / JOULES / 1e3, abs=0.25)
        assert state.s_calmolk == pytest.approx(theirs.s(temperature) / JOULES, abs=0.15)


@cache
def nasa_species():
    return cantera.Species.list_from_file("nasa_gas.yaml")


@pytest.mark.parametrize("kind", ["cantera", "chemkin"])
def test_cantera_reads_the_polynomials_back(kind, tmp_path):
    named = [("no", "CCO"), ("no", "C"), ("end: a very long name, éthane", "CC"), ("1", "OC(F)Cl")]
    fits, path = [(name, nasa7(gas_of(smiles))) for name, smiles in named], tmp_path / "gas.yaml"
    if kind == "cantera":
        path.write_text(cantera_yaml(fits), encoding="utf-8")
        assert cantera.Solution(path).species_names[0] == "no"
    else:
        (thermo := tmp_path / "therm.dat").write_text(chemkin(fits))
        ck2yaml.convert(None, thermo_file=str(thermo), out_name=str(path), quiet=True)
    for species, (_, smiles) in zip(cantera.Species.list_from_file(str(path)), named, strict=True):
        assert species.composition == gas_of(smiles).composition
        for temperature in (200, 298.15, 999, 1001, 3000):
            state = gas_of(smiles).at(temperature, species.thermo.reference_pressure / 1e5)
            assert species.thermo.h(temperature) / JOULES / 1e3 == pytest.approx(state.h_kcalmol, abs=0.06)
            assert species.thermo.s(temperature) / JOULES == pytest.approx(state.s_calmolk, abs=0.08)
            assert species.thermo.cp(temperature) / JOULES == pytest.approx(state.cp_calmolk, rel=0.025)
