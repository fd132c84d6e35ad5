"""What the EVEX-encoded instructions do. The state applies masks and broadcasts."""

from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

from ..core import bits
from ..core.graph import Node
from ..core.vectors import bitwise, chunks, joined, lanes, lanewise
from ..core.violation import Violation
from . import avx2, shuffles
from .avx2 import WIDTHS
from .operands import Immediate, Masked, Operand, VectorRegister
from .scalar import Binary
from .state import State

_IFMA_BITS = 52
_AVX2 = avx2.SEMANTICS | shuffles.SEMANTICS


class Meaning(NamedTuple):
    execute: Callable[..., None]
    lane_width: int  # what one bit of a mask stands for


def _truth_table(table: int, *inputs: Node) -> Node:
    """As an XOR of products, which is the form that the Keccak prover follows."""
    terms = [bits.const(-(table & 1), inputs[0].width)]
    for product in range(1, 8):
        if sum(table >> row & 1 for row in range(8) if row & product == row) % 2:
            terms.append(reduce(bits.and_, [x for i, x in enumerate(inputs) if product & 4 >> i]))
    return reduce(bits.xor, terms)


def _ternary_logic(m: State, d: Operand, a: Operand, b: Operand, table: Immediate) -> None:
    m.write_vector(d, bitwise(partial(_truth_table, table.value), *map(m.read_vector, (d, a, b))))


def _rotate(rotate: Binary, width: int, m: State, d: Operand, s: Operand, count: Immediate) -> None:
    amount = bits.const(count.value, width)
    m.write_vector(d, [rotate(lane, amount) for lane in lanes(m.read_vector(s), width)])


def _multiply_add(low: int, m: State, d: Operand, a: Operand, b: Operand) -> None:
    def lane(total: Node, *factors: Node) -> Node:
        product = bits.mul(
            *[bits.zext(bits.zext(x, _IFMA_BITS), low + _IFMA_BITS) for x in factors]
        )
        term = bits.zext(bits.extract(product, low, _IFMA_BITS), 64)
        # On its own, the low half owes nothing to where the product was cut.
        low_half = bits.add(bits.zext(total, 32), bits.zext(term, 32))
        return bits.concat([low_half, bits.extract(bits.add(total, term), 32, 32)])

    m.write_vector(d, lanewise(lane, 64, *map(m.read_vector, (d, a, b))))


def _on_quadwords(operation: Callable[..., Node], m: State, d: Operand, *s: Operand) -> None:
    m.write_vector(d, lanewise(operation, 64, *map(m.read_vector, s)))


def _pick_bytes(positions: Node, source: Node) -> Node:
    starts = [bits.zext(bits.extract(byte, 0, 6), 64) for byte in lanes([positions], 8)]
    return bits.concat([bits.extract(bits.rotate_right(source, start), 0, 8) for start in starts])


def _to_mask(test: Callable[..., Node], width: int, m: State, d: Operand, *s: Operand) -> None:
    m.write(d, bits.zext(bits.concat(lanewise(test, width, *map(m.read_vector, s))), d.width))


def _from_mask(width: int, m: State, d: Operand, mask: Operand) -> None:
    m.write_vector(d, [bits.sext(bit, width) for bit in lanes([m.read(mask, d.width // width)], 1)])


def _compress(width: int, m: State, d: Operand, s: Operand) -> None:
    if not isinstance(d, Masked) or not isinstance(d.target, VectorRegister) or not d.zeroing:
        raise Violation("function", "only a compress into a zeroed register is modelled")
    mask, values = m.read(d.mask), lanes(m.read_vector(s), width)
    packed = [bits.const(0, width)] * len(values)
    count = bits.const(0, len(values).bit_length())
    for i, value in enumerate(values):
        is_chosen = bits.extract(mask, i, 1)
        for place in range(i + 1):
            lands_here = bits.and_(is_chosen, bits.eq(count, bits.const(place, count.width)))
            packed[place] = bits.ite(lands_here, value, packed[place])
        count = bits.add(count, bits.zext(is_chosen, count.width))
    m.write_vector(d.target, packed)


def _permute_over_table(width: int, m: State, d: Operand, indices: Operand, b: Operand) -> None:
    shuffles.permute(width, m, d, indices, d, b)


def _permute_over_indices(width: int, m: State, d: Operand, a: Operand, b: Operand) -> None:
    shuffles.permute(width, m, d, d, a, b)


def _permute_quadwords(m: State, d: Operand, a: Operand, b: Operand) -> None:
    (_AVX2["vpermq"] if isinstance(b, Immediate) else partial(shuffles.permute, 64))(m, d, a, b)


def _shuffle_segments(m: State, d: Operand, a: Operand, b: Operand, control: Immediate) -> None:
    half, sources = d.width // 256, [chunks(m.read_vector(x), 128) for x in (a, b)]
    picked = [sources[i // half][(control.value >> half * i) % (2 * half)] for i in range(2 * half)]
    m.write_vector(d, joined(picked))


def _negated(test: Binary) -> Binary:
    return lambda a, b: bits.not_(test(a, b))


def _swapped(test: Binary) -> Binary:
    return lambda a, b: test(b, a)


def _disjoint(a: Node, b: Node) -> Node:
    return bits.is_zero(bits.and_(a, b))


# Instructions that AVX2 has too, by the width of the lanes that a mask selects.
_AS_IN_AVX2 = {
    8: "vpaddb vpsubb vpabsb vpacksswb vpackuswb vpshufb vpextrb vpminsb vpmaxsb vpminub",
    16: "vpaddw vpsubw vpabsw vpmullw vpmulhw vpmulhuw vpmulhrsw vpmaddubsw vpsllw vpsrlw vpsraw"
    " vpackssdw vpackusdw vpmovsxbw vpmovzxbw vpbroadcastw vpunpcklwd vpunpckhwd vpminuw"
    " vpminsw vpmaxsw",
    32: "vpaddd vpsubd vpabsd vpmulld vpmaddwd vpminsd vpmaxsd vpminud vpmaxud vpslld vpsrld vpsrad"
    " vpsllvd vpsrlvd vpsravd vpmovsxbd vpmovzxbd vpmovsxwd vpmovzxwd vpbroadcastd vmovd vpermd"
    " vpshufd vshufps vmovshdup vmovsldup vpunpckldq vpunpckhdq",
    64: "vpaddq vpsubq vpmuldq vpmuludq vpsllq vpsrlq vpsllvq vpsrlvq vpbroadcastq vmovq"
    " vpunpcklqdq vpunpckhqdq vpmovsxbq vpmovzxbq vpmovsxwq vpmovzxwq vpmovsxdq vpmovzxdq",
}
# Each mnemonic's stem, the lane suffixes that it takes, and its meaning given the lane width.
_FAMILIES: list[tuple[str, str, Callable[..., None]]] = [
    ("vprol", "dq", partial(_rotate, bits.rotate_left)),
    ("vpror", "dq", partial(_rotate, bits.rotate_right)),
    ("vpsra", "q", partial(avx2.shift, bits.ashr)),
    ("vperm", "bw", shuffles.permute),
    ("vpermt2", "bwdq", _permute_over_table),
    ("vpermi2", "bwdq", _permute_over_indices),
    ("vpcompress", "dq", _compress),
    ("vpmovm2", "bwdq", _from_mask),
    ("vpcmpeq", "bwdq", partial(_to_mask, bits.eq)),
    ("vpcmpgt", "bwdq", partial(_to_mask, _swapped(bits.slt))),
    ("vptestm", "bwdq", partial(_to_mask, _negated(_disjoint))),
    ("vptestnm", "bwdq", partial(_to_mask, _disjoint)),
]

SEMANTICS: dict[str, Meaning] = {
    **{
        name: Meaning(_AVX2[name], width)
        for width, names in _AS_IN_AVX2.items()
        for name in names.split()
    },
    **{
        stem + suffix: Meaning(partial(meaning, WIDTHS[suffix]), WIDTHS[suffix])
        for stem, suffixes, meaning in _FAMILIES
        for suffix in suffixes
    },
    **{f"vp{op}{s}": Meaning(_AVX2[f"vp{op}"], WIDTHS[s]) for op in avx2.LOGIC for s in "dq"},
    **{f"vpternlog{s}": Meaning(_ternary_logic, WIDTHS[s]) for s in "dq"},
    **{f"vpmov{s}2m": Meaning(partial(_to_mask, bits.sign, w), w) for s, w in WIDTHS.items()},
    **{f"vmovdqu{width}": Meaning(_AVX2["vmovdqu"], width) for width in WIDTHS.values()},
    **{f"vmovdqa{width}": Meaning(_AVX2["vmovdqa"], width) for width in (32, 64)},
    **{
        mnemonic: Meaning(partial(_on_quadwords, partial(bits.apply, op)), 64)
        for mnemonic, op in (("vpminsq", "smin"), ("vpmaxsq", "smax"), ("vpminuq", "umin"))
    },
    "vpabsq": Meaning(partial(_on_quadwords, bits.absolute), 64),
    "vpmultishiftqb": Meaning(partial(_on_quadwords, _pick_bytes), 8),
    "vpermq": Meaning(_permute_quadwords, 64),
    "vshufi32x4": Meaning(_shuffle_segments, 32),
    "vshufi64x2": Meaning(_shuffle_segments, 64),
    "vbroadcasti32x4": Meaning(_AVX2["vbroadcasti128"], 32),
    "vextracti32x4": Meaning(partial(shuffles.extract, 128), 32),
    "vextracti64x4": Meaning(partial(shuffles.extract, 256), 64),
    "vinserti32x4": Meaning(partial(shuffles.insert, 128), 32),
    "vinserti64x4": Meaning(partial(shuffles.insert, 256), 64),
    "vpmadd52luq": Meaning(partial(_multiply_add, 0), 64),
    "vpmadd52huq": Meaning(partial(_multiply_add, _IFMA_BITS), 64),
}
