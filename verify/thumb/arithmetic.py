"""Semantics of the instructions that compute: those of ARMv7-M, then the DSP extension's."""

from collections.abc import Callable
from functools import partial, reduce
from itertools import product

from ..core import bits
from ..core.graph import Node
from ..core.violation import Violation
from .operands import Immediate, Register
from .state import SHIFTS, State, word

Value = Register | Immediate
Meaning = Callable[..., None]
Binary = Callable[[Node, Node], Node]


def pure(compute: Callable[..., Node]) -> Meaning:
    def meaning(state: State, d: Register, *sources: Value) -> None:
        state.write(d, compute(*map(state.read, sources)))

    return meaning


def _two(state: State, d: Register, a: Value, b: Value | None) -> tuple[Node, Node]:
    """With two operands, the destination is also the first source."""
    return (state.read(d), state.read(a)) if b is None else (state.read(a), state.read(b))


def _set_sign_and_zero(state: State, result: Node) -> None:
    state.flags |= {"negative": lambda: bits.sign(result), "zero": lambda: bits.is_zero(result)}


def _logical(compute: Binary, sets_flags: bool) -> Meaning:
    def meaning(state: State, d: Register, a: Value, b: Value | None = None) -> None:
        state.write(d, result := compute(*_two(state, d, a, b)))
        if sets_flags:
            _set_sign_and_zero(state, result)
            state.flags["carry"] = None

    return meaning


def _test(compute: Binary, state: State, a: Register, b: Value) -> None:
    _set_sign_and_zero(state, compute(state.read(a), state.read(b)))
    state.flags["carry"] = None


def _move(compute: Callable[[Node], Node], sets_flags: bool) -> Meaning:
    return _logical(lambda _, x: compute(x), sets_flags)


def _shift(kind: str, x: Node, count: Node) -> Node:
    count = bits.and_(count, word(255))
    if count.op == "const":
        return SHIFTS[kind](x, count.value)
    variable = {"lsl": bits.shl, "lsr": bits.lshr, "asr": bits.ashr}
    return bits.rotate_right(x, count) if kind == "ror" else variable[kind](x, count)


def _sum(state: State, name: str, a: Node, b: Node, sets_flags: bool) -> Node:
    """Arm subtracts by adding the complement, so its carry is the opposite of a borrow."""
    a, b = (b, a) if name == "rsb" else (a, b)
    subtracts, chained = name in ("sub", "rsb", "sbc"), name in ("adc", "sbc")
    result = bits.sub(a, b) if subtracts else bits.add(a, b)
    carry = state.flag("carry") if chained else bits.const(subtracts, 1)
    if chained:
        result = bits.add(result, bits.sub(bits.zext(carry, 32), word(subtracts)))
    if sets_flags:
        a, b = state.memory.comparable(a, b) if subtracts else (a, b)
        less_one = subtracts and not chained and bits.is_const(b, 1)
        taken, b = b, bits.not_(b) if subtracts else b

        def exact(widen: Callable[[Node, int], Node]) -> Node:
            return reduce(bits.add, (widen(a, 33), widen(b, 33), bits.zext(carry, 33)))

        _set_sign_and_zero(state, result)
        state.flags["carry"] = lambda: bits.sign(exact(bits.zext))
        if less_one:  # the idiom for a test against zero, in the form that the provers know
            state.flags["carry"] = lambda: bits.not_(bits.is_zero(a))
        elif subtracts and not chained:
            state.flags["carry"] = lambda: bits.not_(bits.ult(a, taken))
        state.flags["overflow"] = lambda: bits.xor(bits.sign(exact(bits.sext)), bits.sign(result))
    return result


def _additive(name: str, sets_flags: bool) -> Meaning:
    def meaning(state: State, d: Register, a: Value, b: Value | None = None) -> None:
        if a == Register("pc") and isinstance(b, Immediate):  # adr
            operands = state.literal_base(), state.read(b)
        else:
            operands = _two(state, d, a, b)
        total = _sum(state, name, *operands, sets_flags)
        if Register("pc") in (a, b):  # cancels against a distance that the linker set
            total = state.memory.affines.of(total).node(32)
        state.write(d, total)

    return meaning


def _compare(name: str, state: State, a: Register, b: Value) -> None:
    _sum(state, name, state.read(a), state.read(b), sets_flags=True)


def _adr(state: State, d: Register, offset: Immediate) -> None:
    state.write(d, bits.add(state.literal_base(), state.read(offset)))


def _insert(state: State, d: Register, a: Value, low: Immediate, width: Immediate) -> None:
    old, end = state.read(d), low.value + width.value
    below = [bits.extract(old, 0, low.value)] if low.value else []
    above = [bits.extract(old, end, 32 - end)] if end < 32 else []
    state.write(d, bits.concat([*below, bits.extract(state.read(a), 0, width.value), *above]))


def _field(widen: Callable[[Node, int], Node]) -> Meaning:
    return pure(lambda x, low, width: widen(bits.extract(x, low.value, width.value), 32))


def _long_multiply(widen: Callable[[Node, int], Node], accumulates: bool) -> Meaning:
    def meaning(state: State, low: Register, high: Register, a: Register, b: Register) -> None:
        if low == high:
            raise Violation("function", "writes both halves of a product to one register")
        total = bits.mul(widen(state.read(a), 64), widen(state.read(b), 64))
        if accumulates:
            total = bits.add(bits.concat([state.read(low), state.read(high)]), total)
        state.write(low, bits.extract(total, 0, 32))
        state.write(high, bits.extract(total, 32, 32))

    return meaning


def _high_word(combine: Binary, rounds: bool, a: Node, b: Node, c: Node | None = None) -> Node:
    total = combine(bits.const(rounds << 31, 64), bits.mul(bits.sext(a, 64), bits.sext(b, 64)))
    return _plus(bits.extract(total, 32, 32), c)


def _plus(x: Node, addend: Node | None) -> Node:
    return bits.add(x, addend) if addend else x


def _half(x: Node, which: str) -> Node:
    return bits.sext(bits.extract(x, 16 * (which == "t"), 16), 32)


def _halves(first: str, second: str, a: Node, b: Node, c: Node | None = None) -> Node:
    return _plus(bits.mul(_half(a, first), _half(b, second)), c)


def _word_by_half(which: str, a: Node, b: Node, c: Node | None = None) -> Node:
    total = bits.mul(bits.sext(a, 48), bits.sext(_half(b, which), 48))
    return _plus(bits.extract(total, 16, 32), c)


def _dual(combine: Binary, order: str, a: Node, b: Node, c: Node | None = None) -> Node:
    return _plus(combine(_halves("b", order[0], a, b), _halves("t", order[1], a, b)), c)


def _pack(bottom: Node, top: Node) -> Node:
    return bits.concat([bits.extract(bottom, 0, 16), bits.extract(top, 16, 16)])


def _extend(widen: Callable[[Node, int], Node], width: int, x: Node) -> Node:
    return widen(bits.extract(x, 0, width), 32)


def _extend_bytes(widen: Callable[[Node, int], Node], x: Node) -> Node:
    return bits.concat([widen(bits.extract(x, low, 8), 16) for low in (0, 16)])


_LOGICAL: dict[str, Binary] = {
    "and": bits.and_,
    "orr": bits.or_,
    "eor": bits.xor,
    "bic": lambda a, b: bits.and_(a, bits.not_(b)),
    "orn": lambda a, b: bits.or_(a, bits.not_(b)),
    "mul": bits.mul,
    **{kind: partial(_shift, kind) for kind in SHIFTS},
}
_SUFFIXES = {"": False, "s": True}
_WIDEN = {"s": bits.sext, "u": bits.zext}

SEMANTICS: dict[str, Meaning] = {
    **{n + s: _logical(op, sets) for n, op in _LOGICAL.items() for s, sets in _SUFFIXES.items()},
    **{
        name + s: _additive(name, sets)
        for name in ("add", "adc", "sub", "sbc", "rsb")
        for s, sets in _SUFFIXES.items()
    },
    **{f"mov{s}": _move(lambda x: x, sets) for s, sets in _SUFFIXES.items()},
    **{f"mvn{s}": _move(bits.not_, sets) for s, sets in _SUFFIXES.items()},
    "addw": _additive("add", sets_flags=False),
    "subw": _additive("sub", sets_flags=False),
    "adr": _adr,
    "cmp": partial(_compare, "sub"),
    "cmn": partial(_compare, "add"),
    "tst": partial(_test, bits.and_),
    "teq": partial(_test, bits.xor),
    "movw": pure(lambda x: x),
    "movt": _logical(lambda old, top: _pack(old, bits.shl(top, 16)), sets_flags=False),
    "bfi": _insert,
    "bfc": lambda state, d, low, width: _insert(state, d, Immediate(0), low, width),
    "mla": pure(lambda a, b, c: bits.add(c, bits.mul(a, b))),
    "mls": pure(lambda a, b, c: bits.sub(c, bits.mul(a, b))),
    "pkhbt": pure(_pack),
    "pkhtb": pure(lambda top, bottom: _pack(bottom, top)),
}
for _sign, _widen in _WIDEN.items():
    SEMANTICS |= {
        f"{_sign}bfx": _field(_widen),
        f"{_sign}xtb": pure(partial(_extend, _widen, 8)),
        f"{_sign}xth": pure(partial(_extend, _widen, 16)),
        f"{_sign}xtb16": pure(partial(_extend_bytes, _widen)),
        f"{_sign}mull": _long_multiply(_widen, accumulates=False),
        f"{_sign}mlal": _long_multiply(_widen, accumulates=True),
    }
for _name, _rounding in product(("smmul", "smmla", "smmls"), ("", "r")):
    _combine = bits.sub if _name == "smmls" else bits.add
    SEMANTICS[_name + _rounding] = pure(partial(_high_word, _combine, bool(_rounding)))
for _name, _first in product(("smul", "smla"), "bt"):
    SEMANTICS[f"{_name}w{_first}"] = pure(partial(_word_by_half, _first))
    SEMANTICS |= {f"{_name}{_first}{s}": pure(partial(_halves, _first, s)) for s in "bt"}
for _name in ("smuad", "smlad", "smusd", "smlsd"):
    _combine = bits.add if _name.endswith("ad") else bits.sub
    SEMANTICS[_name] = pure(partial(_dual, _combine, "bt"))
    SEMANTICS[f"{_name}x"] = pure(partial(_dual, _combine, "tb"))
