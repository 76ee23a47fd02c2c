import json
import lzma

import pytest
from hypothesis import HealthCheck, settings

from asecalc.baselines.scf import ScfBaseline
from asecalc.cli import main
from training.datasets import DEFAULT_DATA

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    if not DEFAULT_DATA.is_dir():
        pytest.skip("needs the public data sets")
    return DEFAULT_DATA


@pytest.fixture
def scfs(monkeypatch):
    """Gains an entry for every PySCF calculation."""
    calls, solve = [], ScfBaseline.solve
    monkeypatch.setattr(ScfBaseline, "solve", lambda *args: calls.append(1) or solve(*args))
    return calls


@pytest.fixture
def run(capsys):
    def command(*arguments):
        status = main([*map(str, arguments), "--json"])
        return status, json.loads(capsys.readouterr().out)

    return command


@pytest.fixture
def output_text(data_folder):
    return lambda name: lzma.decompress((data_folder / f"outputs/{name}.xz").read_bytes()).decode()
