"""What the instructions that write a vector register do, loads apart."""

from collections.abc import Callable
from functools import partial, reduce

from ..core import bits
from ..core.graph import Node
from ..core.vectors import bitwise, chunks, joined, lanes
from ..core.violation import refuse_instruction
from .operands import Immediate, Operand, Register, Shifted, VectorRegister
from .scalar import Binary, and_not, or_not
from .state import State

Operation = Callable[..., Node]
Extend = Callable[[Node, int], Node]


def _lanewise(operation: Operation, m: State, d: VectorRegister, *sources: Operand) -> None:
    rows = [
        [x.value] * d.count if isinstance(x, Immediate) else m.read_lanes(x, d.count)
        for x in sources
    ]
    m.write_vector(d, [operation(*row) for row in zip(*rows, strict=True)])


def _accumulating(operation: Operation, m: State, d: VectorRegister, *sources: Operand) -> None:
    _lanewise(operation, m, d, d, *sources)


def _long(
    operation: Operation, extend: Extend, half: int, m: State, d: VectorRegister, *sources: Operand
) -> None:
    """On one half of each source, widened. The operation is given the old lane first."""
    rows = [
        [x.value] * d.count
        if isinstance(x, Immediate)
        else [extend(lane, d.lane) for lane in m.read_lanes(x, 2 * d.count)[half * d.count :]]
        for x in sources
    ]
    old = lanes(m.vectors[d.number], d.lane)
    if operation in _ACCUMULATING.values():
        m.note_operand(old)
    m.write_vector(d, [operation(*row) for row in zip(old, *rows, strict=False)])


def _bitwise(operation: Operation, m: State, d: VectorRegister, *sources: Operand) -> None:
    m.write_vector(d, bitwise(operation, *map(m.read_vector, sources)))


def _choose(mask: Node, then: Node, otherwise: Node) -> Node:
    return bits.or_(bits.and_(then, mask), and_not(otherwise, mask))


def _doubled_high_half(rounds: int, a: Node, b: Node) -> Node:
    """Only the square of the most negative number saturates."""
    width = a.width
    product = bits.mul(bits.sext(a, 2 * width), bits.sext(b, 2 * width))
    high = bits.ashr(bits.add(product, bits.const(rounds << width - 2, 2 * width)), width - 1)
    if b.op == "const" and b.value != 1 << width - 1:
        return bits.extract(high, 0, width)
    return bits.saturate(high, width, to_signed=True)


def _add_doubled_high_half(combine: Binary, old: Node, a: Node, b: Node) -> Node:
    """Rounds and saturates once, after the sum."""
    width, wide = a.width, 2 * a.width + 1
    product = bits.mul(bits.sext(a, wide), bits.sext(b, wide))
    high = bits.ashr(combine(bits.const(1 << width - 2, wide), product), width - 1)
    return bits.saturate(bits.add(bits.sext(old, wide), high), width, to_signed=True)


def _saturating(operation: Binary, is_signed: bool, a: Node, b: Node) -> Node:
    extend = bits.sext if is_signed else bits.zext
    exact = operation(extend(a, a.width + 2), extend(b, a.width + 2))
    return bits.saturate(exact, a.width, to_signed=is_signed)


def _halved(operation: Binary, a: Node, b: Node) -> Node:
    return bits.extract(operation(bits.sext(a, a.width + 1), bits.sext(b, a.width + 1)), 1, a.width)


def _rounding_shift(a: Node, count: int, extend: Extend = bits.sext) -> Node:
    wide = bits.add(extend(a, 2 * a.width), bits.const(1 << count - 1, 2 * a.width))
    return bits.extract(wide, count, a.width)


def _shift_either_way(right: Binary, a: Node, b: Node) -> Node:
    count = bits.extract(b, 0, 8)
    up, down = bits.zext(count, a.width), bits.zext(bits.neg(count), a.width)
    return bits.ite(bits.sign(count), right(a, down), bits.shl(a, up))


def _insert_left(old: Node, a: Node, count: int) -> Node:
    return bits.concat([*bits.span([old], 0, count)[:count], bits.extract(a, 0, a.width - count)])


def _insert_right(old: Node, a: Node, count: int) -> Node:
    if count == a.width:
        return old
    return bits.concat(
        [bits.extract(a, count, a.width - count), bits.extract(old, a.width - count, count)]
    )


def _compare(test: Binary, a: Node, b: Node | int) -> Node:
    return bits.sext(test(a, b if isinstance(b, Node) else bits.const(b, a.width)), a.width)


def _permute(
    pick: Callable[[int, int, int], int], part: int, m: State, d: VectorRegister, *sources: Operand
) -> None:
    """`pick` gives each lane's source, counting through the first operand and then the second."""
    groups = chunks(joined(map(m.read_vector, sources)), d.lane)
    m.write_vector(d, joined(groups[pick(lane, d.count, part)] for lane in range(d.count)))


def _extract(m: State, d: VectorRegister, a: Operand, b: Operand, start: Immediate) -> None:
    m.write_vector(d, bits.span(joined(map(m.read_vector, (a, b))), 8 * start.value, d.width))


def _look_up(keeps: bool, m: State, d: VectorRegister, *operands: Operand) -> None:
    """An index past the tables gives zero, or keeps the old lane."""
    *tables, indices = map(m.read_lanes, operands)

    def entry(index: Node, found: Node) -> Node:
        for number, options in enumerate(tables):
            within = bits.eq(bits.extract(index, 4, 4), bits.const(number, 4))
            found = bits.ite(within, bits.select(bits.extract(index, 0, 4), options), found)
        return found

    otherwise = m.read_lanes(d) if keeps else [bits.const(0, 8)] * d.count
    m.write_vector(d, list(map(entry, indices, otherwise)))


def _with_immediate(operation: Binary, m: State, d: VectorRegister, *sources: Operand) -> None:
    if not isinstance(sources[0], Immediate | Shifted):
        _bitwise(operation, m, d, *sources)
        return
    mask = m.read(sources[0], d.lane)
    m.write_vector(d, [operation(lane, mask) for lane in m.read_lanes(d)])


def _move_bits(m: State, d: Register | VectorRegister, source: Operand) -> None:
    """Halves need an extension that is not modelled."""
    if not isinstance(source, Register | VectorRegister) or not 16 < source.width == d.width:
        refuse_instruction()
    m.write_vector(d, m.read_vector(source))


def _move(m: State, d: VectorRegister, source: Operand) -> None:
    m.write_vector(d, bits.span(m.read_vector(source), 0, d.width))


def _duplicate(m: State, d: VectorRegister, source: Register | VectorRegister) -> None:
    m.write_vector(d, [m.read(source, d.lane)] * d.count)


def _move_immediate(m: State, d: VectorRegister, source: Immediate | Shifted) -> None:
    if not isinstance(source, Immediate | Shifted):
        refuse_instruction()
    m.write_vector(d, [m.read(source, d.lane)] * d.count)


def _add_pairs(m: State, d: VectorRegister, a: Operand, b: Operand) -> None:
    row = [*m.read_lanes(a), *m.read_lanes(b)]
    m.write_vector(d, list(map(bits.add, row[::2], row[1::2])))


def _reverse(span: int, m: State, d: VectorRegister, source: Operand) -> None:
    _permute(lambda lane, *_: lane ^ span // d.lane - 1, 0, m, d, source)


def _sum(m: State, d: VectorRegister, source: Operand) -> None:
    m.write(d, reduce(bits.add, m.read_lanes(source)))


_LANEWISE: dict[str, Operation] = {
    "add": bits.add,
    "sub": bits.sub,
    "mul": bits.mul,
    "neg": bits.neg,
    "abs": bits.absolute,
    "shadd": partial(_halved, bits.add),
    "shsub": partial(_halved, bits.sub),
    "sqdmulh": partial(_doubled_high_half, 0),
    "sqrdmulh": partial(_doubled_high_half, 1),
    **{name: partial(bits.apply, name) for name in ("smin", "smax", "umin", "umax")},
    "cmeq": partial(_compare, bits.eq),
    "cmgt": partial(_compare, lambda a, b: bits.slt(b, a)),
    "cmhi": partial(_compare, lambda a, b: bits.ult(b, a)),
    "cmge": partial(_compare, lambda a, b: bits.not_(bits.slt(a, b))),
    "cmhs": partial(_compare, lambda a, b: bits.not_(bits.ult(a, b))),
    "cmle": partial(_compare, lambda a, b: bits.not_(bits.slt(b, a))),
    "cmlt": partial(_compare, bits.slt),
    "cmtst": partial(_compare, lambda a, b: bits.not_(bits.is_zero(bits.and_(a, b)))),
    "sqadd": partial(_saturating, bits.add, True),
    "sqsub": partial(_saturating, bits.sub, True),
    "uqadd": partial(_saturating, bits.add, False),
    "uqsub": partial(_saturating, bits.sub, False),
    "cnt": bits.popcount,
    "urshr": partial(_rounding_shift, extend=bits.zext),
    "shl": bits.shl,
    "ushr": bits.lshr,
    "sshr": bits.ashr,
    "srshr": _rounding_shift,
    "ushl": partial(_shift_either_way, bits.lshr),
    "sshl": partial(_shift_either_way, bits.ashr),
    "rax1": lambda a, b: bits.xor(a, bits.rotate_left(b, bits.const(1, 64))),
    "xar": lambda a, b, count: bits.rotate_right(bits.xor(a, b), bits.const(count, 64)),
}
_ACCUMULATING: dict[str, Operation] = {
    "mla": lambda old, a, b: bits.add(old, bits.mul(a, b)),
    "mls": lambda old, a, b: bits.sub(old, bits.mul(a, b)),
    "sqrdmlah": partial(_add_doubled_high_half, bits.add),
    "sqrdmlsh": partial(_add_doubled_high_half, bits.sub),
    "usra": lambda old, a, count: bits.add(old, bits.lshr(a, count)),
    "ssra": lambda old, a, count: bits.add(old, bits.ashr(a, count)),
    "sli": _insert_left,
    "sri": _insert_right,
}
_LONG: dict[str, Operation] = {
    "mull": lambda _, a, b: bits.mul(a, b),
    "mlal": _ACCUMULATING["mla"],
    "mlsl": _ACCUMULATING["mls"],
    "shll": lambda _, a, count: bits.shl(a, count),
}
_BITWISE: dict[str, Operation] = {
    "and": bits.and_,
    "eor": bits.xor,
    "orn": or_not,
    "mvn": bits.not_,
    "eor3": lambda a, b, c: bits.xor(bits.xor(a, b), c),
    "bcax": lambda a, b, c: bits.xor(a, and_not(b, c)),
}
_PERMUTATIONS: dict[str, Callable[[int, int, int], int]] = {
    "trn": lambda lane, count, part: lane - lane % 2 + part + lane % 2 * count,
    "zip": lambda lane, count, part: (lane + part * count) // 2 + lane % 2 * count,
    "uzp": lambda lane, _, part: 2 * lane + part,
}

SEMANTICS: dict[str, Callable[..., None]] = {
    **{name: partial(_lanewise, operation) for name, operation in _LANEWISE.items()},
    **{name: partial(_accumulating, operation) for name, operation in _ACCUMULATING.items()},
    **{name: partial(_bitwise, operation) for name, operation in _BITWISE.items()},
    **{
        sign + stem + suffix: partial(_long, operation, extend, half)
        for stem, operation in _LONG.items()
        for sign, extend in (("s", bits.sext), ("u", bits.zext))
        for half, suffix in enumerate(("", "2"))
    },
    **{
        f"{stem}{part + 1}": partial(_permute, pick, part)
        for stem, pick in _PERMUTATIONS.items()
        for part in (0, 1)
    },
    "bsl": lambda m, d, a, b: _bitwise(_choose, m, d, d, a, b),
    "bit": lambda m, d, a, mask: _bitwise(_choose, m, d, mask, a, d),
    "bif": lambda m, d, a, mask: _bitwise(_choose, m, d, mask, d, a),
    "ext": _extract,
    "tbl": partial(_look_up, False),
    "tbx": partial(_look_up, True),
    "mov": _move,
    "dup": _duplicate,
    "movi": _move_immediate,
    "addv": _sum,
    "addp": _add_pairs,
    **{f"rev{span}": partial(_reverse, span) for span in (16, 32, 64)},
    "orr": partial(_with_immediate, bits.or_),
    "bic": partial(_with_immediate, and_not),
    "mvni": lambda m, d, s: m.write_vector(d, [bits.not_(m.read(s, d.lane))] * d.count),
    "fmov": _move_bits,
}
TO_GENERAL: dict[str, Callable[..., None]] = {
    "umov": lambda m, d, s: m.write(d, m.read(s, d.width)),
    "smov": lambda m, d, s: m.write(d, bits.sext(m.read(s, s.width), d.width)),
    "fmov": _move_bits,
}
