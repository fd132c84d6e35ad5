"""The small targets wipe only a few hundred bytes below their frames. That must be enough."""

import pytest
from library.standard import noise
from small.firmware import SELECTED, compiled
from unicorn.arm_const import UC_ARM_REG_SP

from asmloom.tuning.measure.trace import Program

SEEN_BYTES = 16 * 1024
KEYGEN, SIGN, _ = SELECTED


def stacks_left(image, number, label):
    """The stack after making a key and after signing, with buffers always at the same places."""
    program = Program(image, "armv7m")
    pk, sk, sig = (program.buffer(bytes(8192)) for _ in range(3))
    seed = program.buffer(noise(label, 32))
    stacks = []
    for call in (KEYGEN, number, pk, sk, seed), (SIGN, number, sig, 0, 0, 0, 0, seed, sk):
        assert program.call(*call).result == 0
        top = program.core.reg_read(UC_ARM_REG_SP)
        stacks.append(program.core.mem_read(top - SEEN_BYTES, SEEN_BYTES))
    return stacks


@pytest.mark.parametrize("level", ["-O2", pytest.param("-Os", marks=pytest.mark.slow)])
@pytest.mark.parametrize("cpu", ["cortex-m3", "cortex-m4"])
def test_stack_left_behind_does_not_depend_on_the_key(exported, cpu, level):
    image = compiled(exported(f"{cpu}-small"), cpu, level).link(KEYGEN, SIGN)
    assert stacks_left(image, 44, "one") == stacks_left(image, 44, "another")


def test_too_shallow_a_wipe_is_noticed(exported):
    export = exported('extends = "cortex-m4-small"\nlibrary.wiped_stack = 64')
    image = compiled(export, "cortex-m4", "-O2").link(KEYGEN, SIGN)
    one, another = stacks_left(image, 44, "one"), stacks_left(image, 44, "another")
    assert all(a != b for a, b in zip(one, another, strict=True))
