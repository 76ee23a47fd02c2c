"""What ASE and its users expect of a calculator."""

import copy
import json
import subprocess
import sys

import ase.db
import ase.io
import numpy as np
import pytest
from ase import Atoms, units
from ase.build import molecule
from ase.calculators.calculator import InputError, PropertyNotImplementedError
from ase.md import VelocityVerlet
from ase.optimize import BFGS, FIRE
from ase.vibrations import Vibrations
from molecules import embedded

from asecalc import DeltaCalculator
from asecalc.models.storage import SHIPPED


def on_xtb(atoms, **keywords):
    atoms.calc = DeltaCalculator("xtb", **keywords)
    return atoms


def test_the_defaults_are_b3lyp_and_g4():
    assert DeltaCalculator().todict().items() >= {"baseline": "b3lyp", "target": "g4"}.items()


def test_energy_forces_and_uncertainty_cost_one_scf(scfs):
    water = molecule("H2O", calculator=DeltaCalculator("hf"))
    assert water.get_potential_energy() == water.get_potential_energy(force_consistent=True)
    assert water.get_forces().shape == water.calc.get_uncertainty(water).forces.shape == (3, 3)
    assert len(scfs) == 1
    assert water.calc.results.keys() == {"energy", "free_energy", "forces"}
    with pytest.raises(PropertyNotImplementedError):
        water.get_stress()


def test_a_shared_calculator_never_returns_a_stale_result():
    shared = DeltaCalculator("xtb")
    for name in ("H2O", "SH2", "CH4", "H2O"):
        atoms, fresh = molecule(name), DeltaCalculator("xtb")
        assert shared.get_uncertainty(atoms).energy == pytest.approx(fresh.get_uncertainty(atoms).energy)
        assert shared.get_forces(atoms) == pytest.approx(fresh.get_forces(atoms), abs=1e-4)


def test_changing_the_charge_in_info_or_by_set_recomputes():
    methyl = on_xtb(Atoms("CH3", molecule("CH3").positions, info={"charge": 1}))
    cation = methyl.get_potential_energy()
    methyl.info["charge"] = -1
    anion = methyl.get_potential_energy()
    assert cation - anion > 5  # the ionisation energy of methyl is 9.8 eV
    del methyl.info["charge"]
    methyl.calc.set(charge=1)
    assert methyl.get_potential_energy() == pytest.approx(cation, abs=1e-5)


def test_changing_the_target_recomputes():
    water = on_xtb(molecule("H2O"))
    g4 = water.get_potential_energy()
    water.calc.set(target="wb97m")
    assert water.get_potential_energy() == pytest.approx(
        on_xtb(molecule("H2O"), target="wb97m").get_potential_energy()
    )
    assert abs(water.get_potential_energy() - g4) > 0.1


def test_the_charge_may_come_from_the_keyword_the_info_or_the_array():
    bare = Atoms("OH", [[0, 0, 0], [0, 0, 0.96]])
    by_keyword = on_xtb(bare.copy(), charge=-1).get_potential_energy()
    assert on_xtb(Atoms(bare, info={"charge": -1})).get_potential_energy() == pytest.approx(by_keyword)
    assert on_xtb(Atoms(bare, charges=[-1.2, 0.2])).get_potential_energy() == pytest.approx(by_keyword)


@pytest.mark.parametrize(
    ("atoms", "keywords", "message"),
    [
        (molecule("H2O", info={"charge": 1}), {"charge": 0}, "charge is contradictory"),
        (molecule("H2O", info={"charge": 0}, charges=[1, 0, 0]), {}, "charge is contradictory"),
        (molecule("O2"), {"multiplicity": 1}, "multiplicity is contradictory"),
        (molecule("O2"), {}, "multiplicity is 3"),
        (molecule("H2O", info={"multiplicity": 3}), {}, "multiplicity is 3"),
        (molecule("H2O", info={"spin": 3}), {}, "multiplicity is 3"),
        (molecule("H2O", info={"charge": 0.5}), {}, "whole number"),
        (Atoms("CH3", molecule("CH3").positions), {}, "odd number of electrons"),
        (molecule("H2O"), {"charge": 2}, "unsupported charge"),
        (molecule("H2O", vacuum=5, pbc=True), {}, "periodic"),
        (molecule("BF3"), {}, "unsupported element B"),
        (Atoms("H2", [[0, 0, 0], [0, 0, 0]]), {}, "overlap"),
        (Atoms("H2", [[0, 0, 0], [0, 0, np.nan]]), {}, "NaN"),
        (Atoms("H"), {"charge": 1}, "no electrons"),
        (Atoms(), {}, "no atoms"),
    ],
)
def test_what_is_out_of_scope_is_refused_every_time(atoms, keywords, message):
    calculator = DeltaCalculator("xtb", **keywords)
    for _ in range(2):
        with pytest.raises(InputError, match=message):
            calculator.get_potential_energy(atoms)


@pytest.mark.parametrize(
    "keywords",
    [
        {"xc": "pbe"},
        {"baseline": "pbe"},
        {"target": "ccsd"},
        {"baseline": "hf", "model": SHIPPED / "xtb.npz"},
    ],
)
def test_bad_keywords_are_refused_and_change_nothing(keywords):
    with pytest.raises(InputError):
        DeltaCalculator(**keywords)
    calculator = DeltaCalculator("xtb")
    with pytest.raises(InputError):
        calculator.set(**keywords)
    assert calculator.todict() == DeltaCalculator("xtb").todict()


def test_atoms_can_be_copied_with_a_calculator_that_has_run():
    water = on_xtb(molecule("H2O"), target="wb97m")
    energy = water.get_potential_energy()
    assert copy.deepcopy(water).get_potential_energy() == pytest.approx(energy, abs=1e-10)


def test_a_model_file_names_its_own_baseline():
    water = molecule("H2O", calculator=DeltaCalculator(model=SHIPPED / "xtb.npz", charge=np.int64(0)))
    shipped = on_xtb(molecule("H2O")).get_potential_energy()
    assert water.get_potential_energy() == pytest.approx(shipped, abs=1e-10)
    assert DeltaCalculator(**json.loads(json.dumps(water.calc.todict()))).parameters["baseline"] == "xtb"


@pytest.mark.parametrize("optimiser", [BFGS, FIRE])
def test_optimisers_trajectories_and_databases(optimiser, tmp_path):
    water = on_xtb(embedded("O", 0.05))
    with optimiser(water, trajectory=str(tmp_path / "relax.traj"), logfile=None) as run:
        assert run.run(fmax=0.01)
    ase.db.connect(tmp_path / "results.db").write(water)
    ase.io.write(tmp_path / "water.extxyz", water)
    for name in ("relax.traj", "results.db", "water.extxyz"):
        assert ase.io.read(tmp_path / name).get_forces() == pytest.approx(water.get_forces(), abs=1e-7)
        assert ase.io.read(tmp_path / name).get_potential_energy() == pytest.approx(
            water.get_potential_energy()
        )


def test_water_relaxes_and_vibrates_as_measured(tmp_path):
    water = molecule("H2O", calculator=DeltaCalculator())
    assert BFGS(water, logfile=None).run(fmax=0.01)
    assert water.get_distance(0, 1) == pytest.approx(0.958, abs=0.005)
    assert water.get_angle(1, 0, 2) == pytest.approx(104.5, abs=1.0)
    vibrations = Vibrations(water, name=str(tmp_path / "vib"))
    vibrations.run()
    assert vibrations.get_frequencies()[-3:].real == pytest.approx([1649, 3832, 3943], rel=0.025)  # harmonic


def test_dynamics_conserves_energy():
    ethanol = on_xtb(embedded("CCO", 0.03))
    dynamics = VelocityVerlet(ethanol, 0.25 * units.fs)
    totals, kinetic = np.array(
        [(ethanol.get_total_energy(), ethanol.get_kinetic_energy()) for _ in dynamics.irun(300)]
    ).T
    assert np.ptp(totals) < 0.02 * np.ptp(kinetic)


def test_the_xtb_calculator_loads_neither_pyscf_nor_rdkit():
    script = (
        "import sys, asecalc; assert 'numpy' not in sys.modules; from ase.build import molecule;"
        "molecule('H2O', calculator=asecalc.DeltaCalculator('xtb')).get_forces();"
        "print(*{'pyscf', 'rdkit', 'tblite'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["tblite"]
