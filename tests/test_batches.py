import csv
import json

import cantera
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem

from asecalc.cli import main, thermo
from asecalc.workflows.tables import csv_text, read_table

TABLE = 'name,SMILES,note\nethanol,CCO,"a, b"\nbad,C1CC,\néther,COC,007\n'


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "in.csv").write_text(TABLE, encoding="utf-8")
    return path


@pytest.mark.parametrize(
    "content",
    [
        TABLE.encode(),
        TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace(",", ";").replace("a; b", "a, b").encode("cp1252"),
        TABLE.replace(",", "\t").replace("a\t b", "a, b").encode("utf-16"),
        f"My molecules, as SMILES strings\n\n{TABLE},,\n".encode(),
    ],
    ids=["clean", "Windows", "European Excel", "Unicode text", "title and empty row"],
)
def test_tables_as_people_save_them(run, tmp_path, content):
    (path := tmp_path / "in.csv").write_bytes(content)
    status, rows = run("thermo", path, "--baseline", "none")
    assert [(row["name"], row["note"]) for row in rows] == [
        ("ethanol", "a, b"),
        ("bad", ""),
        ("éther", "007"),
    ]
    assert [row.get("smiles") for row in rows] == ["CCO", None, "COC"]
    assert status == 1


def test_a_list_of_smiles_may_have_names_and_comments(run, tmp_path):
    (path := tmp_path / "in.smi").write_text("# solvents\nCC#N methyl cyanide\n\nO\n")
    _, rows = run("thermo", path, "--baseline", "none")
    assert [(row["input"], row["line"], row.get("name")) for row in rows] == [
        ("CC#N", 2, "methyl cyanide"),
        ("O", 4, None),
    ]


def test_sdf_properties_are_carried_and_never_replace_a_result(run, tmp_path):
    mol = Chem.MolFromSmiles("CCO")
    mol.SetProp("lot", "A-1")
    mol.SetProp("dhf298_kcalmol", "5")
    with Chem.SDWriter(str(path := tmp_path / "in.sdf")) as writer:
        writer.write(mol)
    _, [row] = run("thermo", path, "--baseline", "none")
    assert (row["lot"], row["input_dhf298_kcalmol"], round(row["dhf298_kcalmol"])) == ("A-1", "5", -56)


@settings(max_examples=50)
@given(st.lists(st.text("ab ,;\"\n|é'", min_size=1).map(lambda text: f"x{text}"), min_size=1, max_size=4))
def test_any_text_survives_a_trip_through_csv(notes):
    rows = read_table(csv_text([{"smiles": "C", "note": note} for note in notes]).replace("\r\n", "\n"))
    assert [row.columns["note"] for row in rows] == notes


def test_text_is_not_run_by_a_spreadsheet():
    [_, cells] = csv.reader(csv_text([{"a": "=1+1", "b": "@x", "c": "-1.5", "d": -2.0}]).splitlines())
    assert cells == ["'=1+1", "'@x", "-1.5", "-2.0"]


def test_an_interrupted_batch_resumes_without_repeating(run, table, tmp_path, monkeypatch):
    done, work = [], thermo._work

    def counted(arguments, molecule, report):
        done.append(molecule)
        if len(done) == 3:
            raise KeyboardInterrupt
        return work(arguments, molecule, report)

    monkeypatch.setattr(thermo, "_work", counted)
    command = ("thermo", table, "--baseline", "none", "-j", 1, "-o", output := tmp_path / "out.csv")
    assert run(*command)[0] == 130
    status, rows = run(*command)
    assert (status, done.count("CCO")) == (1, 1)
    saved = list(csv.DictReader(output.read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["name"], bool(row["error"])) for row in saved] == [("ethanol", 0), ("bad", 1), ("éther", 0)]
    assert float(saved[2]["dhf298_kcalmol"]) == rows[2]["dhf298_kcalmol"]

    run(*command, "--target", "experiment")
    assert done.count("CCO") == 2


def test_other_files_are_never_replaced(table, tmp_path, capsys):
    (other := tmp_path / "other.csv").write_text("mine")
    for output in (other, table):
        assert main(["thermo", str(table), "--baseline", "none", "-o", str(output)]) == 2
        assert "exists" in capsys.readouterr().err
    assert (other.read_text(), table.read_text(encoding="utf-8")) == ("mine", TABLE)


def test_a_rerun_replaces_only_the_exports_that_it_wrote(tmp_path):
    command = ["thermo", "O", "--baseline", "xtb", "-o", str(tmp_path / "out.csv"), "--cantera"]
    assert [main([*command, str(tmp_path / "ours.yaml")]) for _ in range(2)] == [0, 0]
    (other := tmp_path / "mechanism.yaml").write_text("mine")
    assert (main([*command, str(other)]), other.read_text()) == (2, "mine")


def test_workers_give_the_same_rows_in_the_same_order(run, table, tmp_path):
    command = ("thermo", table, "--baseline", "xtb")
    _, alone = run(*command, "-j", 1)
    _, shared = run(*command, "-j", 2, "-o", tmp_path / "out.json", "--cantera", tmp_path / "gas.yaml")
    expected = [row.get("g_kcalmol") for row in alone]
    assert [row.get("g_kcalmol") for row in shared] == pytest.approx(expected, abs=0.02)
    assert json.loads((tmp_path / "out.json").read_text()) == shared
    assert cantera.Solution(tmp_path / "gas.yaml").species_names == ["ethanol", "éther"]
