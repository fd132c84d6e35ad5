"""What the instructions on AVX-512's mask registers do."""

from collections.abc import Callable
from functools import partial

from ..core import bits
from ..core.graph import Node
from .avx2 import LOGIC, WIDTHS
from .operands import Immediate, Operand
from .scalar import Binary, clear
from .state import State


def _compute(operation: Callable[..., Node], width: int, m: State, d: Operand, *s: Operand) -> None:
    m.write(d, bits.zext(operation(*[m.read(source, width) for source in s]), d.width))


def _shift(shift: Binary, width: int, m: State, d: Operand, s: Operand, count: Immediate) -> None:
    _compute(lambda mask: shift(mask, bits.const(count.value % 256, width)), width, m, d, s)


def _or_test(width: int, m: State, a: Operand, b: Operand) -> None:
    either = bits.or_(m.read(a, width), m.read(b, width))
    zero, carry = partial(bits.is_zero, either), partial(bits.is_zero, bits.not_(either))
    m.flags = {"zero": zero, "carry": carry, "sign": clear, "overflow": clear}


_STEMS: dict[str, Callable[..., None]] = {
    **{f"k{name}": partial(_compute, operation) for name, operation in LOGIC.items()},
    "kmov": partial(_compute, lambda mask: mask),
    "knot": partial(_compute, bits.not_),
    "kxnor": partial(_compute, lambda a, b: bits.not_(bits.xor(a, b))),
    "kshiftl": partial(_shift, bits.shl),
    "kshiftr": partial(_shift, bits.lshr),
    "kortest": _or_test,
}
SEMANTICS: dict[str, Callable[..., None]] = {
    stem + suffix: partial(meaning, width)
    for stem, meaning in _STEMS.items()
    for suffix, width in WIDTHS.items()
}
