from pathlib import Path

import pytest
from explore.small import TARGET


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    folder = tmp_path / "my work"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.delenv("ASMLOOM_SCHEDULER", raising=False)
    Path("mine.toml").write_text(TARGET, encoding="utf-8")
    return folder
