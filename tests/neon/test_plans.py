"""Plans that no shipped target chooses give AArch64 code that is proved too."""

from pathlib import Path

import pytest
import tomli_w

import asmloom
from asmloom.generator.target import load_target
from asmloom.generator.tools import tools_for

NTT = {"kind": "ntt", "ring": "ml-dsa", "merge": [4, 4]}
OTHER_RING = {"kind": "ntt", "ring": "mine", "merge": [3, 3, 3]}
KECCAK = {"kind": "keccak", "rounds_per_loop": 1}
SPARSE = {"kind": "sparse", "n": 64, "terms": 39}
FIELDS = SPARSE | {"packing": "fields", "word_bits": 64}
SPLIT = {"idioms": ["neon/split-loads"]}
PLANS = {
    "montgomery": ("cortex-a72", NTT),
    "montgomery inverse": ("cortex-a72", NTT | {"inverse": True, "reduction": "tailored"}),
    "native order": ("apple-m1", NTT | {"mulmod": "barrett", "order": "native"}),
    "another ring": ("cortex-a55", OTHER_RING),
    "pipelined inner loops": ("cortex-a72", OTHER_RING | SPLIT | {"pipeline": [0.9, 0.5, 0.1]}),
    "twiddles for each column": (
        "cortex-a72",
        OTHER_RING | {"butterfly": "gentleman-sande", "pipeline": 0.5},
    ),
    "pipelined in place": (
        "cortex-a72",
        {"kind": "lanewise", "recipe": "subtract-t1", "pipeline": 0.7},
    ),
    "pipelined sampler": (
        "cortex-a72",
        {"kind": "sample", "recipe": "bounded-4", "count": 64, "pipeline": 0.5},
    ),
    "vector keccak in memory": ("cortex-a72", {"kind": "keccak", "units": ["vector"]}),
    "lazy keccak with SHA-3 beside it": (
        "apple-m1",
        KECCAK
        | {"units": ["vector", "scalar"], "vector": {"state": "registers"}}
        | {"scalar": {"state": "registers", "rotation": "lazy"}},
    ),
    "c*s in 64-bit fields": ("cortex-a72", FIELDS | {"bound": 2, "output_bits": 16}),
    "c*t0 in 64-bit fields": ("cortex-a72", FIELDS | {"bound": 4096}),
    "c*t1 in 64-bit fields": ("cortex-a55", FIELDS | {"bound": 1023}),
    "c*t0 in 16-bit lanes": ("cortex-a72", SPARSE | {"bound": 4096, "word_bits": 16, "unroll": 4}),
    "c*t1 in 16-bit lanes": ("cortex-a72", SPARSE | {"bound": 1023, "word_bits": 16, "unroll": 4}),
    "bytes widened twice": ("apple-m1", SPARSE | SPLIT | {"bound": 4, "word_bits": 8}),
}


def target(core, kernel):
    description = {
        "core": core,
        "parameters": {"q": 8380417, "product_low": -8380000, "product_high": 12570625},
        "rings": {"mine": {"q": 12289, "n": 512}},
        "kernels": {"k": kernel},
    }
    Path("mine.toml").write_text(tomli_w.dumps(description), encoding="utf-8")
    return "mine.toml"


@pytest.mark.parametrize("name", PLANS)
def test_plan_is_proved_and_runs(name):
    (report,) = asmloom.verify(target(*PLANS[name])).kernels
    assert [finding.status for finding in report.findings] == ["proved"] * 5 + ["tested"], report


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (NTT | {"idioms": ["neon/split-load"]}, "neon/split-loads"),
        (NTT | {"pipeline": [0.5]}, r"pipeline = \[0.5\]: give one number"),
        (NTT | {"pipeline": 1}, "pipeline = 1"),
        (KECCAK | {"units": ["scalar"]}, "rounds_per_loop = 1: a state in memory"),
        ({"kind": "keccak", "units": ["scalar"], "scalar": {"rotation": "lazy"}}, "registers"),
    ],
)
def test_a_plan_that_cannot_be_is_refused(kernel, message):
    with pytest.raises(asmloom.InputError, match=message):
        asmloom.generate(target("cortex-a55", kernel))


def test_a_missing_cross_compiler_names_its_package(monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CC", raising=False)
    with pytest.raises(asmloom.InputError, match="install gcc-aarch64-linux-gnu"):
        tools_for(load_target("aarch64"))
    monkeypatch.setenv("CC", "clang --target=aarch64-linux-gnu")
    monkeypatch.setenv("AR", "llvm-ar")
    assert tools_for(load_target("aarch64")).compiler == ["clang", "--target=aarch64-linux-gnu"]
