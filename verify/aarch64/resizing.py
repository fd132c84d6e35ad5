"""What the vector instructions that widen, narrow or reduce their lanes do."""

from collections.abc import Callable
from functools import partial, reduce

from ..core import bits
from ..core.graph import Node
from ..core.violation import refuse_instruction
from .operands import Immediate, Operand, VectorRegister
from .scalar import Binary
from .state import State

Extend = Callable[[Node, int], Node]
_EXTENDS: dict[str, Extend] = {"s": bits.sext, "u": bits.zext}
_HALVES = {"": 0, "2": 1}


def _widening(
    operation: Binary, extend: Extend, half: int, m: State, d: VectorRegister, *sources: Operand
) -> None:
    """A source that is already wide is taken whole."""
    rows = []
    for source in sources:
        row = m.read_lanes(source)
        rows.append([extend(lane, d.lane) for lane in row[half * (len(row) - d.count) :]])
    m.write_vector(d, list(map(operation, *rows)))


def _narrowing(
    extend: Extend,
    rounds: bool,
    fit: Callable[[Node, int], Node],
    half: int,
    m: State,
    d: VectorRegister,
    source: Operand,
    shift: Immediate | None = None,
) -> None:
    count, narrow = shift.value if shift else 0, []
    for lane in m.read_lanes(source):
        wide = extend(lane, lane.width + 2)  # room for the rounding, and for a sign
        rounded = bits.add(wide, bits.const(rounds << count >> 1, wide.width))
        narrow.append(fit(bits.ashr(rounded, count), d.lane))
    kept = bits.span(m.read_vector(d), 0, 64) if half else []
    m.write_vector(d, [*kept, *narrow])


def _across(operation: Binary, extend: Extend, m: State, d: VectorRegister, a: Operand) -> None:
    m.write(d, reduce(operation, [extend(lane, d.lane) for lane in m.read_lanes(a)]))


def _pairs(extend: Extend, adds: bool, m: State, d: VectorRegister, source: Operand) -> None:
    row = [extend(lane, d.lane) for lane in m.read_lanes(source)]
    sums = list(map(bits.add, row[::2], row[1::2]))
    m.write_vector(d, list(map(bits.add, m.read_lanes(d), sums)) if adds else sums)


def _widen_by_a_lane(half: int, m: State, d: VectorRegister, a: Operand, by: Immediate) -> None:
    if by.value != d.lane // 2:
        refuse_instruction()
    _widening(partial(bits.shl, count=by.value), bits.zext, half, m, d, a)


_SIGNED, _UNSIGNED = (partial(bits.saturate, to_signed=is_signed) for is_signed in (True, False))
# How each reads its source, whether it rounds, and how it makes the result fit.
_NARROWINGS: dict[str, tuple[Extend, bool, Callable[[Node, int], Node]]] = {
    **dict.fromkeys(("xtn", "shrn"), (bits.zext, False, bits.zext)),
    **dict.fromkeys(("sqxtn", "sqshrn"), (bits.sext, False, _SIGNED)),
    **dict.fromkeys(("uqxtn", "uqshrn"), (bits.zext, False, _UNSIGNED)),
    **dict.fromkeys(("sqxtun", "sqshrun"), (bits.sext, False, _UNSIGNED)),
    "rshrn": (bits.zext, True, bits.zext),
    "sqrshrn": (bits.sext, True, _SIGNED),
    "uqrshrn": (bits.zext, True, _UNSIGNED),
    "sqrshrun": (bits.sext, True, _UNSIGNED),
}

SEMANTICS: dict[str, Callable[..., None]] = {}
for _suffix, _half in _HALVES.items():
    SEMANTICS |= {name + _suffix: partial(_narrowing, *x, _half) for name, x in _NARROWINGS.items()}
    SEMANTICS[f"shll{_suffix}"] = partial(_widen_by_a_lane, _half)
    SEMANTICS |= {
        f"{sign}{name}{shape}{_suffix}": partial(_widening, operation, extend, _half)
        for sign, extend in _EXTENDS.items()
        for name, operation in (("add", bits.add), ("sub", bits.sub))
        for shape in "lw"
    }
for _sign, _extend in _EXTENDS.items():
    SEMANTICS |= {
        f"{_sign}addlv": partial(_across, bits.add, _extend),
        f"{_sign}minv": partial(_across, partial(bits.apply, f"{_sign}min"), _extend),
        f"{_sign}maxv": partial(_across, partial(bits.apply, f"{_sign}max"), _extend),
        f"{_sign}addlp": partial(_pairs, _extend, False),
        f"{_sign}adalp": partial(_pairs, _extend, True),
    }
