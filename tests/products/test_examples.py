"""The examples that are data alone, by their own Makefiles."""

import re
import shlex
import shutil
import sys
from itertools import accumulate
from pathlib import Path

import pytest
from export.tools import AARCH64, BOARD, STRICT, need, run
from project.scripts import BENCH, load_script

from asmloom.generator.host import can_run
from asmloom.generator.pipeline import kernel_files, schedule_kernel
from asmloom.generator.target import load_target
from asmloom.verify.avr import ISA
from asmloom.verify.avr.simulator import RAM_START, before_call, simulate
from asmloom.verify.contract import load_contract
from asmloom.verify.image import load_image

TOOLS = f"ASMLOOM='{sys.executable}' -m asmloom", f"CFLAGS={' '.join(STRICT)}"


@pytest.mark.parametrize(
    ("example", "verdict"),
    [
        ("ml-kem-ntt", "the inner product mod 3329 is right"),
        pytest.param("saber", "the products mod 2^13 are right", marks=pytest.mark.slow),
    ],
)
def test_example(example, verdict):
    need("arm-none-eabi-gcc", "qemu-system-arm")
    for name in example, BOARD.name:
        shutil.copytree(BOARD.with_name(name), name, ignore=shutil.ignore_patterns("build", "out"))
    assert run("make", "-s", *TOOLS, folder=example).splitlines()[-1] == verdict


# The limits are the instructions that PQClean's and s2n-bignum's NTT and inverse execute.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("isa", "limits"), [("avx2", (586, 638)), ("avx512", (586, 638)), ("neon", (915, 1168))]
)
def test_ml_kem_in_vectors(monkeypatch, isa, limits):
    generated = shutil.ignore_patterns("build", "out")
    folder = shutil.copytree(BOARD.with_name("ml-kem-ntt"), Path("example"), ignore=generated)
    variables = [f"ISA={isa}"]
    if isa == "neon":
        need(AARCH64.compiler[0], AARCH64.launcher[0])
        parts = {"CC": AARCH64.compiler, "LDFLAGS": AARCH64.linking, "RUN": AARCH64.launcher}
        variables += [f"{name}={shlex.join(map(str, words))}" for name, words in parts.items()]
    elif not can_run(load_target(folder / f"{isa}.toml").machine):
        pytest.skip(f"this machine cannot run {isa}")
    said = run("make", "-s", *TOOLS, *variables, folder=folder)
    assert said.splitlines()[-1] == "the inner product mod 3329 is right"
    monkeypatch.syspath_prepend(BENCH)
    executed = load_script(BENCH / "ml_kem_instructions.py").executed
    for kernel, limit in zip(("ntt", "inverse_ntt"), limits, strict=True):
        assert executed(folder / "build" / isa / f"{kernel}.S", isa, folder) <= limit


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stage", "paper"), [("evaluate", 7_016), ("multiply_add", 565_511), ("interpolate", 25_175)]
)
def test_sabers_stages_on_avr(stage, paper):
    need("avr-gcc", "simavr")
    target, source = load_target(BOARD.with_name("saber") / "avr.toml"), Path(f"saber_{stage}.S")
    for name, text in kernel_files(target, schedule_kernel(target, source.stem)).items():
        Path(name).write_text(text, encoding="utf-8")
    contract = load_contract(source.with_suffix(".contract.toml"))
    pointers = [*accumulate((x.size for x in contract.arguments[:-1]), initial=RAM_START)]
    (done,), _ = simulate(load_image(source, contract.symbol, ISA), [bytes(before_call(pointers))])
    print(f"{stage}: {done.cycles} cycles")
    assert done.cycles <= paper


@pytest.mark.slow
def test_saber_on_avr_is_within_the_papers_cycles():
    need("avr-gcc", "simavr")
    generated = shutil.ignore_patterns("build", "out")
    folder = shutil.copytree(BOARD.with_name("saber"), Path("example"), ignore=generated)
    said = run("make", "-s", "avr", *TOOLS, folder=folder)
    assert "the products mod 2^13 are right" in said
    cycles = map(int, re.findall(r"takes (\d+) cycles", said))
    for taken, paper in zip(cycles, (2_419_000, 5_443_000, 9_676_000), strict=True):
        assert taken <= paper
