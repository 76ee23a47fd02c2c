import json

import numpy as np
import pytest
from ase.build import molecule
from ase.calculators.singlepoint import SinglePointCalculator
from pyscf import dft, gto

from asecalc import correct, formation_enthalpy, read_output, uncorrected_thermal
from asecalc.cli import main
from asecalc.errors import InputError
from asecalc.units import BOHR, HARTREE

METHANOL_G4 = -48.09  # Das, Chakraborty and Ramakrishnan


@pytest.fixture(scope="module")
def methanol():
    return formation_enthalpy("CO", "xtb").atoms


def scf(atoms, xc, basis, cart=False):
    mol = gto.M(
        atom=list(zip(atoms.symbols, atoms.positions, strict=True)), basis=basis, cart=cart, verbose=0
    )
    return dft.RKS(mol, xc=xc)


@pytest.fixture(scope="module")
def b3lyp(methanol):
    return scf(methanol, "b3lyp", "6-31g*", cart=True).run()


@pytest.mark.parametrize(
    ("name", "g4"),  # from the same paper
    [
        ("g09_ethane_b3lyp_optfreq.log", -19.98),
        ("g16_isobutane_b3lyp_optfreq.log", -31.89),
        ("g16_h2o2_wb97xd_freq.log", -31.68),
        ("orca4_b3lyp_optfreq.out", -57.38),
        ("orca5_water_pbe0d3bj_sp.out", -57.38),
    ],
)
def test_real_outputs_at_calibrated_levels_need_no_scf(data_folder, scfs, name, g4):
    result = correct(data_folder / f"outputs/{name}.xz")
    assert (result.route, scfs) == ("calibrated", [])
    assert result.dhf298_kcalmol == pytest.approx(g4, abs=0.3)


@pytest.mark.parametrize(
    ("xc", "basis", "fitted", "level"),
    [
        ("b3lyp", "def2-svp", True, "B3LYP/def2-SVP"),
        ("b3lyp5", "def2-svp", False, "B3LYP(VWN5)/def2-SVP"),
        ("b3lyp", "6-31g*", False, "B3LYP/6-31G(d) 5D"),
        ("hf", "def2-svp", False, "HF/def2-SVP"),
        ("hyb_gga_xc_wb97x_d", "def2-tzvp", True, "ωB97X-D/def2-TZVP"),
    ],
)
def test_one_molecule_agrees_across_levels(methanol, xc, basis, fitted, level):
    field = scf(methanol, xc, basis)
    result = correct((field.density_fit() if fitted else field).run())
    assert (result.route, result.formation.baseline) == ("calibrated", level)
    assert result.dhf298_kcalmol == pytest.approx(METHANOL_G4, abs=0.25)
    assert result.uncertainty_kcalmol < 0.4


def test_dispersion_is_taken_off_whichever_it_is(methanol, b3lyp):
    from dftd3.ase import DFTD3

    for damping, name in (("d3bj", "D3(BJ)"), ("d3zero", "D3")):
        energy = b3lyp.e_tot * HARTREE + DFTD3(method="b3lyp", damping=damping).get_potential_energy(methanol)
        result = correct(methanol, f"B3LYP-{name}/6-31G*", energy_ev=energy)
        assert result.dhf298_kcalmol == pytest.approx(correct(b3lyp).dhf298_kcalmol, abs=0.01)


def test_a_single_point_off_the_minimum_gives_the_minimum_s_enthalpy(methanol, b3lyp):
    stretched = methanol.copy()
    stretched.positions *= 1.012
    field = scf(stretched, "b3lyp", "6-31g*", cart=True).run()
    assert (field.e_tot - b3lyp.e_tot) * 627.5 > 0.2
    assert (result := correct(field)).route == "calibrated"
    assert result.dhf298_kcalmol == pytest.approx(correct(b3lyp).dhf298_kcalmol, abs=0.08)


def test_a_single_point_on_a_barrier_is_relaxed():
    ethane = molecule("C2H6")
    ethane.rotate_dihedral(2, 0, 1, 5, 60, indices=[5, 6, 7])
    result = correct(scf(ethane, "b3lyp", "def2-svp").density_fit().run(), baseline="xtb")
    assert (result.route, round(result.dhf298_kcalmol)) == ("recomputed", -20)


@pytest.mark.parametrize("level", ["B3LYP5/6-31G*", "B3LYP/def2-SVP", "PBE0/def2-TZVP"])
def test_a_mislabelled_level_gives_no_number(methanol, b3lyp, level):
    atoms = methanol.copy()
    atoms.calc = SinglePointCalculator(atoms, energy=b3lyp.e_tot * HARTREE)
    assert correct(atoms, "B3LYP/6-31G*").route == "calibrated"
    with pytest.raises(InputError, match="should give"):
        correct(atoms, level)


def test_a_wrong_energy_in_a_file_is_not_used(output_text, tmp_path):
    (path := tmp_path / "a.log").write_text(
        output_text("g09_ethane_b3lyp_optfreq.log").replace("-79.830", "-79.840")
    )
    result = correct(path, baseline="xtb")
    assert (result.route, round(result.dhf298_kcalmol), result.raw_dhf298_kcalmol) == (
        "recomputed",
        -20,
        None,
    )
    assert "kcal/mol from what B3LYP/6-31G(d) should give" in result.reason


def test_an_unconverged_mean_field_is_refused(methanol):
    with pytest.raises(InputError, match="did not converge"):
        correct(scf(methanol, "hf", "def2-svp").run(max_cycle=1))


def test_qcschema_in_a_folder(run, methanol, b3lyp, tmp_path):
    geometry = {"symbols": list(methanol.symbols), "geometry": (methanol.positions / BOHR).ravel().tolist()}
    result = {"molecule": geometry, "model": {"method": "b3lyp", "basis": "6-31G*"}, "driver": "energy"}
    (tmp_path / "a.json").write_text(json.dumps(result | {"return_result": b3lyp.e_tot, "success": True}))
    (tmp_path / "b.json").write_text(json.dumps({"success": False, "error": {"error_message": "no memory"}}))
    (tmp_path / "notes.md").write_text("not an output")
    status, [good, bad] = run("correct", tmp_path)
    assert good["dhf298_kcalmol"] == pytest.approx(METHANOL_G4, abs=0.25)
    assert (good["level"], good["file_energy_hartree"], status) == ("B3LYP/6-31G(d)", b3lyp.e_tot, 1)
    assert "no memory" in bad["error"]


def test_refusals_name_their_cause_and_sound_runs_keep_their_values(run, data_folder):
    causes = {
        "g09_failed_maxsteps.log": "restart",
        "xtb_co2_ohess.out": "ends before",
        "xtb_ethylamine_sp.out": "no coordinates",
        "g16_qm9_003895_b3lypd3bj_optfreq.log": "fallen apart",
        "qchem5_ts_wb97xd3_multijob.out": "647i",
        "g16_methylperoxy_b3lyp_freq.log": "radical",
        "g16_c3h3clno2_anion_sp.log": "charge is -1",
        "g09_ethane_b3lyp_smd_sp.log": "",
    }
    status, rows = run(
        "correct", *(data_folder / f"outputs/{name}.xz" for name in causes), "--baseline", "xtb"
    )
    assert all(cause in row.get("error", "") for cause, row in zip(causes.values(), rows, strict=True))
    assert ["dhf298_kcalmol" in row for row in rows] == [False] * 7 + [True]
    assert ["uncorrected_g_hartree" in row for row in rows[4:7]] == [True, True, False]
    assert (rows[6]["file_energy_hartree"], status) == (-781.081211261, 1)
    assert "gas phase" in rows[7]["note"]


def test_the_table_shows_a_radical_s_values_beside_its_error(data_folder, capsys):
    main(["correct", str(data_folder / "outputs/g16_methylperoxy_b3lyp_freq.log.xz")])
    header, line = capsys.readouterr().out.splitlines()
    assert "uncorrected G" in header
    assert np.all([part in line for part in ("-190.291585", "error: ")])


def test_h_and_g_are_gaussian_s_where_no_mode_is_low(data_folder, output_text):
    from asecalc import Conditions

    text, run = (
        output_text("g16_h2o2_wb97xd_freq.log"),
        read_output(data_folder / "outputs/g16_h2o2_wb97xd_freq.log.xz"),
    )
    h, g, symmetry = (
        float(text.split(label)[1].split()[0])
        for label in ("thermal Enthalpies=", "thermal Free Energies=", "Rotational symmetry number")
    )
    ours = uncorrected_thermal(run, Conditions(298.15, 1.01325))
    expected = h, g + 0.000944 * np.log(2 / symmetry)  # H₂O₂ has a twofold axis, whatever was printed
    assert (ours.h_hartree, ours.g_hartree) == pytest.approx(expected, abs=1e-5)
