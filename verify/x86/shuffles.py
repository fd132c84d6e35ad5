"""What the AVX2 instructions that only move data do."""

from collections.abc import Callable
from functools import partial

from ..core import bits
from ..core.graph import Node
from ..core.vectors import Vector, chunks, joined, lanes
from .avx2 import WIDTHS
from .operands import Immediate, Operand, VectorRegister
from .state import VEX_VECTORS, State

Pick = Callable[[int, int], int]
"""From a lane's number and the immediate, the number of the lane that it is copied from."""


def _zeros(width: int) -> list[Node]:
    return [bits.const(0, width)] if width else []


def _move(aligned: bool, m: State, d: Operand, s: Operand) -> None:
    align = d.width // 8 if aligned else 1
    m.write_vector(d, m.read_vector(s, align), align)


def _move_low(width: int, m: State, d: Operand, s: Operand) -> None:
    m.write_vector(d, bits.span(m.read_vector(s), 0, width) + _zeros(d.width - width))


def _move_half(half: int, m: State, d: Operand, a: Operand, b: Operand | None = None) -> None:
    """Stores one half of a register, or loads it beside the other half of `a`."""
    if b is None:
        extract(64, m, d, a, Immediate(half))
    else:
        insert(64, m, d, a, b, Immediate(half))


def _broadcast(width: int, m: State, d: Operand, s: Operand) -> None:
    m.write_vector(d, bits.span(m.read_vector(s), 0, width) * (d.width // width))


def extract(width: int, m: State, d: Operand, s: Operand, index: Immediate) -> None:
    lane = bits.span(m.read_vector(s), index.value * width % s.width, width)
    m.write_vector(d, lane + _zeros(d.width - width))


def insert(width: int, m: State, d: Operand, a: Operand, b: Operand, index: Immediate) -> None:
    groups = chunks(m.read_vector(a), width)
    groups[index.value % len(groups)] = bits.span(m.read_vector(b), 0, width)
    m.write_vector(d, joined(groups))


def _shuffle(width: int, span: int, pick: Pick, m: State, d: Operand, *operands: Operand) -> None:
    """Rearranges each `span` bits. The lanes of a second source are numbered after the first's."""
    control = next((x.value & 0xFF for x in operands if isinstance(x, Immediate)), 0)
    sources = [chunks(m.read_vector(x), span) for x in operands if not isinstance(x, Immediate)]
    result: list[Vector] = []
    for spans in zip(*sources, strict=True):
        groups = chunks(joined(spans), width)
        for lane in range(span // width):
            source = pick(lane, control)
            result.append(groups[source] if 0 <= source < len(groups) else _zeros(width))
    m.write_vector(d, joined(result))


def _two_bits(lane: int, control: int) -> int:
    return control >> 2 * lane & 3


def _interleave(count: int, half: int, lane: int, _: int) -> int:
    return lane // 2 + half * count // 2 + lane % 2 * count


def _pick_half(lane: int, control: int) -> int:
    nibble = control >> 4 * lane
    return -1 if nibble & 8 else nibble & 3


def _blend(width: int, m: State, d: Operand, a: Operand, b: Operand, mask: Immediate) -> None:
    pairs = zip(chunks(m.read_vector(a), width), chunks(m.read_vector(b), width), strict=True)
    m.write_vector(d, joined(pair[mask.value >> i % 8 & 1] for i, pair in enumerate(pairs)))


def _shuffle_pairs(m: State, d: Operand, a: Operand, b: Operand, mask: Immediate) -> None:
    sources = chunks(m.read_vector(a), 64), chunks(m.read_vector(b), 64)
    picked = [sources[i % 2][i // 2 * 2 + (mask.value >> i & 1)] for i in range(d.width // 64)]
    m.write_vector(d, joined(picked))


def _duplicate_even(m: State, d: Operand, s: Operand) -> None:
    m.write_vector(d, joined(group * 2 for group in chunks(m.read_vector(s), 64)[::2]))


def _align(m: State, d: Operand, high: Operand, low: Operand, count: Immediate) -> None:
    _shuffle(8, 128, lambda lane, shift: lane + shift, m, d, low, high, count)


def permute(width: int, m: State, d: Operand, indices: Operand, *sources: Operand) -> None:
    options = lanes(joined(map(m.read_vector, sources)), width)
    used = len(options).bit_length() - 1
    choices = [bits.extract(index, 0, used) for index in lanes(m.read_vector(indices), width)]
    m.write_vector(d, [bits.select(choice, options) for choice in choices])


def _shuffle_bytes(m: State, d: Operand, s: Operand, indices: Operand) -> None:
    source, result = lanes(m.read_vector(s), 8), []
    for i, index in enumerate(lanes(m.read_vector(indices), 8)):
        chosen = bits.select(bits.extract(index, 0, 4), source[i // 16 * 16 :][:16])
        result.append(bits.ite(bits.sign(index), bits.const(0, 8), chosen))
    m.write_vector(d, result)


def _zero_above(kept: int, m: State) -> None:
    for number, vector in enumerate(m.vectors[:VEX_VECTORS]):
        low = bits.span(vector, 0, kept) if kept else []
        m.write_vector(VectorRegister(number, 128), low + _zeros(128 - kept))
    m.upper_halves_dirty = False


_INTERLEAVES = {
    "vpunpck{}bw": 8,
    "vpunpck{}wd": 16,
    "vpunpck{}dq": 32,
    "vpunpck{}qdq": 64,
    "vunpck{}ps": 32,
    "vunpck{}pd": 64,
}
_MEANINGS: dict[str, Callable[..., None]] = {
    "vmovdqa vmovaps vmovapd": partial(_move, True),
    "vmovdqu vmovups vmovupd vlddqu": partial(_move, False),
    "vmovd": partial(_move_low, 32),
    "vmovq": partial(_move_low, 64),
    "vmovlpd vmovlps": partial(_move_half, 0),
    "vmovhpd vmovhps": partial(_move_half, 1),
    "vbroadcastss": partial(_broadcast, 32),
    "vbroadcastsd": partial(_broadcast, 64),
    "vbroadcasti128 vbroadcastf128": partial(_broadcast, 128),
    "vextracti128 vextractf128": partial(extract, 128),
    "vinserti128 vinsertf128": partial(insert, 128),
    "vpshufd": partial(_shuffle, 32, 128, _two_bits),
    "vpshuflw": partial(_shuffle, 16, 128, lambda i, c: _two_bits(i, c) if i < 4 else i),
    "vpshufhw": partial(_shuffle, 16, 128, lambda i, c: i if i < 4 else 4 + _two_bits(i - 4, c)),
    "vshufps": partial(_shuffle, 32, 128, lambda i, c: _two_bits(i, c) + i // 2 * 4),
    "vshufpd": _shuffle_pairs,
    "vmovsldup": partial(_shuffle, 32, 128, lambda i, _: i & 2),
    "vmovshdup": partial(_shuffle, 32, 128, lambda i, _: i | 1),
    "vmovddup": _duplicate_even,
    "vpslldq": partial(_shuffle, 8, 128, lambda i, count: i - count),
    "vpsrldq": partial(_shuffle, 8, 128, lambda i, count: i + count),
    "vpalignr": _align,
    "vpermq vpermpd": partial(_shuffle, 64, 256, _two_bits),
    "vperm2i128 vperm2f128": partial(_shuffle, 128, 256, _pick_half),
    "vpermd vpermps": partial(permute, 32),
    "vpshufb": _shuffle_bytes,
    "vpblendw": partial(_blend, 16),
    "vpblendd vblendps": partial(_blend, 32),
    "vblendpd": partial(_blend, 64),
    "vzeroupper": partial(_zero_above, 128),
    "vzeroall": partial(_zero_above, 0),
}

SEMANTICS: dict[str, Callable[..., None]] = {
    **{name: meaning for names, meaning in _MEANINGS.items() for name in names.split()},
    **{
        stem + suffix: partial(meaning, width)
        for stem, meaning in (
            ("vpbroadcast", _broadcast),
            ("vpextr", extract),
            ("vpinsr", insert),
        )
        for suffix, width in WIDTHS.items()
    },
    **{
        pattern.format(side): partial(
            _shuffle, width, 128, partial(_interleave, 128 // width, half)
        )
        for pattern, width in _INTERLEAVES.items()
        for half, side in enumerate("lh")
    },
}
