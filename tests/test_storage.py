import json

import numpy as np
import pytest
from molecules import structure_of

from asecalc.errors import InputError
from asecalc.models.potential import Potential
from asecalc.models.storage import SHIPPED, load_model, save_model, shipped_model


def test_a_saved_model_predicts_exactly_as_before(tmp_path):
    model, structure = shipped_model("xtb", Potential), structure_of("CCS")
    save_model(model, tmp_path / "modèle.npz")
    loaded = load_model(tmp_path / "modèle.npz", Potential)
    assert loaded.correction().energy(structure) == model.correction().energy(structure)
    assert loaded.uncertainty(structure, 5.0).energy == model.uncertainty(structure, 5.0).energy
    assert loaded.card == model.card
    assert [path.name for path in tmp_path.iterdir()] == ["modèle.npz"]


def test_a_file_of_the_first_format_opens_whole():
    assert json.loads(str(np.load(SHIPPED / "hf.npz")["metadata"]))["format_version"] == 1
    model, structure = load_model(SHIPPED / "hf.npz", Potential), structure_of("CCS")
    assert model.at_minima.predict(structure).value == pytest.approx(
        model.correction().energy(structure), abs=0.05
    )
    assert model.multiplicities == [1]


def test_unusable_model_files_give_their_cause(tmp_path):
    (tmp_path / "cut.npz").write_bytes((SHIPPED / "xtb.npz").read_bytes()[:100_000])
    np.savez(tmp_path / "other.npz", x=np.ones(3))
    np.savez(tmp_path / "pickled.npz", metadata=np.array({"format_version": 1}))
    np.savez(tmp_path / "newer.npz", metadata=json.dumps({"format_version": 99}))
    causes = {"cut": "damaged", "other": "not an asecalc model", "pickled": "damaged", "newer": "upgrade"}
    for name, cause in (causes | {"absent": "No such file"}).items():
        with pytest.raises(InputError, match=cause):
            load_model(tmp_path / f"{name}.npz", Potential)
    with pytest.raises(InputError, match="not a Potential"):
        load_model(SHIPPED / "graph.npz", Potential)


def test_the_shipped_weights_stay_under_40_megabytes():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.glob("*.npz")) < 40e6
