"""`relax` and `vibrations`: the same answers as the plain ways, from fewer SCFs."""

import numpy as np
import pytest
from ase.calculators.emt import EMT
from ase.constraints import FixAtoms, FixInternals
from ase.optimize import BFGS
from ase.vibrations import Vibrations
from molecules import embedded, on_tier

import asecalc
from asecalc import DeltaCalculator
from asecalc.errors import CalculationFailed, InputError, SCFError
from asecalc.workflows.surrogate import Surrogate


@pytest.mark.parametrize("smiles", ["CC(=O)NCC#N", "CCOC(=O)CC", "C1CCCCC1CO"])
def test_relax_reaches_the_minimum_of_bfgs_in_fewer_steps(smiles, monkeypatch):
    calls, calculate = [], DeltaCalculator.calculate
    monkeypatch.setattr(DeltaCalculator, "calculate", lambda *args: calls.append(1) or calculate(*args))
    ours, theirs = (on_tier("xtb", embedded(smiles, 0.02)) for _ in range(2))
    asecalc.relax(ours, fmax=0.005)
    our_calls = len(calls)
    BFGS(theirs, logfile=None).run(fmax=0.005)
    assert our_calls < len(calls) - our_calls
    assert ours.get_potential_energy() == pytest.approx(theirs.get_potential_energy(), abs=2e-3)


def test_relax_honours_constraints_and_says_when_it_stops_short():
    ethanol = on_tier("xtb", embedded("CCO", 0.05))
    ethanol.set_constraint(FixAtoms([0, 1]))
    before = ethanol.get_positions()
    with pytest.raises(CalculationFailed, match="after 1 steps"):
        asecalc.relax(ethanol, steps=1)
    asecalc.relax(ethanol)
    assert np.array_equal(ethanol.positions[:2], before[:2])
    assert np.abs(ethanol.get_forces()).max() < 0.01


@pytest.mark.parametrize(("baseline", "smiles"), [("b3lyp", "CO"), ("hf", "CC=O"), ("hf", "[O-]C=O")])
def test_an_scf_surface_relaxes_in_a_few_gradients(baseline, smiles, scfs):
    atoms = on_tier(baseline, embedded(smiles, 0.05))
    assert asecalc.relax(atoms) == len(scfs) <= 5
    assert np.linalg.norm(DeltaCalculator(baseline).get_forces(atoms), axis=1).max() < 0.011
    before = len(scfs)
    asecalc.relax(atoms)
    assert len(scfs) == before


def test_the_surrogate_honours_a_held_torsion_and_held_atoms():
    peroxide, methanol = on_tier("hf", embedded("OO")), on_tier("hf", embedded("CO", 0.05))
    peroxide.set_dihedral(2, 0, 1, 3, 40)
    peroxide.set_constraint(FixInternals(dihedrals_deg=[[40, [2, 0, 1, 3]]]))
    methanol.set_constraint(FixAtoms([0, 1]))
    held = methanol.positions[:2].copy()
    assert asecalc.relax(peroxide) <= 5
    assert asecalc.relax(methanol) <= 5
    assert peroxide.get_dihedral(2, 0, 1, 3) == pytest.approx(40, abs=0.01)
    assert np.array_equal(methanol.positions[:2], held)


def test_a_failing_surrogate_leaves_the_work_to_bfgs(monkeypatch):
    def fail(*arguments):
        raise SCFError("GFN2-xTB failed")

    monkeypatch.setattr(Surrogate, "calculate", fail)
    water = on_tier("hf", embedded("O", 0.05))
    asecalc.relax(water)
    assert water.get_distance(0, 1) == pytest.approx(0.958, abs=0.005)


def test_any_calculator_will_do():
    nitrogen = embedded("N#N")
    nitrogen.calc = EMT()
    asecalc.relax(nitrogen, fmax=1e-3)
    assert nitrogen.get_potential_energy() == pytest.approx(0.263, abs=1e-3)  # ASE's tutorial


@pytest.mark.parametrize("fmax", [0, -1, np.nan])
def test_a_threshold_that_cannot_be_met_is_refused(fmax):
    with pytest.raises(InputError, match="fmax"):
        asecalc.relax(on_tier("xtb", embedded("O")), fmax)


def test_frequencies_from_a_few_scfs_match_those_from_6n(scfs, tmp_path):
    methanol = on_tier("hf", embedded("CO"))
    asecalc.relax(methanol, fmax=0.002)
    scfs.clear()
    ours = asecalc.frequencies(asecalc.vibrations(methanol))
    assert len(scfs) == 6
    plain = Vibrations(methanol, name=str(tmp_path / "vib"), delta=0.005)
    plain.run()
    assert ours == pytest.approx(plain.get_frequencies()[6:].real, abs=10)


def test_linear_molecules_saddle_points_and_held_atoms_have_the_right_modes():
    dioxide, ethane = on_tier("xtb", embedded("O=C=O")), on_tier("xtb", embedded("CC"))
    asecalc.relax(dioxide, fmax=0.001)
    harmonic = [673, 673, 1354, 2396]  # from spectroscopy
    assert asecalc.frequencies(asecalc.vibrations(dioxide)) == pytest.approx(harmonic, rel=0.06)
    dioxide.set_constraint(FixAtoms([0, 1]))
    assert len(asecalc.frequencies(asecalc.vibrations(dioxide))) == 3
    ethane.set_dihedral(2, 0, 1, 5, 0, indices=[5, 6, 7])
    assert np.count_nonzero(asecalc.frequencies(asecalc.vibrations(ethane)) < 0) == 1
