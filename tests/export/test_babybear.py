"""The BabyBear example is generated, proved and run on each instruction set."""

import shlex
import shutil
import sys

import pytest
from export.tools import AARCH64, CORTEX_M4, ROOT, STRICT, need, run

import asmloom
from asmloom.generator.host import can_run
from asmloom.generator.target import load_target

EMULATED = {"neon": AARCH64, "armv7em": CORTEX_M4}
SLOW = [pytest.param(isa, marks=pytest.mark.slow) for isa in ("avx512", *EMULATED)]


@pytest.mark.parametrize("isa", ["avx2", *SLOW])
def test_it_convolves(tmp_path, isa):
    generated = shutil.ignore_patterns("build", "out")
    folder = shutil.copytree(ROOT / "examples/babybear", tmp_path / "babybear", ignore=generated)
    variables = [f"ISA={isa}", f"ASMLOOM='{sys.executable}' -m asmloom"]
    variables.append(f"CFLAGS={' '.join(STRICT)}")
    if platform := EMULATED.get(isa):
        need(platform.compiler[0], platform.launcher[0])
        parts = {"CC": platform.compiler, "LDFLAGS": platform.linking, "RUN": platform.launcher}
        variables += [f"{name}={shlex.join(map(str, words))}" for name, words in parts.items()]
    elif not can_run(load_target(folder / f"{isa}.toml").machine):
        # The checker runs each kernel in an emulator, against its own reference.
        for report in asmloom.verify(folder / f"{isa}.toml").kernels:
            assert {finding.status for finding in report.findings} == {"proved", "tested"}
        return
    printed = run("make", "-s", *variables, folder=folder).splitlines()[-1]
    assert printed == "64 values and 64 coefficients of 64 are right"
