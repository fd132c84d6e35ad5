"""The examples that are data alone, by their own Makefiles."""

import shutil
import sys

import pytest
from export.tools import BOARD, STRICT, need, run


@pytest.mark.parametrize(
    ("example", "verdict"),
    [
        ("ml-kem-ntt", "the inner product mod 3329 is right"),
        pytest.param("saber", "the product mod 2^13 is right", marks=pytest.mark.slow),
    ],
)
def test_example(example, verdict):
    need("arm-none-eabi-gcc", "qemu-system-arm")
    for name in example, BOARD.name:
        shutil.copytree(BOARD.with_name(name), name, ignore=shutil.ignore_patterns("build", "out"))
    tools = f"ASMLOOM='{sys.executable}' -m asmloom", f"CFLAGS={' '.join(STRICT)}"
    assert run("make", "-s", *tools, folder=example).splitlines()[-1] == verdict
