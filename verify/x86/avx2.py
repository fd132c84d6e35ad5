"""What the AVX2 instructions that compute on lanes do."""

from collections.abc import Callable
from functools import partial

from ..core import bits
from ..core.graph import Node, make
from ..core.vectors import bitwise, chunks, lanes, lanewise
from .operands import Immediate, Operand
from .scalar import Binary, clear
from .state import State

Extend = Callable[[Node, int], Node]
WIDTHS = {"b": 8, "w": 16, "d": 32, "q": 64}


def _lanewise(
    operation: Callable[..., Node], width: int, m: State, d: Operand, *s: Operand
) -> None:
    m.write_vector(d, lanewise(operation, width, *map(m.read_vector, s)))


def _bitwise(operation: Binary, m: State, d: Operand, a: Operand, b: Operand) -> None:
    m.write_vector(d, bitwise(operation, m.read_vector(a), m.read_vector(b)))


def _and_not(a: Node, b: Node) -> Node:
    return bits.and_(bits.not_(a), b)


def _product(extend: Extend, a: Node, b: Node) -> Node:
    return bits.mul(extend(a, 2 * a.width), extend(b, 2 * b.width))


def _high_product(extend: Extend, a: Node, b: Node) -> Node:
    product = _product(extend, a, b)
    if product.op == "sext":
        # A factor of 1. Read as copies of the sign, this would not cancel against a high half.
        return make("extract", a.width, (product,), a.width)
    return bits.extract(product, a.width, a.width)


def _rounded_product(a: Node, b: Node) -> Node:
    return bits.extract(bits.add(_product(bits.sext, a, b), bits.const(1 << 14, 32)), 15, 16)


def _multiply_even(extend: Extend, m: State, d: Operand, *sources: Operand) -> None:
    evens = [lanes(m.read_vector(source), 32)[::2] for source in sources]
    m.write_vector(d, lanewise(partial(_product, extend), 32, *evens))


def _dot_product(extend_first: Extend, a: Node, b: Node) -> Node:
    """Of the two halves of each operand, in 32 bits."""
    pairs = zip(lanes([a], a.width // 2), lanes([b], b.width // 2), strict=True)
    return bits.add(*[bits.mul(extend_first(x, 32), bits.sext(y, 32)) for x, y in pairs])


def _saturating(operation: Binary, to_signed: bool, a: Node, b: Node) -> Node:
    extend = bits.sext if to_signed else bits.zext
    return bits.saturate(operation(extend(a, 32), extend(b, 32)), a.width, to_signed)


def _average(a: Node, b: Node) -> Node:
    total = bits.add(bits.add(bits.zext(a, 32), bits.zext(b, 32)), bits.const(1, 32))
    return bits.extract(total, 1, a.width)


def _with_sign(a: Node, b: Node) -> Node:
    return bits.ite(bits.sign(b), bits.neg(a), bits.ite(bits.is_zero(b), b, a))


def _blend_by_sign(a: Node, b: Node, mask: Node) -> Node:
    return bits.ite(bits.sign(mask), b, a)


def shift(operation: Binary, width: int, m: State, d: Operand, s: Operand, count: Operand) -> None:
    wide = bits.zext(m.read(count, 8), 64) if isinstance(count, Immediate) else m.read(count, 64)
    amount = bits.zext(bits.apply("umin", wide, bits.const(width, 64)), width)
    m.write_vector(d, [operation(lane, amount) for lane in lanes(m.read_vector(s), width)])


def _pack(width: int, to_signed: bool, m: State, d: Operand, a: Operand, b: Operand) -> None:
    halves = zip(chunks(m.read_vector(a), 128), chunks(m.read_vector(b), 128), strict=True)
    wide = [lane for low, high in halves for lane in lanes(low + high, width)]
    m.write_vector(d, [bits.saturate(lane, width // 2, to_signed) for lane in wide])


def _horizontal(
    operation: Binary, width: int, m: State, d: Operand, a: Operand, b: Operand
) -> None:
    halves = zip(chunks(m.read_vector(a), 128), chunks(m.read_vector(b), 128), strict=True)
    row = [lane for low, high in halves for lane in lanes(low + high, width)]
    m.write_vector(d, list(map(operation, row[::2], row[1::2])))


def _widen(extend: Extend, narrow: int, wide: int, m: State, d: Operand, s: Operand) -> None:
    sources = lanes(m.read_vector(s), narrow)[: d.width // wide]
    m.write_vector(d, [extend(lane, wide) for lane in sources])


def _sign_mask(width: int, m: State, d: Operand, s: Operand) -> None:
    signs = [bits.sign(lane) for lane in lanes(m.read_vector(s), width)]
    m.write(d, bits.zext(bits.concat(signs), d.width))


def _test(m: State, first: Operand, second: Operand) -> None:
    a, b = m.read_vector(first), m.read_vector(second)
    m.flags = {
        "zero": lambda: bits.is_zero(bits.concat(bitwise(bits.and_, a, b))),
        "carry": lambda: bits.is_zero(bits.concat(bitwise(_and_not, a, b))),
        "sign": clear,
        "overflow": clear,
    }


# Each mnemonic's stem, the lane suffixes that it takes, and its effect on one lane.
_FAMILIES: list[tuple[str, str, Callable[..., Node]]] = [
    ("vpadd", "bwdq", bits.add),
    ("vpsub", "bwdq", bits.sub),
    ("vpadds", "bw", partial(_saturating, bits.add, True)),
    ("vpaddus", "bw", partial(_saturating, bits.add, False)),
    ("vpsubs", "bw", partial(_saturating, bits.sub, True)),
    ("vpsubus", "bw", partial(_saturating, bits.sub, False)),
    ("vpavg", "bw", _average),
    ("vpmull", "wd", bits.mul),
    ("vpmulh", "w", partial(_high_product, bits.sext)),
    ("vpmulhu", "w", partial(_high_product, bits.zext)),
    ("vpmulhrs", "w", _rounded_product),
    ("vpmaddw", "d", partial(_dot_product, bits.sext)),
    ("vpmaddubs", "w", lambda a, b: bits.saturate(_dot_product(bits.zext, a, b), 16, True)),
    ("vpabs", "bwd", bits.absolute),
    ("vpsign", "bwd", _with_sign),
    ("vpmins", "bwd", partial(bits.apply, "smin")),
    ("vpmaxs", "bwd", partial(bits.apply, "smax")),
    ("vpminu", "bwd", partial(bits.apply, "umin")),
    ("vpmaxu", "bwd", partial(bits.apply, "umax")),
    ("vpcmpeq", "bwdq", lambda a, b: bits.sext(bits.eq(a, b), a.width)),
    ("vpcmpgt", "bwdq", lambda a, b: bits.sext(bits.slt(b, a), a.width)),
    ("vpsllv", "dq", bits.shl),
    ("vpsrlv", "dq", bits.lshr),
    ("vpsrav", "d", bits.ashr),
    ("vpblendv", "b", _blend_by_sign),
]
_SHIFTS = [("vpsll", "wdq", bits.shl), ("vpsrl", "wdq", bits.lshr), ("vpsra", "wd", bits.ashr)]
LOGIC = {"and": bits.and_, "andn": _and_not, "or": bits.or_, "xor": bits.xor}

SEMANTICS: dict[str, Callable[..., None]] = {
    **{
        stem + suffix: partial(_lanewise, operation, WIDTHS[suffix])
        for stem, suffixes, operation in _FAMILIES
        for suffix in suffixes
    },
    **{
        stem + suffix: partial(shift, operation, WIDTHS[suffix])
        for stem, suffixes, operation in _SHIFTS
        for suffix in suffixes
    },
    **{
        mnemonic: partial(_bitwise, operation)
        for name, operation in LOGIC.items()
        for mnemonic in (f"vp{name}", f"v{name}ps", f"v{name}pd")
    },
    **{
        f"vpmov{kind}x{narrow}{wide}": partial(_widen, extend, WIDTHS[narrow], WIDTHS[wide])
        for kind, extend in (("s", bits.sext), ("z", bits.zext))
        for narrow, wide in ("bw", "bd", "bq", "wd", "wq", "dq")
    },
    "vpmuldq": partial(_multiply_even, bits.sext),
    "vpmuludq": partial(_multiply_even, bits.zext),
    "vblendvps": partial(_lanewise, _blend_by_sign, 32),
    "vblendvpd": partial(_lanewise, _blend_by_sign, 64),
    "vphaddw": partial(_horizontal, bits.add, 16),
    "vphaddd": partial(_horizontal, bits.add, 32),
    "vphsubw": partial(_horizontal, bits.sub, 16),
    "vphsubd": partial(_horizontal, bits.sub, 32),
    "vpacksswb": partial(_pack, 16, True),
    "vpackssdw": partial(_pack, 32, True),
    "vpackuswb": partial(_pack, 16, False),
    "vpackusdw": partial(_pack, 32, False),
    "vpmovmskb": partial(_sign_mask, 8),
    "vmovmskps": partial(_sign_mask, 32),
    "vmovmskpd": partial(_sign_mask, 64),
    "vptest": _test,
}
