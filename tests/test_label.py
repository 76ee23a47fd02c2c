import json
import signal
import sqlite3
import subprocess
import sys
import time

import ase.db
import ase.io
import numpy as np
import pytest
from ase.build import molecule
from ase.calculators.emt import EMT
from molecules import embedded

from asecalc import DeltaCalculator, LevelCalculator, Sampling, label
from asecalc.errors import InputError, SCFError
from asecalc.units import HARTREE

SLOW = """
import os, time
from ase.calculators.emt import EMT

class Slow(EMT):
    def calculate(self, *args, **keywords):
        time.sleep(0.15)
        super().calculate(*args, **keywords)
        with open("calls", "a") as file:
            print(os.getpid(), file=file)
"""
COMMAND = [sys.executable, "-m", "asecalc", "label", "frames.xyz", "--calculator", "slow:Slow"]


def rows_of(path):
    return list(ase.db.connect(path).select())


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """With 24 frames, and a slow calculator that notes each call."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", ":".join([str(tmp_path), *sys.path]))
    (tmp_path / "slow.py").write_text(SLOW)
    (tmp_path / "calls").touch()
    ase.io.write("frames.xyz", [embedded("O", 0.002 * n) for n in range(1, 25)])
    return tmp_path


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def calls(folder):
    return (folder / "calls").read_text().split()


@pytest.mark.parametrize(
    ("level", "name"),
    [("PBE0-D3BJ/6-31G", "NH2"), ("wB97X-D/STO-3G", "H2O"), ("MP2/6-31G", "NH2"), ("CCSD/6-31G", "H2O")]
    + [("CCSD(T)/6-31G", name) for name in ("H2O", "NH2")],
)
def test_forces_are_the_gradient_of_the_energy(level, name):
    atoms, calculator = molecule(name), LevelCalculator(level)
    direction = np.random.default_rng(0).standard_normal(atoms.positions.shape) * 2e-3
    energies = []
    for sign in (1, -1):
        (moved := atoms.copy()).positions += sign * direction
        energies.append(calculator.get_potential_energy(moved))
    assert (energies[1] - energies[0]) / 2 == pytest.approx(
        np.sum(calculator.get_forces(atoms) * direction), abs=4e-6
    )


def test_nothing_but_json_reaches_stdout(tmp_path):
    command = [*COMMAND[:4], "O", "N", "--level", "MP2/6-31G*", "-o", tmp_path / "a.db", "-j", "2", "--json"]
    assert len(json.loads(subprocess.check_output(command))) == 2


def test_a_radical_s_energy_is_the_g2_table_s():
    # UMP2(full)/6-31G(d) is -55.69375 at this geometry; a frozen core loses about three millihartree.
    assert LevelCalculator("MP2/6-31G*").get_potential_energy(molecule("NH2")) / HARTREE == pytest.approx(
        -55.691, abs=1e-3
    )


@pytest.mark.parametrize(
    ("level", "message"),
    [
        ("B3LYP", "no basis"),
        ("nonsense/def2-SVP", "no functional"),
        ("PBE0-D4/def2-SVP", "D3"),
        ("wB97X-D3/def2-SVP", "D3"),
    ],
)
def test_a_level_that_cannot_be_run_is_refused_at_once(level, message):
    with pytest.raises(InputError, match=message):
        LevelCalculator(level)


def test_a_gpu_without_its_library_gives_the_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "gpu4pyscf", None)
    with pytest.raises(InputError, match="GPU4PySCF"):
        DeltaCalculator("hf", gpu=True).get_potential_energy(molecule("H2"))


@pytest.mark.parametrize(("method", "n"), [("conformers", 2), ("modes", 6), ("md", 6), ("torsions", 6)])
def test_each_way_of_sampling_gives_new_structures_once(tmp_path, method, n):
    first, again = (label("CCO", "xtb", tmp_path / "a.db", Sampling(method, 6), jobs=1)[0] for _ in range(2))
    assert (first.n_structures, first.n_new, again.n_structures, again.n_new) == (n, n, n, 0)
    energies = np.array([row.energy for row in rows_of(tmp_path / "a.db")])
    assert 1e-3 < np.ptp(energies) < 1.5


@pytest.mark.parametrize("select", ["diversity", "uncertainty"])
def test_selection_finds_the_odd_one(tmp_path, select):
    frames = [embedded("CO", 0.001 * n) for n in range(1, 9)]
    frames.insert(4, odd := embedded("CO", 0.15))
    label(frames, EMT(), tmp_path / "a.db", Sampling(n=2, select=select))
    assert [np.allclose(row.positions, odd.positions) for row in rows_of(tmp_path / "a.db")].count(True) == 1


def test_charge_and_spin_reach_the_database(run, tmp_path):
    status, rows = run(
        "label", "[CH3]", "[OH-]", "C1C", "--level", "hf/sto-3g", "-o", path := tmp_path / "a.db"
    )
    assert [(row.charge, row.toatoms().get_initial_magnetic_moments().sum()) for row in rows_of(path)] == [
        (0, 1),
        (-1, 0),
    ]
    assert (status, rows[0]["level"], "SMILES" in rows[2]["error"]) == (1, "HF/STO-3G", True)


def test_a_failure_is_recorded_and_repeated_only_on_request(tmp_path, monkeypatch):
    def fail(*args):
        raise SCFError("the SCF did not converge")

    with monkeypatch.context() as patch:
        patch.setattr(LevelCalculator, "_solve", fail)
        [first] = label([molecule("H2")], "HF/STO-3G", path := tmp_path / "a.db")
    assert first.failures == (rows_of(path)[0].error,) == ("SCFError: the SCF did not converge",)
    assert label([molecule("H2")], "HF/STO-3G", path)[0].n_new == 0
    assert label([molecule("H2")], "HF/STO-3G", path, retry=True)[0].failures == ()
    [row] = rows_of(path)
    assert ("error" in row, round(row.energy)) == (False, -30)


def test_a_full_disk_loses_nothing_that_was_stored(folder, monkeypatch):
    frames, write = ase.io.read("frames.xyz", ":6"), ase.db.sqlite.SQLite3Database._write

    def nearly_full(self, *args):
        if self.count() == 4:
            raise sqlite3.OperationalError("database or disk is full")
        return write(self, *args)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="disk is full"):
        patch.setattr(ase.db.sqlite.SQLite3Database, "_write", nearly_full)
        label(frames, EMT(), "a.db")
    assert [done.n_new for done in label(frames, EMT(), "a.db")] == [0, 0, 0, 0, 1, 1]


def test_a_killed_run_goes_on_where_it_stopped(folder):
    with subprocess.Popen([*COMMAND, "-j", "1"]) as process:
        wait_for(lambda: len(calls(folder)) > 5)
        process.send_signal(signal.SIGKILL)
    subprocess.run([*COMMAND, "-j", "1"], check=True, capture_output=True)
    assert len({row.structure_key for row in rows_of("labels.db")}) == len(rows_of("labels.db")) == 24
    assert len(calls(folder)) <= 25  # the one that was running


def test_a_cluster_finishes_after_losing_a_worker(folder):
    def dask(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", "scheduler.json"]
        return subprocess.Popen(command, stderr=subprocess.DEVNULL)

    processes = [dask("scheduler", "--port", "0")]
    try:
        processes += [dask("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        wait_for(
            lambda: (folder / "scheduler.json").exists() and "}" in (folder / "scheduler.json").read_text()
        )
        address = json.loads((folder / "scheduler.json").read_text())["address"]
        processes.append(
            client := subprocess.Popen([*COMMAND, "--scheduler", address], stdout=subprocess.DEVNULL)
        )
        wait_for(lambda: len(calls(folder)) > 3)
        next(worker for worker in processes if str(worker.pid) == calls(folder)[-1]).kill()
        assert client.wait(90) == 0
        assert len({row.structure_key for row in rows_of("labels.db")}) == len(rows_of("labels.db")) == 24
        assert str(client.pid) not in calls(folder)

        thermo = [sys.executable, "-m", "asecalc", "thermo", "C", "CC", "--baseline", "none", "--json"]
        rows = json.loads(subprocess.check_output([*thermo, "--scheduler", address]))
        assert [round(row["dhf298_kcalmol"]) for row in rows] == [-18, -20]
    finally:
        for process in processes:
            process.kill()
            process.wait()
