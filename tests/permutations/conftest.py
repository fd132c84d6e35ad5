import tomllib
from pathlib import Path

import pytest
import tomli_w

from asmloom.generator.pipeline import kernel_files, schedule_kernel
from asmloom.generator.target import load_target

DESIGNS = tomllib.loads(Path(__file__).with_name("designs.toml").read_text(encoding="utf-8"))


@pytest.fixture
def described(tmp_path):
    """A target with a kernel `k`, and with changes to the permutation that it names."""

    def load(core, name, changes=None, **keys):
        kind = {"kind": "keccak"} if name == "keccak" else {"kind": "permutation"}
        kernel = kind | {"permutation": name, "units": ["scalar"]} | keys
        permutations = {name: DESIGNS["permutations"].get(name, {}) | (changes or {})}
        table = {"core": core, "scheduler": "none", "permutations": permutations}
        path = tmp_path / "mine.toml"
        path.write_text(tomli_w.dumps(table | {"kernels": {"k": kernel}}), encoding="utf-8")
        return load_target(path)

    return load


@pytest.fixture
def generated(tmp_path, described):
    """Its assembly and its contract."""

    def generate(*arguments, **keys):
        target = described(*arguments, **keys)
        for name, text in kernel_files(target, schedule_kernel(target, "k")).items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / "k.S", tmp_path / "k.contract.toml"

    return generate
