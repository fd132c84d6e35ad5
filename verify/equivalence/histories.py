"""Memory as a value: unknown contents, and the stores made since.

A history is an unknown, or a `stores` node: an earlier history and then `cell`s, each an address
and a value. The cells of one node share a base, do not overlap and are sorted, so stores that
commute give one history in any order. Stores through bases that may overlap keep their order.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..core import bits
from ..core.graph import Node, make
from ..core.vectors import Vector
from ..core.violation import Violation

_MOST_CELLS = 4096  # under one base; each further store copies them all

Owner = Callable[[Node], Node | None]
"""The argument that a base is known to point into. Different owners never overlap."""


class Place(NamedTuple):
    base: Node
    offset: int

    @property
    def address(self) -> Node:
        return bits.add(self.base, bits.const(self.offset, self.base.width))

    def plus(self, distance: int) -> "Place":
        return Place(self.base, self.offset + distance)


def place_of(node: Node) -> Place:
    """Of a cell, a load or an access that was made from a Place."""
    return Place(*bits.split_offset(node.args[0]))


def _start(cell: Node) -> int:
    return bits.split_offset(cell.args[0])[1]


def _end(cell: Node) -> int:
    return _start(cell) + cell.width // 8


def _cell(place: Place, value: Node) -> Node:
    return make("cell", value.width, (place.address, value))


def _part(cell: Node, start: int, end: int) -> Node:
    return bits.extract(cell.args[1], 8 * (start - _start(cell)), 8 * (end - start))


def _touched(cells: Sequence[Node], start: int, end: int) -> tuple[int, int]:
    return bisect_right(cells, start, key=_end), bisect_left(cells, end, key=_start)


def _base(history: Node) -> Node:
    return place_of(history.args[1]).base


def _are_apart(a: Node, b: Node, owner: Owner) -> bool:
    first, second = owner(a), owner(b)
    return first is not None and second is not None and first is not second


def _overwritten(cells: Sequence[Node], place: Place, value: Vector) -> list[Node]:
    fresh, end = [], place.offset
    for piece in value:
        fresh.append(_cell(Place(place.base, end), piece))
        end += piece.width // 8
    first, last = _touched(cells, place.offset, end)
    if first < last and (start := _start(cells[first])) < place.offset:
        fresh.insert(0, _cell(Place(place.base, start), _part(cells[first], start, place.offset)))
    if first < last and (stop := _end(cells[last - 1])) > end:
        fresh.append(_cell(Place(place.base, end), _part(cells[last - 1], end, stop)))
    return [*cells[:first], *fresh, *cells[last:]]


def stored(
    history: Node, place: Place, value: Vector, owner: Owner, most: float = _MOST_CELLS
) -> Node:
    """Each piece of the value must be whole bytes."""
    passed: list[tuple[Node, ...]] = []  # the latest stores, which commute with this one
    while history.op == "stores" and _are_apart(_base(history), place.base, owner):
        passed.append(history.args[1:])
        history = history.args[0]
    cells: Sequence[Node] = ()
    if history.op == "stores" and _base(history) is place.base:
        history, cells = history.args[0], history.args[1:]
    if len(cells) > most:
        raise Violation("function", f"stores over {most} values through one pointer")

    def rank(base: Node) -> int:
        return (owner(base) or base).serial

    while passed and not cells and rank(place_of(passed[-1][0]).base) < rank(place.base):
        history = make("stores", 0, (history, *passed.pop()))
    for group in (_overwritten(cells, place, value), *reversed(passed)):
        history = make("stores", 0, (history, *group))
    return history


def loaded(history: Node, place: Place, size: int, owner: Owner, grain: int = 8) -> list[Node]:
    """What no store is known to have written becomes `load` nodes of up to `grain` bytes."""
    while history.op == "stores" and _are_apart(_base(history), place.base, owner):
        history = history.args[0]
    if history.op != "stores" or _base(history) is not place.base:
        return [
            make("load", 8 * min(grain, size - at), (place.plus(at).address, history))
            for at in range(0, size, grain)
        ]
    earlier, cells = history.args[0], history.args[1:]
    pieces, at, end = [], place.offset, place.offset + size
    first, last = _touched(cells, at, end)
    for cell in cells[first:last]:
        if at < _start(cell):
            pieces += loaded(earlier, Place(place.base, at), _start(cell) - at, owner, grain)
            at = _start(cell)
        stop = min(end, _end(cell))
        pieces.append(_part(cell, at, stop))
        at = stop
    if at < end:
        pieces += loaded(earlier, Place(place.base, at), end - at, owner, grain)
    return pieces


def unwound(history: Node) -> tuple[Node, list[Node]]:
    """The unknown contents that it starts from, and every cell, the earliest first."""
    groups = []
    while history.op == "stores":
        groups.append(history.args[1:])
        history = history.args[0]
    return history, [cell for group in reversed(groups) for cell in group]
