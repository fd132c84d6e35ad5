"""Semantics of the instructions that saturate, or that work on the bytes and halves of a word.

The sticky Q flag is not modelled, and neither is `mrs`, which reads it.
"""

from collections.abc import Callable
from functools import partial
from itertools import product

from ..core import bits
from ..core.graph import Node
from ..core.vectors import lanes
from ..core.violation import Violation
from .arithmetic import Binary, Meaning, pure
from .operands import Register
from .state import State

Widen = Callable[[Node, int], Node]
_WIDEN: dict[str, Widen] = {"s": bits.sext, "u": bits.zext}
_SUMS: dict[str, Binary] = {"add": bits.add, "sub": bits.sub}


def _exact(name: str, sign: str, width: int, a: Node, b: Node) -> list[Node]:
    """Each lane's sum or difference, as a signed value that is two bits wider."""
    rows = ([_WIDEN[sign](lane, width + 2) for lane in lanes([x], width)] for x in (a, b))
    return list(map(_SUMS[name], *rows))


def _wrapping(
    name: str, sign: str, width: int, state: State, d: Register, a: Register, b: Register
) -> None:
    """Sets the GE flag of each byte, for `sel`."""
    x, y = state.read(a), state.read(b)

    def flag(byte: int) -> Node:
        lane = _exact(name, sign, width, x, y)[8 * byte // width]
        is_carry = (sign, name) == ("u", "add")
        return bits.extract(lane, width, 1) if is_carry else bits.not_(bits.sign(lane))

    state.write(d, bits.concat(list(map(_SUMS[name], lanes([x], width), lanes([y], width)))))
    state.flags |= {f"GE{byte}": partial(flag, byte) for byte in range(4)}


def _saturating(name: str, sign: str, width: int, a: Node, b: Node) -> Node:
    exact = _exact(name, sign, width, a, b)
    return bits.concat([bits.saturate(lane, width, to_signed=sign == "s") for lane in exact])


def _halving(name: str, sign: str, width: int, a: Node, b: Node) -> Node:
    return bits.concat([bits.extract(lane, 1, width) for lane in _exact(name, sign, width, a, b)])


def _select(state: State, d: Register, a: Register, b: Register) -> None:
    flags = [state.flag(f"GE{byte}") for byte in range(4)]
    rows = lanes([state.read(a)], 8), lanes([state.read(b)], 8)
    state.write(d, bits.concat(list(map(bits.ite, flags, *rows))))


def _clamp(sign: str, width: int, kept: Node, x: Node) -> Node:
    if not kept.value:
        return bits.const(0, 32)
    narrow = [bits.saturate(lane, kept.value, to_signed=sign == "s") for lane in lanes([x], width)]
    return bits.concat([_WIDEN[sign](lane, width) for lane in narrow])


def _add_extended(widen: Widen, width: int, a: Node, b: Node) -> Node:
    return bits.add(a, widen(bits.extract(b, 0, width), 32))


def _reverse(width: int, span: int, x: Node) -> Node:
    return bits.concat([bits.concat(lanes([part], width)[::-1]) for part in lanes([x], span)])


def _multiply_and_add_both(
    state: State, low: Register, high: Register, a: Register, b: Register
) -> None:
    if low == high:
        raise Violation("function", "writes both halves of a product to one register")
    x, y, first, second = (bits.zext(state.read(r), 64) for r in (a, b, low, high))
    total = bits.add(bits.add(bits.mul(x, y), first), second)
    state.write(low, bits.extract(total, 0, 32))
    state.write(high, bits.extract(total, 32, 32))


SEMANTICS: dict[str, Meaning] = {
    "sel": _select,
    "rev": pure(partial(_reverse, 8, 32)),
    "rev16": pure(partial(_reverse, 8, 16)),
    "rbit": pure(partial(_reverse, 1, 32)),
    "umaal": _multiply_and_add_both,
    **{f"q{name}": pure(partial(_saturating, name, "s", 32)) for name in _SUMS},
}
for _sign, _widen in _WIDEN.items():
    SEMANTICS |= {
        f"{_sign}sat": pure(partial(_clamp, _sign, 32)),
        f"{_sign}sat16": pure(partial(_clamp, _sign, 16)),
        f"{_sign}xtab": pure(partial(_add_extended, _widen, 8)),
        f"{_sign}xtah": pure(partial(_add_extended, _widen, 16)),
    }
    for _name, _width in product(_SUMS, (8, 16)):
        _kind = _name, _sign, _width
        SEMANTICS |= {
            f"{_sign}{_name}{_width}": partial(_wrapping, *_kind),
            f"{_sign}h{_name}{_width}": pure(partial(_halving, *_kind)),
            f"{_sign.strip('s')}q{_name}{_width}": pure(partial(_saturating, *_kind)),
        }
