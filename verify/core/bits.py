"""Builds bit-vector values, simplifying as it goes.

Whatever only moves bits (a constant shift, a mask, an OR of disjoint fields) becomes `concat` and
`extract`, so that the provers see through packing and rotation. Pieces run from the low bits up.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

from .graph import BINARY, Node, Variable, make, signed, unknown

_MOST_MASK_EDGES = 16


def const(value: int, width: int) -> Node:
    return make("const", width, (), value & (1 << width) - 1)


def junk(name: str, width: int) -> Node:
    """A value that the caller left behind, and which may be secret."""
    return unknown(Variable(name, 0, 0, (1 << width) - 1), width, secret=True)


def is_const(x: Node, value: int) -> bool:
    return x.op == "const" and x.value == value & (1 << x.width) - 1


def extract(x: Node, low: int, width: int) -> Node:
    if width == x.width:
        return x
    op = x.op
    if op == "const":
        return const(x.value >> low, width)
    if op == "extract":
        return extract(x.args[0], x.value + low, width)
    if op == "concat":
        return concat(span(x.args, low, width))
    if op == "sext":
        inner = x.args[0]
        start = min(low, inner.width - 1)
        return sext(extract(inner, start, min(width, inner.width - start)), width)
    return make("extract", width, (x,), low)


def span(pieces: Iterable[Node], low: int, width: int) -> list[Node]:
    """The pieces, trimmed, that make up `width` bits from bit `low`."""
    found = []
    for piece in pieces:
        if low >= piece.width:
            low -= piece.width
            continue
        taken = min(width, piece.width - low)
        found.append(extract(piece, low, taken))
        low, width = 0, width - taken
        if not width:
            break
    return found


def concat(pieces: Sequence[Node]) -> Node:
    if len(pieces) == 1:
        return pieces[0]
    merged: list[Node] = []
    for outer in pieces:
        for piece in outer.args if outer.op == "concat" else (outer,):
            if merged and (joined := _join(merged[-1], piece)):
                merged[-1] = joined
            else:
                merged.append(piece)
    if len(merged) == 1:
        return merged[0]
    return make("concat", sum([piece.width for piece in merged]), tuple(merged))


def _join(low: Node, high: Node) -> Node | None:
    width = low.width + high.width
    if low.op == high.op == "const":
        return const(low.value | high.value << low.width, width)
    adjacent = low.value + low.width == high.value
    if low.op == high.op == "extract" and low.args == high.args and adjacent:
        return extract(low.args[0], low.value, width)
    if high.op == "sext" and high.args[0].width == 1 and high.args[0] is sign(low):
        return sext(low, width)
    return None


def sign(x: Node) -> Node:
    return extract(x, x.width - 1, 1)


def sext(x: Node, width: int) -> Node:
    """Sign-extends, or cuts, to a width."""
    if width <= x.width:
        return extract(x, 0, width)
    if x.op == "const":
        return const(signed(x.value, x.width), width)
    if x.op == "concat" and is_const(x.args[-1], 0):
        return zext(x, width)
    return make("sext", width, x.args if x.op == "sext" else (x,))


def zext(x: Node, width: int) -> Node:
    """Zero-extends, or cuts, to a width."""
    return extract(x, 0, width) if width <= x.width else concat((x, const(0, width - x.width)))


def _binary(op: str, a: Node, b: Node, width: int) -> Node:
    assert a.width == b.width
    if a.op == b.op == "const":
        return const(BINARY[op](a.value, b.value, a.width), width)
    return make(op, width, (a, b))


def _edges(x: Node) -> list[int]:
    """The bit positions at which the pieces of a value end."""
    return list(accumulate(piece.width for piece in x.args)) if x.op == "concat" else [x.width]


def _aligned(a: Node, b: Node, edges: Iterable[int]) -> list[tuple[Node, Node]]:
    spans = pairwise(sorted({0, *edges}))
    return [(extract(a, low, end - low), extract(b, low, end - low)) for low, end in spans]


def _has_gap(x: Node) -> bool:
    return x.op == "concat" and any(is_const(piece, 0) for piece in x.args)


def _overlay(a: Node, b: Node) -> Node | None:
    """Both values in one, if wherever one has bits the other has zeros."""
    if not (_has_gap(a) and _has_gap(b)):
        return None
    pairs = _aligned(a, b, _edges(a) + _edges(b))
    if all(is_const(x, 0) or is_const(y, 0) for x, y in pairs):
        return concat([y if is_const(x, 0) else x for x, y in pairs])
    return None


def add(a: Node, b: Node) -> Node:
    if a.op == "const":
        a, b = b, a
    if b.op == "const":
        if a.op == "add" and a.args[1].op == "const":
            a, b = a.args[0], const(a.args[1].value + b.value, b.width)
        return _binary("add", a, b, a.width) if b.value else a
    if a is b:
        return shl(a, 1)
    return _overlay(a, b) or _binary("add", a, b, a.width)


def split_offset(x: Node) -> tuple[Node, int]:
    """A value as something plus a signed constant."""
    if x.op == "add" and x.args[1].op == "const":
        return x.args[0], signed(x.args[1].value, x.width)
    return x, 0


def sub(a: Node, b: Node) -> Node:
    if b.op == "const":
        return add(a, const(-b.value, b.width))
    (left, left_offset), (right, right_offset) = split_offset(a), split_offset(b)
    if left is right:
        return const(left_offset - right_offset, a.width)
    return _binary("sub", a, b, a.width)


def neg(x: Node) -> Node:
    return sub(const(0, x.width), x)


def mul(a: Node, b: Node) -> Node:
    if a.op == "const":
        a, b = b, a
    if b.op == "const" and b.value.bit_count() <= 1:
        return shl(a, b.value.bit_length() - 1) if b.value else b
    return _binary("mul", a, b, a.width)


def not_(x: Node) -> Node:
    if x.op == "const":
        return const(~x.value, x.width)
    return x.args[0] if x.op == "not" else make("not", x.width, (x,))


def _bitwise(op: str, a: Node, b: Node) -> Node:
    if a.op == "const":
        a, b = b, a
    if a is b:
        return const(0, a.width) if op == "xor" else a
    edges = None
    if b.op == "const" and a.op != "const":
        if b.value == 0:
            return b if op == "and" else a
        if is_const(b, -1):
            return not_(a) if op == "xor" else a if op == "and" else b
        changes = b.value ^ b.value << 1
        is_flag = a.op == "sext" and a.args[0].width == 1
        if op == "and" and not is_flag and changes.bit_count() <= _MOST_MASK_EDGES:
            edges = [i for i in range(a.width) if changes >> i & 1] + [a.width]
        elif a.op == "concat":
            edges = _edges(a)
    elif a.op == b.op == "concat" and (_edges(a) == _edges(b) or (_has_gap(a) and _has_gap(b))):
        edges = _edges(a) + _edges(b)
    if edges:
        return concat([_bitwise(op, x, y) for x, y in _aligned(a, b, edges)])
    return _binary(op, a, b, a.width)


def and_(a: Node, b: Node) -> Node:
    return _bitwise("and", a, b)


def or_(a: Node, b: Node) -> Node:
    return _bitwise("or", a, b)


def xor(a: Node, b: Node) -> Node:
    return _bitwise("xor", a, b)


def shl(x: Node, count: Node | int) -> Node:
    """Like the other shifts, takes any unsigned count: a large one shifts everything out."""
    if isinstance(count, Node):
        return shl(x, count.value) if count.op == "const" else _binary("shl", x, count, x.width)
    if count >= x.width:
        return const(0, x.width)
    return concat((const(0, count), extract(x, 0, x.width - count))) if count else x


def lshr(x: Node, count: Node | int) -> Node:
    if isinstance(count, Node):
        return lshr(x, count.value) if count.op == "const" else _binary("lshr", x, count, x.width)
    if count >= x.width:
        return const(0, x.width)
    return zext(extract(x, count, x.width - count), x.width)


def ashr(x: Node, count: Node | int) -> Node:
    if isinstance(count, Node):
        return ashr(x, count.value) if count.op == "const" else _binary("ashr", x, count, x.width)
    count = min(count, x.width - 1)
    return sext(extract(x, count, x.width - count), x.width)


def rotate_left(x: Node, count: Node) -> Node:
    """The width must be a power of two."""
    mask = const(x.width - 1, x.width)
    return or_(shl(x, and_(count, mask)), lshr(x, and_(neg(count), mask)))


def rotate_right(x: Node, count: Node) -> Node:
    return rotate_left(x, neg(count))


def eq(a: Node, b: Node) -> Node:
    return const(1, 1) if a is b else _binary("eq", a, b, 1)


def is_zero(x: Node) -> Node:
    return eq(x, const(0, x.width))


def ult(a: Node, b: Node) -> Node:
    return const(0, 1) if a is b else _binary("ult", a, b, 1)


def slt(a: Node, b: Node) -> Node:
    if is_const(b, 0):
        return sign(a)
    return const(0, 1) if a is b else _binary("slt", a, b, 1)


def apply(op: str, a: Node, b: Node) -> Node:
    """An operation with no simplifications: smin, smax, umin, umax, udiv or urem."""
    return _binary(op, a, b, a.width)


def select(index: Node, options: Sequence[Node]) -> Node:
    """Needs one option for every value of the index."""
    assert len(options) == 1 << index.width
    if index.op == "const":
        return options[index.value]
    if len(set(options)) == 1:
        return options[0]
    return make("select", options[0].width, (index, *options))


def ite(condition: Node, then: Node, otherwise: Node) -> Node:
    return select(condition, (otherwise, then))


def absolute(x: Node) -> Node:
    return ite(sign(x), neg(x), x)


def saturate(x: Node, width: int, to_signed: bool) -> Node:
    """Clamps a signed value to a narrower type."""
    low = -(1 << width - 1) if to_signed else 0
    raised = apply("smax", x, const(low, x.width))
    return extract(apply("smin", raised, const(low + (1 << width) - 1, x.width)), 0, width)


def popcount(x: Node) -> Node:
    total = const(0, x.width)
    for i in range(x.width):
        total = add(total, zext(extract(x, i, 1), x.width))
    return total
