"""What the general-purpose instructions that exchange, copy, gather and scatter bits do."""

from collections.abc import Callable
from functools import partial

from ..core import bits
from ..core.vectors import lanes
from ..core.violation import refuse_instruction
from .operands import GENERAL, Address, Immediate, Operand
from .state import State


def _exchange(m: State, a: Operand, b: Operand) -> None:
    """Memory is written first, since its address may use the register."""
    a, b = (b, a) if isinstance(b, Address) else (a, b)
    first, second = m.read(a), m.read(b)
    m.write(a, second)
    m.write(b, first)


def _copy_bytes(m: State, d: Operand, s: Operand) -> None:
    """One byte at each step, upwards: the ABI clears the direction flag, and `std` is refused."""
    if not m.decide(bits.is_zero(m.read(GENERAL["rcx"])), "a copy's length"):
        m.write(d, m.read(s))
        for name, step in (("rsi", 1), ("rdi", 1), ("rcx", -1)):
            m.write(GENERAL[name], bits.add(m.read(GENERAL[name]), bits.const(step, 64)))
        m.next = m.address


def _swap_bytes(m: State, d: Operand) -> None:
    if d.width < 32:  # undefined
        refuse_instruction()
    m.write(d, bits.concat(lanes([m.read(d)], 8)[::-1]))


def _shift_double(is_left: bool, m: State, d: Operand, s: Operand, count: Operand) -> None:
    if d.width < 32 or not isinstance(count, Immediate):
        refuse_instruction()
    amount, pair = count.value % d.width, [m.read(d), m.read(s)]
    both = bits.concat(pair[::-1] if is_left else pair)
    m.write(d, bits.extract(both, d.width - amount if is_left else amount, d.width))
    m.flags = {}


def _gather(m: State, d: Operand, s: Operand, selector: Operand) -> None:
    source, mask, result = m.read(s), m.read(selector), bits.const(0, d.width)
    for bit in reversed(range(d.width)):
        longer = bits.concat([bits.extract(source, bit, 1), bits.extract(result, 0, d.width - 1)])
        result = bits.ite(bits.extract(mask, bit, 1), longer, result)
    m.write(d, result)


def _scatter(m: State, d: Operand, s: Operand, selector: Operand) -> None:
    rest, result = m.read(s), []
    for is_set in lanes([m.read(selector)], 1):
        result.append(bits.and_(bits.extract(rest, 0, 1), is_set))
        rest = bits.ite(is_set, bits.lshr(rest, 1), rest)
    m.write(d, bits.concat(result))


SEMANTICS: dict[str, Callable[..., None]] = {
    "xchg": _exchange,
    "rep movsb": _copy_bytes,
    "bswap": _swap_bytes,
    "shld": partial(_shift_double, True),
    "shrd": partial(_shift_double, False),
    "pext": _gather,
    "pdep": _scatter,
}
