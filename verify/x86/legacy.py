"""What the SSE encodings do: the same as VEX, but in place, aligned, and keeping the upper bits."""

import re
from collections.abc import Callable
from functools import partial

from ..core import bits
from . import avx2, shuffles
from .operands import Address, Operand, VectorRegister
from .state import State

_ONLY_VEX = re.compile(r"v(p?broadcast|p?blendv|pblendd|perm|ps(ll|rl|ra)v|zero|\w+128$)")
_HAS_ONE_SOURCE = re.compile(r"mov(?![hl]p)|lddqu|pshuf(d|lw|hw)|pabs|pmov|ptest")
_CHECKS_ITS_OWN_ALIGNMENT = re.compile(r"mov(dq[au]|[au]p[sd])|lddqu")


def _legacy(mnemonic: str, meaning: Callable[..., None], m: State, *operands: Operand) -> None:
    for operand in () if _CHECKS_ITS_OWN_ALIGNMENT.fullmatch(mnemonic) else operands:
        if isinstance(operand, Address) and operand.width == 128:
            m.read_vector(operand, align=16)
    d = operands[0]
    if not isinstance(d, VectorRegister):
        m.applied(meaning, operands)()
        return
    whole, was_dirty = VectorRegister(d.number, 512), m.upper_halves_dirty
    above = bits.span(m.read_vector(whole), 128, 384)
    m.applied(meaning, operands if _HAS_ONE_SOURCE.match(mnemonic) else (d, *operands))()
    m.write_vector(whole, [*m.read_vector(d), *above])
    m.upper_halves_dirty = was_dirty


SEMANTICS: dict[str, Callable[..., None]] = {
    name[1:]: partial(_legacy, name[1:], meaning)
    for name, meaning in (avx2.SEMANTICS | shuffles.SEMANTICS).items()
    if not _ONLY_VEX.match(name)
}
