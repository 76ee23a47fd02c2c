import csv
import gzip
import lzma
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asecalc import read_output
from asecalc.baselines.d2 import damped_d2
from asecalc.errors import InputError
from asecalc.outputs.spelling import parse_level
from asecalc.structure import Structure
from asecalc.units import HARTREE
from training.datasets import DEFAULT_DATA

INDEX = DEFAULT_DATA / "outputs/index.csv"
ROWS = list(csv.DictReader(INDEX.read_text().splitlines())) if INDEX.exists() else []
# The index takes these from a summary whose labels are shifted. Here: the archive's value, less the ZPE.
SHIFTED = {
    "g16_methanol_g4.log.xz": -115.6517642 - 0.050463,
    "g16_methanol_g4mp2.log.xz": -115.571053 - 0.050463,
}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
def test_real_outputs_agree_with_their_index(row):
    run = read_output(INDEX.with_name(row["file"]))
    assert bool(run.failure) == any(word in row["special"] for word in ("FAILED", "TRUNCATED"))
    if not run.failure:
        energy = SHIFTED.get(row["file"], float(row["electronic_energy_hartree"]))
        assert run.energy_hartree == pytest.approx(energy, abs=1e-6)
        assert (run.charge, run.multiplicity) == (int(row["charge"]), int(row["multiplicity"]))
        assert bool(run.solvent) == any(model in row["level_of_theory"] for model in ("SMD", "PCM", "GBSA"))
        assert (run.frequencies_cm1 is not None) == bool(row["zpe_hartree"])
        if "no coordinates" not in row["special"]:
            assert Structure(run.numbers, run.positions).to_atoms().get_chemical_formula() == row["formula"]


@pytest.mark.parametrize(
    ("name", "level"),
    [
        ("g16_benzene_m062x_optfreq.log", "M06-2X-D3/def2-TZVPP"),
        ("g16_qm9_131200_b3lypd3bj_optfreq.log", "B3LYP-D3(BJ)/6-311+G(d,p)"),
        ("g16_methanol_pbe0_pcm_optfreq.log", "PBE0/cc-pVTZ PCM(chloroform)"),
        ("orca4_b3lyp_optfreq.out", "B3LYP(VWN5)/def2-TZVP"),
        ("orca4_b3lypg_freq.out", "B3LYP/SV(P)"),
        ("orca4_ch3ooh_dlpno_sp.out", "DLPNO-CCSD(T)/def2-TZVP"),
        ("psi4_b3lyp_optfreq.out", "B3LYP/6-31G(d,p)"),
        ("qchem4_ethane_wb97xd3_freq.out", "ωB97X-D3/6-311+G(d,p)"),
        ("qchem5_butane_pbe0_force.out", "PBE0-D3(BJ)/def2-SVP"),
    ],
)
def test_levels_are_recognised(output_text, tmp_path, name, level):
    (path := tmp_path / "run.txt").write_text(output_text(name))
    assert read_output(path).level == level


@pytest.mark.parametrize(
    "spellings",
    [
        ("B3LYP/6-31G(d)", "b3lyp/6-31g*", "B3LYP/G/6-31G(D)", " b3lypg / 6-31G* "),
        ("PBE0-D3(BJ)/def2-TZVP", "pbe1pbe-gd3bj/Def2TZVP", "PBE0 D3BJ/def2_tzvp"),
        ("ωB97X-D/def2-TZVP", "wB97XD/def2TZVP", "omegaB97X-D/def2-tzvp"),
        ("ωB97X-D3/def2-TZVP", "wb97xd3/def2tzvp"),
        ("M06-2X-D3/6-311+G(d,p)", "m062x-d3zero/6-311+G**", "M06-2X-D3(0)/6-311+G(d_p)"),
        ("r2SCAN-3c", "R2SCAN3C"),
    ],
)
def test_spellings_of_one_level(spellings):
    assert {str(parse_level(text)) for text in spellings} == {spellings[0]}


def test_the_damped_d2_term_is_gaussian_s(data_folder):
    run = read_output(data_folder / "outputs/g16_h2o2_wb97xd_freq.log.xz")
    assert damped_d2(Structure(run.numbers, run.positions))[0] / HARTREE == pytest.approx(
        -0.0002309347, rel=1e-3
    )
    run = read_output(data_folder / "outputs/g16_thiocresol_wb97xd_optfreq.log.xz")
    assert damped_d2(Structure(run.numbers, run.positions))[0] / HARTREE == pytest.approx(
        run.empirical_hartree, rel=1e-3
    )


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("windows.LOG", lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")),
        ("powershell.log", lambda text: text.encode("utf-16")),
        (
            "latin.log.gz",
            lambda text: gzip.compress(("Job début\n" + text + "\nwall time: 1 h\n").encode("cp1252")),
        ),
    ],
)
def test_outputs_as_people_keep_them(output_text, tmp_path, name, saved):
    (path := tmp_path / name).write_bytes(saved(output_text("g09_ethane_b3lyp_optfreq.log")))
    run = read_output(path)
    assert (run.energy_hartree, len(run.frequencies_cm1), run.failure) == (-79.8304209466, 18, None)


@settings(max_examples=40)
@given(st.sampled_from([row["file"] for row in ROWS] or [None]), st.floats(0.02, 0.97))
def test_a_file_that_was_cut_short_is_never_sound(data_folder, tmp_path_factory, name, kept):
    text = lzma.decompress((data_folder / "outputs" / name).read_bytes())
    (path := tmp_path_factory.getbasetemp() / "cut.log").write_bytes(text[: int(kept * len(text))])
    try:
        assert read_output(path).failure
    except InputError as error:
        assert "no output" in str(error)


def test_frequencies_from_another_geometry_are_not_used(output_text, tmp_path):
    first, second = output_text("g16_ts_ch4_oh_b3lyp_freq.log"), output_text("g09_ethane_b3lyp_smd_sp.log")
    (path := tmp_path / "both.log").write_text(first + second)
    run = read_output(path)
    assert (run.energy_hartree, run.frequencies_cm1) == (-79.8583990481, None)


def test_a_long_output_is_read_in_bounded_memory(output_text, tmp_path):
    before, mark, after = output_text("g16_h2o2_wb97xd_freq.log").partition(" Harmonic frequencies")
    with gzip.open(path := tmp_path / "long.log.gz", "wt", compresslevel=1) as file:
        file.writelines([before, *[(" 0.12345" * 500 + "\n") * 250] * 200, mark, after])
    read_output(INDEX.with_name("g16_h2o2_wb97xd_freq.log.xz"))
    tracemalloc.start()
    run, (_, peak) = read_output(path), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (run.energy_hartree, len(run.frequencies_cm1)) == (-151.566948079, 6)
    assert peak < 100e6


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.log", b"", "empty"),
        ("a.log", b"3\n\nO 0 0 0\n", "no output of Gaussian"),
        ("a.log.xz", lzma.compress(bytes(range(256)) * 9)[:-30], "compressed file is damaged"),
        ("a.json", b'{"molecule": {"symbols": ["H"]', "damaged"),
        ("a.json", b'{"name": 1}', "not a QCSchema"),
    ],
)
def test_other_files_give_their_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_output(tmp_path / name)
