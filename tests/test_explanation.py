from pathlib import Path
from xml.etree import ElementTree

import pytest

from asecalc import classical_cbh, explain, formation_enthalpy
from asecalc.errors import InputError


def test_the_graph_s_shares_add_up_to_the_enthalpy():
    result = formation_enthalpy("CC(=O)Nc1ccccc1", "none", target="experiment")
    assert sum(share.kcalmol for share in explain(result).shares) == pytest.approx(result.dhf298_kcalmol)


def test_shares_explain_the_difference_between_the_corrections_of_isomers():
    def unexplained(smiles):
        result = formation_enthalpy(smiles, "xtb")
        nuclear_and_constants = result.dhf298_kcalmol - 23.0605 * result.baseline_energy_ev
        return nuclear_and_constants - sum(share.kcalmol for share in explain(result).shares)

    # The corrections differ by several kcal/mol, and the zero-point energies by a few tenths.
    assert unexplained("CCO") == pytest.approx(unexplained("COC"), abs=0.5)


def test_explain_gives_a_table_and_a_picture(run, tmp_path):
    _, rows = run("thermo", "CC(C)=O", "[H][H]", "--baseline", "xtb", "--explain", "--pictures", tmp_path)
    shares = rows[0]["fragments"]
    assert sorted(share["fragment"] for share in shares) == ["C=O", "CC", "CC", "CC(C)=O"]
    assert len({round(share["kcalmol"], 1) for share in shares if share["fragment"] == "CC"}) == 1
    assert all(ElementTree.parse(Path(row["picture"])).getroot().tag.endswith("svg") for row in rows)


def test_the_classical_corrections_improve_with_the_rung():
    result, g4 = formation_enthalpy("CC(C)CO", "hf"), -67.67
    first, second = (abs(classical_cbh(result, rung) - g4) for rung in (1, 2))
    assert second < min(first, 1)


def test_a_missing_reference_fragment_is_named(run):
    with pytest.raises(InputError, match=r"lacks .*Br"):
        classical_cbh(formation_enthalpy("FSN(Br)OCl", "xtb"), 2)
    _, [row] = run("thermo", "FSN(Br)OCl", "--baseline", "xtb", "--cbh")
    assert row["dhf298_cbh2_kcalmol"] is None
    assert "lacks" in row["cbh_note"]
