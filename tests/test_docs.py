import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = ["README.md", *(f"docs/{name}.md" for name in ("thermo", "reactions", "correct", "label", "train"))]


@pytest.mark.parametrize("page", PAGES)
def test_python_blocks_run_and_print(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for block in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL):
        exec(block, {})
    assert re.search(r"\d", capsys.readouterr().out)
