"""Semantics of loads, stores and branches."""

from collections.abc import Callable, Sequence
from functools import partial

from ..core import bits
from ..core.arm import INVERSES, holds
from ..core.graph import Node
from ..core.violation import Violation, refuse_instruction
from .arithmetic import Meaning
from .operands import Address, Immediate, Register
from .state import State, word

Registers = Sequence[Register]
_STACK, _LINK = Register("sp", writeback=True), Register("lr")


def _check_writeback(base: Register, writeback: bool, registers: Registers) -> None:
    if writeback and any(register.name == base.name for register in registers):
        raise Violation("function", "updates a base register that it also transfers")


def _fill(state: State, registers: Registers, values: Sequence[Node]) -> None:
    if len(set(registers)) < len(registers):
        raise Violation("function", "loads one register twice")
    for register, value in zip(registers, values, strict=True):
        if register.name == "pc":
            state.exchange(value)
        else:
            state.write(register, value)


def _words(state: State, pointer: Node, count: int) -> list[Node]:
    """Only single accesses may be unaligned."""
    places = (bits.add(pointer, word(4 * number)) for number in range(count))
    return [bits.concat(state.memory.load(place, 4, 4, state.address)) for place in places]


def _load(
    size: int, widen: Callable[[Node, int], Node], state: State, d: Register, place: Address
) -> None:
    _check_writeback(place.base, place.writeback, [d])
    pointer, base = state.pointers(place)
    align = 4 if d.name == "pc" else 1
    value = bits.concat(state.memory.load(pointer, size, align, state.address))
    if place.writeback:
        state.write(place.base, base)
    _fill(state, [d], [widen(value, 32)])


def _load_aligned(state: State, *operands: Register | Address) -> None:
    registers, place = _split(operands)
    pointer, base = state.pointers(place)
    values = _words(state, pointer, len(registers))
    if place.writeback:
        state.write(place.base, base)
    _fill(state, registers, values)


def _store(size: int, align: int, state: State, *operands: Register | Address) -> None:
    registers, place = _split(operands)
    pointer, base = state.pointers(place)
    if place.writeback and not place.post_indexed:  # a push claims its stack first
        state.write(place.base, base)
    values = [bits.extract(state.read(register), 0, 8 * size) for register in registers]
    state.memory.store(pointer, values, align, state.address)
    if place.post_indexed:
        state.write(place.base, base)


def _split(operands: Sequence[Register | Address]) -> tuple[list[Register], Address]:
    place = operands[-1]
    assert isinstance(place, Address)
    registers = [operand for operand in operands if isinstance(operand, Register)]
    _check_writeback(place.base, place.writeback, registers)
    return registers, place


def _multiple(transfer: Meaning, down: bool, state: State, base: Register, some: Registers) -> None:
    size, plain = 4 * len(some), Register(base.name)
    if down:
        place = Address(plain, Immediate(-size), base.writeback)
    else:
        place = Address(plain, Immediate(size * base.writeback), base.writeback, base.writeback)
    transfer(state, *some, place)


def _vmov(state: State, *operands: Register | Immediate) -> None:
    registers = [operand for operand in operands if isinstance(operand, Register)]
    if len(registers) < len(operands):
        refuse_instruction()
    half = len(registers) // 2
    _fill(state, registers[:half], [state.read(register) for register in registers[half:]])


def _branch(state: State, target: Immediate) -> None:
    state.branch(target.value)


def _call(state: State, target: Immediate) -> None:
    state.write(_LINK, bits.add(state.begin_call(), word(1)))
    _branch(state, target)


def _call_through(state: State, target: Register | Immediate) -> None:
    address = state.read(target)
    state.write(_LINK, bits.add(state.begin_call(), word(1)))
    state.exchange(address)


def _branch_if(condition: str, state: State, target: Immediate) -> None:
    if state.decide(holds(condition, state.flag), "a branch"):
        _branch(state, target)


def _branch_on_zero(wanted: bool, state: State, a: Register, target: Immediate) -> None:
    if state.decide(bits.is_zero(state.read(a)), "a branch") == wanted:
        _branch(state, target)


_store_aligned = partial(_store, 4, 4)
_pop = partial(_multiple, _load_aligned, False)
_push = partial(_multiple, _store_aligned, True)

SEMANTICS: dict[str, Meaning] = {
    "ldr": partial(_load, 4, bits.zext),
    "ldrh": partial(_load, 2, bits.zext),
    "ldrb": partial(_load, 1, bits.zext),
    "ldrsh": partial(_load, 2, bits.sext),
    "ldrsb": partial(_load, 1, bits.sext),
    "str": partial(_store, 4, 1),
    "strh": partial(_store, 2, 1),
    "strb": partial(_store, 1, 1),
    **dict.fromkeys(("ldrd", "vldr"), _load_aligned),
    **dict.fromkeys(("strd", "vstr"), _store_aligned),
    **dict.fromkeys(("ldm", "vldmia"), _pop),
    **dict.fromkeys(("stmdb", "vstmdb"), _push),
    **dict.fromkeys(("ldmdb", "vldmdb"), partial(_multiple, _load_aligned, True)),
    **dict.fromkeys(("stm", "vstmia"), partial(_multiple, _store_aligned, False)),
    **dict.fromkeys(("pop", "vpop"), lambda state, some: _pop(state, _STACK, some)),
    **dict.fromkeys(("push", "vpush"), lambda state, some: _push(state, _STACK, some)),
    "vmov": _vmov,
    "nop": lambda state: None,
    "b": _branch,
    "bl": _call,
    "blx": _call_through,
    "bx": lambda state, target: state.exchange(state.read(target)),
    "cbz": partial(_branch_on_zero, True),
    "cbnz": partial(_branch_on_zero, False),
    **{f"b{condition}": partial(_branch_if, condition) for condition in INVERSES},
}
