from functools import cache

import ase.io
import numpy as np
import pytest
from ase.build import molecule
from ase.calculators.fd import calculate_numerical_forces
from molecules import embedded
from tblite.ase import TBLite

from asecalc import (
    Columns,
    DeltaCalculator,
    DynamicsSettings,
    LearningCalculator,
    LevelCalculator,
    Sampling,
    label,
    run_dynamics,
    train,
)
from asecalc.errors import InputError
from asecalc.structure import Structure
from asecalc.units import KCALMOL
from asecalc.workflows.frames import Frame, FrameStore
from asecalc.workflows.label_store import with_state_arrays
from asecalc.workflows.splitting import split_frames

KEYS = Columns("ref_energy", "ref_forces")


def expensive():
    return TBLite(method="GFN1-xTB", verbosity=0)


@cache
def _labelled(smiles, n):
    frames = []
    for seed in range(n):
        (atoms := embedded(smiles)).rattle(0.05, seed=seed)
        calculator, state = expensive(), with_state_arrays(Structure.from_atoms(atoms, open_shell=True))
        atoms.info["ref_energy"] = calculator.get_potential_energy(state)
        atoms.arrays["ref_forces"] = calculator.get_forces(state)
        frames.append(atoms)
    return frames


def labelled(smiles="CO", n=50):
    return [atoms.copy() for atoms in _labelled(smiles, n)]


def force_error(calculator, frames):
    return np.mean([np.abs(calculator.get_forces(atoms) - atoms.arrays["ref_forces"]) for atoms in frames])


def test_a_radical_of_a_new_element_from_a_file_to_a_calculator(run, tmp_path):
    frames, model = labelled("[CH2]I", 60), tmp_path / "mine.npz"
    ase.io.write(data := tmp_path / "data.extxyz.gz", frames[10:])
    command = ("train", data, "--energy-key", "ref_energy", "--forces-key", "ref_forces", "-o", model)
    status, [row] = run(*command, "--steps", 150)
    calculator, unseen = DeltaCalculator(model=model), frames[:10]
    error, bare = force_error(calculator, unseen), force_error(LevelCalculator("xtb"), unseen)
    assert status == 0
    assert error < 0.15 * bare
    assert 0.3 < row["force_mae_mev_per_angstrom"] / (1000 * error) < 3
    assert 0.2 < np.mean([calculator.get_uncertainty(atoms).forces for atoms in unseen]) / error < 8
    assert calculator.get_potential_energy(unseen[0]) == pytest.approx(unseen[0].info["ref_energy"], abs=0.02)
    unseen[0].calc = calculator
    assert unseen[0].get_forces() == pytest.approx(calculate_numerical_forces(unseen[0], 1e-3), abs=2e-3)
    assert "test frames" in (tmp_path / "mine.report.md").read_text()
    assert (tmp_path / "mine.report.png").read_bytes().startswith(b"\x89PNG")
    assert "exists" in run(*command)[1][0]["error"]
    with pytest.raises(InputError, match="unsupported element O"):
        calculator.get_forces(embedded("[CH2]O"))


@pytest.mark.parametrize(
    ("baseline", "columns", "start", "gain"),
    [
        ("none", KEYS, "scratch", 0.15),
        ("xtb", Columns(None, "ref_forces"), "shipped", 0.25),
        ("xtb", Columns("ref_energy", None), "shipped", 0.7),
    ],
)
def test_other_ways_to_train_learn_too(tmp_path, baseline, columns, start, gain):
    frames = labelled(n=60)
    model = train(frames[10:], tmp_path / "a.npz", baseline, columns, start=start, steps=150).model
    before = (
        force_error(LevelCalculator("xtb"), frames[:10])
        if baseline == "xtb"
        else np.abs(frames[0].arrays["ref_forces"]).mean()
    )
    assert force_error(DeltaCalculator(model=model), frames[:10]) < gain * before


def test_from_label_s_database_on_an_scf_baseline_that_is_computed_once(tmp_path, scfs):
    database = tmp_path / "labels.db"
    for level in ("xtb", "MP2/def2-SVP"):
        label("O", level, database, Sampling("modes", 22), jobs=1)
    with pytest.raises(InputError, match="mixes the levels GFN2-xTB and MP2"):
        train(database, tmp_path / "a.npz", "hf")
    for _ in range(2):
        done = train(
            database,
            tmp_path / "a.npz",
            "hf",
            Columns(level="mp2/def2-svp"),
            steps=100,
            overwrite=True,
            jobs=1,
        )
    assert len(scfs) == 22
    atoms = embedded("O", 0.02)
    truth = LevelCalculator("MP2/def2-SVP").get_forces(atoms)
    assert DeltaCalculator(model=done.model).get_forces(atoms) == pytest.approx(truth, abs=0.05)


def change(frames, energy=lambda e: e, forces=lambda f: f):
    for atoms in frames:
        atoms.info["ref_energy"], atoms.arrays["ref_forces"] = (
            energy(atoms.info["ref_energy"]),
            forces(atoms.arrays["ref_forces"]),
        )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda frames: change(frames, forces=np.negative), "--gradients"),
        (lambda frames: change(frames, forces=lambda f: f / KCALMOL), "--forces-unit kcal/mol/A"),
        (lambda frames: change(frames, forces=lambda f: f / 51.42), "--forces-unit hartree/bohr"),
        (lambda frames: change(frames, energy=lambda e: e / 27.211), "--energy-unit hartree"),
        (
            lambda frames: change(frames[30:], energy=lambda e: e - 3),
            "mix levels: 20 frames, the first of them number 31",
        ),
        (lambda frames: change(frames[::2], energy=lambda e: e - 2900), "mix levels"),
        (lambda frames: change(frames[6:7], energy=lambda e: np.nan), "frame 7: ref_energy is NaN"),
        (
            lambda frames: [atoms.info.pop("ref_energy") for atoms in frames],
            "no frame has the key ref_energy",
        ),
        (lambda frames: [atoms.set_positions(atoms.positions / 0.529) for atoms in frames], "bohr"),
    ],
)
def test_faults_in_the_data_are_named_and_nothing_is_written(tmp_path, spoil, message):
    spoil(frames := labelled())
    with pytest.raises(InputError, match=message):
        train(frames, tmp_path / "a.npz", columns=KEYS, steps=1)
    assert not list(tmp_path.iterdir())


def test_sound_data_of_several_molecules_and_lone_atoms_is_not_taken_for_a_mixture(tmp_path):
    frames = [
        atoms for smiles in ("CO", "C=O", "C", "O", "CC", "COC", "CCO") for atoms in labelled(smiles, 8)
    ]
    lone = molecule("H")
    lone.info["ref_energy"] = expensive().get_potential_energy(lone)
    assert train([*frames, lone], tmp_path / "a.npz", columns=KEYS, steps=5).potential.multiplicities == [
        1,
        2,
    ]
    change(frames[:8], energy=lambda e: e - 3000)
    with pytest.raises(InputError, match="other molecules"):
        train(frames, tmp_path / "b.npz", columns=KEYS, steps=5)


def split_of(frames):
    store = FrameStore()
    for atoms in frames:
        store.append(Frame(Structure.from_atoms(atoms), 0.0, None))
    return split_frames(store)


def test_copies_of_held_out_frames_do_not_train():
    turned = labelled()
    for atoms in turned:
        atoms.rotate(40, "x")
    split = split_of(labelled() + [atoms[::-1] for atoms in turned])
    assert not set(split.training % 50) & set(np.r_[split.validation, split.test] % 50)


def test_many_molecules_are_split_by_molecule():
    smiles = "C CC CO CN CF O N CCO COC C=O C=C OO".split()
    split = split_of([embedded(one, rattle) for rattle in (0.01, 0.02, 0.03) for one in smiles])
    assert split.rule == "by molecule"
    assert sum(len(set(part % 12)) for part in split[:3]) == 12


def test_dynamics_learns_as_it_runs_and_keeps_its_labels(tmp_path):
    atoms, database = embedded("[CH2]O"), tmp_path / "labels.db"
    atoms.calc = learning = LearningCalculator(expensive, database)
    run_dynamics(atoms, 400, tmp_path / "run.traj", DynamicsSettings(friction_per_ps=50))
    frames = ase.io.read(tmp_path / "run.traj", "10::2")
    truths = [
        expensive().get_forces(with_state_arrays(Structure.from_atoms(a, open_shell=True))) for a in frames
    ]
    assert np.mean([np.abs(a.get_forces() - truth) for a, truth in zip(frames, truths, strict=True)]) < 0.025
    assert 1 < learning.n_labelled == len(ase.io.read(database, ":")) < 30

    (again := LearningCalculator(expensive, database)).get_forces(frames[-1])
    learning.save(tmp_path / "learned.npz")
    assert again.n_labelled == 0
    assert DeltaCalculator(model=tmp_path / "learned.npz").get_forces(atoms) == pytest.approx(
        atoms.get_forces(), abs=1e-3
    )
