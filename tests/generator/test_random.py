"""A random ring, plan, register budget and core gives proved code, or a refusal of one key."""

import os
import re

import pytest
from generator.descriptions import LENDERS, kinds_for, write_target

import asmloom
from asmloom.verify import check_files

SEEDS = range(int(os.environ.get("ASMLOOM_SEEDS", 2)))
REFUSAL = re.compile(r"random\.toml: (kernels\.k|registers\.\w+)\b[^\n]*: [^\n]+")


@pytest.fixture(autouse=True)
def the_targets_own_scheduler(workspace, monkeypatch):
    monkeypatch.delenv("ASMLOOM_SCHEDULER")


def assert_proved_or_refused(cases, workspace, largest):
    sources = []
    for isa, kind, seed in cases:
        folder = workspace / f"{isa}-{kind}-{seed}"
        try:
            sources += asmloom.generate(write_target(folder, isa, kind, seed, largest))
        except asmloom.InputError as refusal:
            assert REFUSAL.fullmatch(str(refusal).removeprefix(f"{folder}/"))
    assert len(sources) >= len(cases) / 3, "refusing everything is no answer"
    reports = check_files([(source, source.with_suffix(".contract.toml")) for source in sources])
    assert {s: r.findings for s, r in zip(sources, reports, strict=True) if not r.passed} == {}


def test_small_ntts(workspace):
    cases = [(isa, "ntt", seed) for isa in LENDERS for seed in range(100, 104)]
    assert_proved_or_refused(cases, workspace, largest=64)


@pytest.mark.parametrize(
    ("cases", "largest"),
    [
        pytest.param([("armv7m", "basemul", 30), ("armv7m", "sparse", 31)], 128, id="products"),
        pytest.param([("avx2", "ntt", 5000)], 256, id="Plantard over a few values"),
        pytest.param([("neon", "ntt", 7019)], 256, id="Montgomery by a power of two"),
        pytest.param([("armv7m", "keccak", 6001)], 256, id="latencies", marks=pytest.mark.slow),
    ],
)
def test_rare_plans(cases, largest, workspace):
    assert_proved_or_refused(cases, workspace, largest)


@pytest.mark.slow
@pytest.mark.parametrize("isa", LENDERS)
def test_every_kind(isa, workspace):
    cases = [(isa, kind, seed) for kind in kinds_for(isa) for seed in SEEDS]
    assert_proved_or_refused(cases, workspace, largest=256)
