from pathlib import Path

import pytest
import tomli_w

RINGS = {
    "short": {"q": 193, "n": 64},  # five layers, which leave pairs
    "short-fermat": {"q": 257, "n": 64, "layers": 5},
    "short-kem": {"q": 3329, "n": 64, "layers": 5},
    "short-quartic": {"q": 3329, "n": 64, "layers": 4},
    "short-complete": {"q": 7681, "n": 64},
    "octic": {"q": 3329, "n": 1024},
    "wide": {"q": 40961, "n": 64},
}


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ASMLOOM_SCHEDULER", "list")


@pytest.fixture
def target():
    """A target file with these keys and, if one is given, a kernel `f`."""

    def write(kernel=None, **keys):
        path = Path("mine.toml")
        own = {"rings": RINGS, "kernels": {"f": kernel}} if kernel else {}
        path.write_text(tomli_w.dumps(keys | own), encoding="utf-8")
        return path

    return write
