"""Runs Thumb code under Unicorn, with unmapped memory around every buffer."""

from collections.abc import Sequence

from unicorn import Uc, UcError, arm_const, unicorn_const

from ..contract import Contract
from ..image import PAGE, Image
from ..isa import Outcome

_CODE, _BUFFERS, _STACK_TOP, _RETURN = 0x0800_0000, 0x2000_0000, 0x3000_0000, 0x0700_0000
_STRIDE, _STACK_BYTES = 1 << 24, 1 << 17
_MOST_INSTRUCTIONS = 5_000_000
_FILLER = b"\xa5"


def new_core() -> Uc:
    core = Uc(unicorn_const.UC_ARCH_ARM, unicorn_const.UC_MODE_THUMB)
    core.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M4)
    return core


def run_emulated(
    image: Image, contract: Contract, calls: Sequence[Sequence[bytes]]
) -> list[Outcome]:
    core = new_core()
    for section in image.sections:
        allowed = unicorn_const.UC_PROT_READ | unicorn_const.UC_PROT_EXEC
        core.mem_map(_CODE + section.address, _pages(len(section.data)), allowed)
        core.mem_write(_CODE + section.address, section.data)
    core.mem_map(_RETURN, PAGE)
    core.mem_map(_STACK_TOP - _STACK_BYTES, _STACK_BYTES + PAGE)
    for number, argument in enumerate(contract.arguments):
        core.mem_map(_BUFFERS + number * _STRIDE, _pages(argument.size + 2 * argument.align))

    outcomes = []
    for turn, buffers in enumerate(calls):
        outcomes.append(_call(core, image, contract, buffers, turn))
        if outcomes[-1].fault:
            break
    return outcomes


def _pages(size: int) -> int:
    return -(-size // PAGE) * PAGE


def _call(
    core: Uc, image: Image, contract: Contract, buffers: Sequence[bytes], turn: int
) -> Outcome:
    areas = []
    for number, (argument, data) in enumerate(zip(contract.arguments, buffers, strict=True)):
        start, align = _BUFFERS + number * _STRIDE, argument.align
        size = _pages(len(data) + 2 * align)
        # In turn: against the upper guard, against the lower, and as misaligned as allowed.
        offset = ((size - len(data)) // align * align, 0, align)[turn % 3]
        core.mem_write(start, (_FILLER * offset + data).ljust(size, _FILLER))
        areas.append((start, size, offset))
    pointers = [start + offset for start, _, offset in areas]
    for number, pointer in enumerate(pointers[:4]):
        core.reg_write(arm_const.UC_ARM_REG_R0 + number, pointer)
    core.mem_write(_STACK_TOP, b"".join(p.to_bytes(4, "little") for p in pointers[4:]))
    core.reg_write(arm_const.UC_ARM_REG_SP, _STACK_TOP)
    core.reg_write(arm_const.UC_ARM_REG_LR, _RETURN | 1)
    try:
        core.emu_start(_CODE + image.entry | 1, _RETURN, count=_MOST_INSTRUCTIONS)
    except UcError as error:
        return Outcome(fault=f"crashed ({error})")
    if core.reg_read(arm_const.UC_ARM_REG_PC) != _RETURN:
        return Outcome(fault="did not return")

    results = []
    for (start, size, offset), data in zip(areas, buffers, strict=True):
        area = bytes(core.mem_read(start, size))
        results.append(area[offset : offset + len(data)])
        if (area[:offset] + area[offset + len(data) :]).strip(_FILLER):
            return Outcome(fault=f"wrote outside argument {len(results)}")
    return Outcome(tuple(results), core.reg_read(arm_const.UC_ARM_REG_R0))
