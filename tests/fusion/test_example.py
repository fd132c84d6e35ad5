"""examples/fusion, by its own Makefile."""

import shlex
import shutil
import sys
from pathlib import Path

import pytest
from export.tools import AARCH64, CORTEX_M4, ROOT, STRICT, need, run

from asmloom.generator.host import can_run
from asmloom.generator.target import load_target

EMULATED = {"neon": AARCH64, "armv7m": CORTEX_M4}


@pytest.mark.slow
@pytest.mark.parametrize("isa", ["avx2", "avx512", "neon", "armv7m"])
def test_the_example_is_generated_proved_and_run(isa):
    generated = shutil.ignore_patterns("build", "out")
    folder = shutil.copytree(ROOT / "examples/fusion", Path("fusion").resolve(), ignore=generated)
    variables = [f"ASMLOOM='{sys.executable}' -m asmloom", f"CFLAGS=-O0 {' '.join(STRICT)}"]
    last_words = "All five kernels agree with plain C"
    if platform := EMULATED.get(isa):
        need(platform.compiler[0], platform.launcher[0])
        parts = {"CC": platform.compiler, "LDFLAGS": platform.linking, "RUN": platform.launcher}
        variables += [f"{name}={shlex.join(map(str, words))}" for name, words in parts.items()]
    elif not can_run(load_target(folder / f"{isa}.toml").machine):
        # Then only the checker runs the kernels, in its emulator.
        variables, last_words = [*variables, "RUN=true"], "5 of 5 kernels proved"
    said = run("make", "-s", f"ISA={isa}", *variables, folder=folder)
    assert said.splitlines()[-1].endswith(last_words)
