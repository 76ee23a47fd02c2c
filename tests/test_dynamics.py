"""Dynamics: what it conserves, what it samples, and what it leaves on disk."""

import subprocess
import sys
import time

import ase.io
import numpy as np
import pytest
from ase import Atoms, units
from ase.calculators.morse import MorsePotential
from ase.constraints import FixAtoms, FixBondLengths
from ase.md import VelocityVerlet
from ase.md.velocitydistribution import thermalize_momenta
from molecules import embedded, on_tier

from asecalc import DynamicsSettings, MultipleTimeStep, run_dynamics
from asecalc.errors import InputError


def warm(baseline, smiles):
    atoms = on_tier(baseline, embedded(smiles))
    thermalize_momenta(atoms, 600, rng=np.random.default_rng(0))
    return atoms


def test_multiple_time_steps_follow_the_scf_surface_at_a_sixth_of_the_scfs(scfs):
    ours, plain, cheap = warm("hf", "C=O"), warm("hf", "C=O"), warm("xtb", "C=O")
    MultipleTimeStep(ours, 0.5 * units.fs).run(10)
    assert len(scfs) == 11
    for atoms in (plain, cheap):
        VelocityVerlet(atoms, 0.5 * units.fs).run(60)
    assert abs(ours.positions - plain.positions).max() < abs(cheap.positions - plain.positions).max() / 3


def test_multiple_time_steps_conserve_energy_and_are_reversible():
    water = warm("hf", "O")
    start, dynamics = water.get_positions(), MultipleTimeStep(water, 0.25 * units.fs, inner_steps=12)
    totals, kinetic = np.transpose(
        [(water.get_total_energy(), water.get_kinetic_energy()) for _ in dynamics.irun(20)]
    )
    assert np.ptp(totals) < 0.05 * np.ptp(kinetic)
    water.set_momenta(-water.get_momenta())
    dynamics.run(20)
    assert water.positions == pytest.approx(start, abs=2e-3)


@pytest.mark.parametrize("constraint", [FixAtoms([0, 1]), FixBondLengths([(0, 1)])])
def test_constraints_hold_under_the_thermostat_and_the_kicks(constraint):
    water = warm("hf", "O")
    water.set_constraint(constraint)
    water.set_momenta(water.get_momenta())
    length = water.get_distance(0, 1)
    MultipleTimeStep(water, 0.5 * units.fs, temperature_K=500).run(4)
    assert water.get_distance(0, 1) == pytest.approx(length, abs=1e-8)


def test_the_thermostat_gives_its_temperature_and_accounts_for_its_heat(tmp_path):
    gas = Atoms("Ar27", 20.0 * np.array(list(np.ndindex(3, 3, 3))), calculator=MorsePotential())
    gas.set_momenta(np.full((27, 3), 1e-3))
    settings = DynamicsSettings(temperature_k=500, friction_per_ps=1000, interval=2)
    summary = run_dynamics(gas, 600, tmp_path / "gas.traj", settings)
    _, _, kinetic, conserved, temperature = np.loadtxt(summary.log, skiprows=1).T
    assert temperature[10:].mean() == pytest.approx(500, rel=0.03)
    assert kinetic[10:].std() == pytest.approx(units.kB * 500 * np.sqrt(81 / 2), rel=0.15)
    assert np.ptp(conserved) < 1e-5


def test_a_killed_run_goes_on_to_the_same_end(run, tmp_path):
    ase.io.write(start := tmp_path / "water.xyz", embedded("O"))
    command = ["md", str(start), "--baseline", "xtb", "--interval", "5", "-o"]
    killed, log = tmp_path / "killed.traj", tmp_path / "killed.md.log"
    with subprocess.Popen(
        [sys.executable, "-m", "asecalc", *command, killed, "--steps", "100000"]
    ) as process:
        while process.poll() is None and not (log.exists() and log.read_text().count("\n") > 8):
            time.sleep(0.02)
        process.kill()
    with killed.open("ab") as file:
        file.write(b"the start of a frame")
    steps = ase.io.read(killed).info["step"] + 50
    for path in (killed, tmp_path / "whole.traj"):
        status, [row] = run(*command, path, "--steps", steps)
        assert (status, row["steps"]) == (0, steps)
    resumed, whole = (ase.io.read(tmp_path / name, ":") for name in ("killed.traj", "whole.traj"))
    assert [frame.info["step"] for frame in resumed] == list(range(0, steps + 1, 5))
    assert resumed[-1].positions == pytest.approx(whole[-1].positions, abs=1e-3)
    assert np.loadtxt(log, skiprows=1)[:, 0] == pytest.approx([frame.info["time_ps"] for frame in resumed])


def test_a_run_can_be_extended_but_no_other_file_is_touched(tmp_path):
    water, path = on_tier("xtb", embedded("O")), tmp_path / "md.traj"
    run_dynamics(water, 12, path)
    assert run_dynamics(water, 24, path).time_ps == pytest.approx(0.012)
    (other := tmp_path / "notes.traj").write_text("not a trajectory")
    before = path.read_bytes(), other.read_bytes()
    for atoms, target, settings, message in (
        (embedded("O"), path, DynamicsSettings(temperature_k=400), "different temperature_k"),
        (embedded("O", 0.1), path, DynamicsSettings(), "different start"),
        (embedded("O"), other, DynamicsSettings(), "not a trajectory"),
    ):
        with pytest.raises(InputError, match=message):
            run_dynamics(on_tier("xtb", atoms), 36, target, settings)
    assert (path.read_bytes(), other.read_bytes()) == before


@pytest.mark.parametrize(
    "keywords",
    [
        {"ensemble": "npt"},
        {"timestep_fs": 0},
        {"temperature_k": np.nan},
        {"interval": -1},
        {"inner_steps": 9},
    ],
)
def test_impossible_settings_are_refused(keywords):
    with pytest.raises(InputError):
        DynamicsSettings(**keywords)
