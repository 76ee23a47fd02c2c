import numpy as np
import pytest

from asecalc import Conditions, conformers, formation_enthalpy, rank, reaction_energy, thermochemistry
from asecalc.errors import InputError


@pytest.mark.parametrize(
    ("equation", "dh", "dg"),  # from the CRC Handbook's values for the gases
    [("C=C + H2 -> CC", -32.6, -24.0), ("C + 2 O2 → CO2 + 2H2O", -191.8, -191.4)],
)
def test_hydrogenation_and_combustion_match_experiment(equation, dh, dg):
    result = reaction_energy(equation, "xtb")
    assert (result.dh_kcalmol, result.dg_kcalmol) == pytest.approx((dh, dg), abs=0.6)
    assert {one.source for one in result.species} == {"xtb", "tabulated"}


def test_temperature_and_concentration_reach_the_result():
    def dg(*conditions):
        return reaction_energy("N2 + 3 H2 -> 2 NH3", conditions=Conditions(*conditions)).dg_kcalmol

    assert (dg(298.15), dg(700)) == pytest.approx((-7.8, 13.0), abs=0.2)  # JANAF
    assert dg(298.15, None, 1) - dg(298.15) == pytest.approx(-2 * 1.902, abs=0.01)


@pytest.mark.parametrize("baseline", ["xtb", "none"])
def test_what_both_sides_share_cancels_in_the_uncertainty(baseline):
    result = reaction_energy("BrSN(F)CCO + C -> BrSN(F)CC + CO", baseline, low_modes="harmonic")
    independent = np.linalg.norm([one.uncertainty_kcalmol for one in result.species])
    assert 0 < result.uncertainty_kcalmol < 0.6 * independent


@pytest.mark.parametrize(
    ("equation", "message"),
    [
        ("CCO -> C=C", r"H \(6 on the left, 4 on the right\) and O"),
        ("CO + 1/2 O2 -> CO2", "CO is methanol"),
        ("C=C + H2", "arrow"),
        ("C=C + -> CC", "missing"),
        ("[CH3] + [CH3] -> CC", r"\[CH3\]: .*radical"),
    ],
)
def test_a_bad_equation_gives_its_cause_before_any_calculation(equation, message, scfs):
    with pytest.raises(InputError, match=message):
        reaction_energy(equation)
    assert not scfs


def test_the_reaction_command_goes_on_after_a_bad_equation(run):
    status, [bad, good] = run("reaction", "CC -> C", "COC -> CCO", "--baseline", "none")
    assert "not balanced in C" in bad["error"]
    assert good["dh_kcalmol"] == pytest.approx(-12.1, abs=1)
    assert status == 1


def test_isomers_are_ranked_within_their_formula():
    places = rank([thermochemistry(smiles, "xtb") for smiles in ("C=CCC", "O", "C=C(C)C", "C/C=C/C")])
    assert [place.rank for place in places] == [3, 1, 1, 2]
    assert [place.relative_kcalmol for place in places] == pytest.approx([4.1, 0, 0, 1.5], abs=0.4)
    assert sum(place.population for place in places) == pytest.approx(2)


def test_the_conformers_of_butane():
    anti, gauche = (formation_enthalpy(atoms, "xtb").dhf298_kcalmol for atoms in conformers("CCCC"))
    assert gauche - anti == pytest.approx(0.67, abs=0.25)


def test_the_rank_command_weights_mirror_images_and_saves_the_structures(run, tmp_path):
    path = tmp_path / "butane.xyz"
    status, [anti, gauche] = run("rank", "CCCC", "--conformers", "--baseline", "xtb", "--structures", path)
    assert (status, anti["rank"], gauche["conformer"]) == (0, 1, 2)
    assert gauche["population"] == pytest.approx(0.35, abs=0.1)
    assert path.read_text().count("rank=") == 2
