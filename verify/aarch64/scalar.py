"""What the general-purpose instructions do. Each takes the state, then its operands."""

from collections.abc import Callable
from functools import partial

from ..core import arm, bits
from ..core.graph import Node
from ..core.violation import Violation
from .operands import ZERO, Immediate, Operand, Register, Shifted
from .state import LINK, SHIFTS, State

Binary = Callable[[Node, Node], Node]
_LINK = Register(LINK, 64)


def and_not(a: Node, b: Node) -> Node:
    return bits.and_(a, bits.not_(b))


def or_not(a: Node, b: Node) -> Node:
    return bits.or_(a, bits.not_(b))


def _binary(operation: Binary, m: State, d: Register, a: Operand, b: Operand) -> None:
    m.write(d, operation(m.read(a, d.width), m.read(b, d.width)))


def _shift(shift: Binary, x: Node, count: Node) -> Node:
    return shift(x, bits.and_(count, bits.const(x.width - 1, x.width)))


def _subtract_with_flags(m: State, d: Register, first: Operand, second: Operand) -> None:
    a, b = m.memory.comparable(m.read(first, d.width), m.read(second, d.width))
    difference = bits.sub(a, b)
    m.flags = {
        "negative": partial(bits.sign, difference),
        "zero": partial(bits.is_zero, difference),
        "carry": lambda: bits.not_(bits.ult(a, b)),
        "overflow": lambda: bits.xor(bits.slt(a, b), bits.sign(difference)),
    }
    m.write(d, difference)


def _keep_and_move(m: State, d: Register, source: Operand) -> None:
    place = source.amount if isinstance(source, Shifted) else 0
    kept = and_not(m.read(d, d.width), bits.const(0xFFFF << place, d.width))
    m.write(d, bits.or_(kept, m.read(source, d.width)))


def _holds(m: State, condition: str) -> Node:
    return arm.holds(condition, m.flag)


def _jump(m: State, target: Immediate) -> None:
    m.branch(target.value)


def _branch_if(condition: str, m: State, target: Immediate) -> None:
    if m.decide(_holds(m, condition), "a branch"):
        _jump(m, target)


def _branch_on_zero(wanted: int, m: State, a: Register, target: Immediate) -> None:
    if m.decide(bits.is_zero(m.read(a, a.width)), "a branch") == wanted:
        _jump(m, target)


def _call(m: State, target: Immediate) -> None:
    m.write(_LINK, m.begin_call())
    _jump(m, target)


def _return(m: State, target: Register = _LINK) -> None:
    if (address := m.read(target, 64)) in m.signed:
        raise Violation("abi", "returns to a signed address without authenticating it")
    m.return_to(address)


def _select(m: State, d: Register, a: Operand, b: Operand, condition: str) -> None:
    _binary(partial(bits.ite, _holds(m, condition)), m, d, a, b)


_BINARY: dict[str, Binary] = {
    "add": bits.add,
    "sub": bits.sub,
    "mul": bits.mul,
    "and": bits.and_,
    "orr": bits.or_,
    "eor": bits.xor,
    "bic": and_not,
    "orn": or_not,
    "eon": lambda a, b: bits.xor(a, bits.not_(b)),
    **{name: partial(_shift, shift) for name, shift in SHIFTS.items()},
}

SEMANTICS: dict[str, Callable[..., None]] = {
    **{name: partial(_binary, operation) for name, operation in _BINARY.items()},
    **{f"b.{name}": partial(_branch_if, name) for name in arm.INVERSES},
    "nop": lambda m: None,
    "bti": lambda m, kind=None: None,
    "mov": lambda m, d, s: m.write(d, m.read(s, d.width)),
    "movk": _keep_and_move,
    "adr": lambda m, d, target: m.write(d, m.pointer_to(target.value)),
    "subs": _subtract_with_flags,
    "cmp": lambda m, a, b: _subtract_with_flags(m, Register(ZERO, a.width), a, b),
    "cset": lambda m, d, condition: m.write(d, bits.zext(_holds(m, condition), d.width)),
    "csel": _select,
    "b": _jump,
    "bl": _call,
    "cbz": partial(_branch_on_zero, 1),
    "cbnz": partial(_branch_on_zero, 0),
    "ret": _return,
}
