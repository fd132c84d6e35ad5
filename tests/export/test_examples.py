"""Each example's own Makefile, in a copy of its folder."""

import shlex
import shutil
import sys

import pytest
from export.tools import AARCH64, CORTEX_M3, CORTEX_M4, ROOT, STRICT, need, need_avx2, run

from asmloom.generator.host import can_run
from asmloom.generator.target import load_target


@pytest.fixture
def make(tmp_path):
    def make(example, *variables):
        generated = shutil.ignore_patterns("build", "out")
        folder = shutil.copytree(ROOT / "examples" / example, tmp_path / example, ignore=generated)
        tools = (f"ASMLOOM='{sys.executable}' -m asmloom", f"CFLAGS=-O0 {' '.join(STRICT)}")
        return run("make", "-s", *tools, *variables, folder=folder).splitlines()[-1]

    return make


def test_single_kernel(make):
    need_avx2()
    assert make("single-kernel") == "512 of 512 outputs are roots of x^512 + 1"


def test_cmake(make):
    need("cmake")
    assert make("cmake", "TARGET=portable") == "Signed and verified with ML-DSA-87"


def test_pq_crystals(make):
    assert make("pq-crystals", "TARGET=portable").startswith("Signed and opened")


def test_bare_metal(make):
    need("arm-none-eabi-gcc", "qemu-system-arm")
    assert make("bare-metal") == "Signed and verified on bare metal"


EMULATED = {"neon": AARCH64, "armv7m": CORTEX_M3, "armv7em": CORTEX_M4}
QUICK = ("avx2", "armv7em")
DESCRIPTIONS = [
    pytest.param(path, id=path.stem, marks=() if path.stem in QUICK else pytest.mark.slow)
    for path in sorted(ROOT.glob("examples/reference-ntt/*.toml"))
]


def emulating(platform):
    need(platform.compiler[0], platform.launcher[0])
    parts = {"CC": platform.compiler, "LDFLAGS": platform.linking, "RUN": platform.launcher}
    return [f"{name}={shlex.join(map(str, words))}" for name, words in parts.items()]


@pytest.mark.parametrize("description", DESCRIPTIONS)
def test_reference_ntt(make, description):
    variables = [f"ISA={description.stem}"]
    if platform := EMULATED.get(description.stem):
        variables += emulating(platform)
    elif not can_run(load_target(description).machine):
        assert make("reference-ntt", *variables, "RUN=true").endswith("3 of 3 kernels proved")
        pytest.skip(f"proved and linked, but this machine cannot run {description.stem}")
    assert make("reference-ntt", *variables) == "Order, scaling and bounds are the reference's"


@pytest.mark.parametrize(
    "isa",
    ["avx2", *(pytest.param(isa, marks=pytest.mark.slow) for isa in ("avx512", "neon", "armv7m"))],
)
def test_ascon(make, isa):
    variables = [f"ISA={isa}"]
    if isa in EMULATED:
        variables += emulating(EMULATED[isa])
    elif not can_run(load_target(ROOT / f"examples/ascon/{isa}.toml").machine):
        assert make("ascon", *variables, "RUN=true").endswith("3 of 3 kernels proved")
        pytest.skip(f"proved and linked, but this machine cannot run {isa}")
    assert make("ascon", *variables) == "Ascon gives the known answers"
