import re

import pytest

from asmloom.generator.files import PACKAGE
from asmloom.generator.target import load_target

TARGET = """
core = "{core}"
scheduler = "list"

[rings.mine]
q = 12289
n = 128

[kernels.small]
kind = "ntt"
ring = "mine"
mulmod = "montgomery"
merge = [2, 2, 3]
"""


@pytest.fixture(autouse=True)
def no_override(monkeypatch):
    monkeypatch.delenv("ASMLOOM_SCHEDULER", raising=False)


@pytest.fixture
def make_target(tmp_path):
    """A small NTT on `zen3`, or on `narrow`: the same ports in a dual-issue, in-order core."""
    model = (PACKAGE / "models/cores/zen3.toml").read_text(encoding="utf-8")
    model = re.sub(
        r"(?m)^window = .*", "window = 0", re.sub(r"(?m)^width = .*", "width = 2", model)
    )
    (tmp_path / "models/cores").mkdir(parents=True)
    (tmp_path / "models/cores/narrow.toml").write_text(model, encoding="utf-8")

    def make(core="narrow"):
        (tmp_path / "mine.toml").write_text(TARGET.format(core=core), encoding="utf-8")
        return load_target(tmp_path / "mine.toml")

    return make
