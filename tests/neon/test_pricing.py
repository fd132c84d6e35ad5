"""The price of a trace belongs to its code, wherever the linker has put that."""

import subprocess

import pytest

from asmloom.generator.target import load_target
from asmloom.tuning.measure.pricing import Pricer
from asmloom.tuning.measure.trace import Program

SOURCE = """
    .p2align 12
    .skip {offset}
    .globl f
    .type f, %function
f:  mov x0, #3
1:  .rept 120
    mul v0.4s, v0.4s, v1.4s
    add x1, x1, x2
    eor x3, x3, x1
    add x4, x4, x5
    eor v2.16b, v2.16b, v3.16b
    .endr
    subs x0, x0, #1
    b.ne 1b
    ret
    .size f, . - f
"""


@pytest.mark.parametrize("core", ["cortex-a55", "cortex-a72"])
def test_it_is_the_same_across_the_end_of_a_page(core, tmp_path):
    def price(offset):
        path = tmp_path / f"{offset}.elf"
        command = ["aarch64-linux-gnu-gcc", "-static", "-nostdlib", "-Wl,--entry=f", "-xassembler"]
        source = SOURCE.format(offset=offset).encode()
        subprocess.run([*command, "-", "-o", path], input=source, check=True)
        program = Program(path, "aarch64")
        return Pricer(program, load_target(core).machine).by_function(program.call("f")).total()

    assert len({price(offset) for offset in (0, 1700, 2000, 3000, 4088)}) == 1
