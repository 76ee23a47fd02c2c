import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("relaxation.py", "C=O 1.20"),
        ("dynamics.py", "drift"),
        ("enthalpy_of_formation.py", "ethanol"),
        ("neb.py", "barrier 5."),
        ("stable_isomers.py 4", " 2  "),
    ],
)
def test_example_runs(name, expected, tmp_path):
    script, *arguments = name.split()
    command = [sys.executable, EXAMPLES / script, *arguments]
    assert expected in subprocess.check_output(command, cwd=tmp_path, text=True)
