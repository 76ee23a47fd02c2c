import ase.io
import pytest
from pyscf import gto, scf

from asecalc import calibrate, correct, formation_enthalpy
from asecalc.errors import InputError
from asecalc.workflows.standards import standard_at


def test_a_new_level_from_pyscf_to_a_corrected_number(run, tmp_path):
    command = ("calibrate", "HF/3-21G", "--folder", tmp_path, "--elements", "O", "-n", 24)
    status, [row] = run(*command)
    assert (status, row["level"], row["elements"], row["n_training"]) == (0, "HF/3-21G", ["H", "C", "O"], 24)
    assert row["curve"][0]["cv_mae_kcalmol"] > row["cv_mae_kcalmol"] > 0
    assert run("models", "--model", row["model"])[1][0]["level"] == "HF/3-21G"

    expected = formation_enthalpy("CCC(=O)OCC(C)C", "xtb")  # larger than any that `calibrate` can choose
    atoms = list(zip(expected.atoms.symbols, expected.atoms.positions, strict=True))
    field = scf.RHF(gto.M(atom=atoms, basis="3-21g", verbose=0)).density_fit("def2-universal-jkfit").run()
    result = correct(field, models=[row["model"]])
    assert result.route == "calibrated"
    assert abs(result.dhf298_kcalmol - expected.dhf298_kcalmol) < min(3 * result.uncertainty_kcalmol, 4)

    with pytest.raises(InputError, match="folder of its own"):
        calibrate("HF/STO-3G", folder=tmp_path, elements=["O"], n=12)


def test_inputs_are_written_once_and_can_be_read(tmp_path):
    state = calibrate("M062X/cc-pVTZ", "gaussian", tmp_path, n=20, like=["CSC"], keywords="int=ultrafine")
    paths = sorted(tmp_path.iterdir())
    assert (state.n_waiting, state.level, len(paths)) == (20, None, 20)
    frames = [ase.io.read(path, format="gaussian-in") for path in paths]
    assert all(standard_at(atoms.numbers, atoms.positions) for atoms in frames)
    assert {symbol for atoms in frames for symbol in atoms.symbols} == {"H", "C", "S"}

    paths[0].write_text("edited")
    calibrate("M062X/cc-pVTZ", "gaussian", tmp_path, n=22, like=["CSC"])
    assert (paths[0].read_text(), len(list(tmp_path.iterdir()))) == ("edited", 22)


def test_an_output_of_another_geometry_is_named(output_text, tmp_path):
    (tmp_path / "mine.log").write_text(output_text("g09_ethane_b3lyp_optfreq.log"))
    [cause] = calibrate("B3LYP/6-31G*", "gaussian", tmp_path).unusable.values()
    assert "geometry" in cause


@pytest.mark.parametrize(
    ("options", "message"),
    [({"n": 5}, "at least 16"), ({"elements": ["Fe"]}, "unsupported element Fe"), ({"n": 9999}, "only")],
)
def test_impossible_requests_write_nothing(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        calibrate("PBE/def2-SVP", "orca", tmp_path / "new", **options)
    assert not list(tmp_path.iterdir())
