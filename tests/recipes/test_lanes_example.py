"""examples/lanes, by its own Makefile."""

import shlex
import shutil
import sys

import pytest
from export.tools import AARCH64, CORTEX_M4, ROOT, STRICT, need, run

from asmloom.generator.host import can_run
from asmloom.generator.target import load_target

EMULATED = {"neon": AARCH64, "armv7em": CORTEX_M4}


@pytest.mark.slow
@pytest.mark.parametrize("isa", ["avx2", "avx512", *EMULATED])
def test_kernels_agree_with_c(tmp_path, isa):
    generated = shutil.ignore_patterns("build", "out")
    folder = shutil.copytree(ROOT / "examples" / "lanes", tmp_path / "lanes", ignore=generated)
    variables = {"ASMLOOM": [sys.executable, "-m", "asmloom"], "CFLAGS": STRICT, "ISA": [isa]}
    if platform := EMULATED.get(isa):
        need(platform.compiler[0], platform.launcher[0])
        variables |= {"CC": platform.compiler, "LDFLAGS": platform.linking}
        variables["RUN"] = platform.launcher
    elif not can_run(load_target(folder / f"{isa}.toml").machine):
        pytest.skip(f"this machine cannot run {isa}")
    settings = [f"{name}={shlex.join(map(str, words))}" for name, words in variables.items()]
    said = run("make", "-s", *settings, folder=folder)
    assert said.splitlines()[-1] == "6 of 6 kernels agree with C"
