import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from asmloom import cli


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """A user's folder, with a space in its name. Solvers have tests of their own."""
    folder = tmp_path / "my work"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("ASMLOOM_SCHEDULER", "list")
    return folder


@pytest.fixture
def target():
    def write(text, name="mine"):
        path = Path(f"{name}.toml")
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def example():
    return """core = "zen3"

[rings.mine]
q = 12289
n = 512

[kernels.my_ntt]
kind = "ntt"
ring = "mine"
butterfly = "cooley-tukey"
mulmod = "montgomery"
merge = [3, 3, 3]
"""


@pytest.fixture
def run(monkeypatch, capsys):
    def command(*words):
        monkeypatch.setattr(sys, "argv", ["asmloom", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return Outcome(stop.value.code, *capsys.readouterr())

    return command
