"""Follows conditional corrections, such as min(x, x - q), by cases on the value that they test.

A linear form cannot say that q is added only where x is negative. So from each comparison on, a
node is also kept as a piecewise linear function of the integer compared, its subject.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..core.bits import is_const
from ..core.graph import BINARY, Node
from . import forms
from .forms import ONE, Atom, Form

_MOST_PIECES = 16
_CHOICES = {"smin", "smax", "umin", "umax"}
_COMPARISONS = {"slt", "ult"}

Subject = frozenset[tuple[Atom, int]]
"""The terms of an exact form, with no constant, and with the oldest atom's factor positive."""


class Piece(NamedTuple):
    """While the subject x lies in [low, high], the node holds slope * x + offset, mod 2^width."""

    low: int
    high: int
    slope: int
    offset: int

    @property
    def ends(self) -> tuple[int, int]:
        return self.slope * self.low + self.offset, self.slope * self.high + self.offset

    def where(self, least: int, most: int) -> Iterator["Piece"]:
        """The part, if any, on which slope * x + offset lies in [least, most]."""
        low, high = self.low, self.high
        if self.slope:
            first, last = (least, most) if self.slope > 0 else (most, least)
            low = max(low, -((self.offset - first) // self.slope))
            high = min(high, (last - self.offset) // self.slope)
        if low <= high and (self.slope or least <= self.offset <= most):
            yield Piece(low, high, self.slope, self.offset)


Pieces = list[Piece]


class _Untracked(Exception):
    """The result is not piecewise linear in a few pieces."""


class Cases:
    def __init__(self, nodes: Sequence[Node], known: Mapping[Node, Form]) -> None:
        self._forms = known
        # A sign bit may be that of several fields, so a node may have several subjects.
        self._pieces: dict[Node, dict[Subject, Pieces]] = {}
        self._fields: dict[Node, list[Node]] = defaultdict(list)  # that each bit is the sign of
        flags = {(x.args[0], x.value): x for x in nodes if x.op == "extract" and x.width == 1}
        for node in nodes if flags else ():
            source, start = (node.args[0], node.value) if node.op == "extract" else (node, 0)
            if node.width > 1 and (flag := flags.get((source, start + node.width - 1))):
                self._fields[flag].append(node)

    def operands(self, node: Node) -> Sequence[Node]:
        """The nodes whose forms `follow` may read."""
        return (*node.args, *self._fields[node]) if node in self._fields else node.args

    def forget(self, node: Node) -> None:
        self._pieces.pop(node, None)

    def follow(self, node: Node) -> tuple[Subject, Pieces] | None:
        """The node as a function of a subject. A correction is preferred, and ends the cases."""
        found: dict[Subject, Pieces] = {}
        if node in self._fields:
            for field in self._fields[node]:
                for subject, pieces in self._views(field).items():
                    zero = [piece._replace(slope=0, offset=0) for piece in pieces]
                    _try(found, subject, node, "slt", field.width, [pieces, zero])
        elif node.op in _CHOICES | _COMPARISONS or not self._pieces.keys().isdisjoint(node.args):
            for subject, operands in self._common(node.args):
                _try(found, subject, node, node.op, node.args[-1].width, operands)
        for subject, pieces in found.items():
            if is_correction(pieces):
                return subject, pieces
        if found:
            self._pieces[node] = found
        return next(iter(found.items()), None)

    def _views(self, node: Node) -> dict[Subject, Pieces]:
        if node in self._pieces:
            return self._pieces[node]
        form = self._forms.get(node)
        if form is None or not (terms := [(a, c) for a, c in form.exact.items() if a is not ONE]):
            return {}
        form, offset = forms.tight(*form), form.exact.get(ONE, 0)
        slope = 1 if min(terms, key=lambda term: term[0].serial)[1] > 0 else -1
        low, high = sorted(slope * (end - offset) for end in (form.low, form.high))
        return {frozenset((a, slope * c) for a, c in terms): [Piece(low, high, slope, offset)]}

    def _common(self, args: Sequence[Node]) -> Iterator[tuple[Subject, list[Pieces]]]:
        """Each subject that all of the operands are functions of, or else are constant."""
        known = self._forms
        views = {
            x: self._views(x) for x in args if x in self._pieces or known[x].low != known[x].high
        }
        for subject, some in next(iter(views.values()), {}).items():
            if all(subject in view for view in views.values()):
                low, high = min(p.low for p in some), max(p.high for p in some)
                yield (
                    subject,
                    [
                        views[x][subject] if x in views else [Piece(low, high, 0, known[x].low)]
                        for x in args
                    ],
                )


def is_correction(pieces: Pieces) -> bool:
    """Whether the node is its subject, or the negative of that, plus a constant in each case."""
    return {piece.slope for piece in pieces} in ({1}, {-1})


def narrowest(pieces: Pieces, width: int) -> Pieces:
    """The integer that the bits stand for, signed or not, whichever has the smaller range."""
    try:
        readings = [_read(pieces, width, is_signed) for is_signed in (True, False)]
    except _Untracked:
        return pieces
    return min(readings, key=lambda reading: extent(reading)[1] - extent(reading)[0])


def extent(pieces: Pieces) -> tuple[int, int]:
    ends = [end for piece in pieces for end in piece.ends]
    return min(ends), max(ends)


def _try(
    found: dict[Subject, Pieces],
    subject: Subject,
    node: Node,
    op: str,
    width: int,
    operands: list[Pieces],
) -> None:
    try:
        pieces = list(_apply(node, op, width, operands))
    except _Untracked:
        return
    if 0 < len(pieces) <= _MOST_PIECES:
        found[subject] = pieces


def _apply(node: Node, op: str, width: int, operands: list[Pieces]) -> Iterator[Piece]:
    """`width` is that of the last operand."""
    match op, operands:
        case "sext", [x]:
            yield from _read(x, width, is_signed=True)
        case "concat", [x, _] if is_const(node.args[1], 0):
            yield from _read(x, node.args[0].width, is_signed=False)
        case "concat", _ if not any(piece.slope for x in operands for piece in x):
            yield from _joined(node.args, operands)
        case "extract", [x] if not node.value:
            yield from x
        case "extract", [x] if not any(piece.slope for piece in x):
            yield from (piece._replace(offset=piece.offset >> node.value) for piece in x)
        case "not", [x]:
            yield from (p._replace(slope=-p.slope, offset=~p.offset) for p in x)
        case "select", [flag, otherwise, then] if not any(piece.slope for piece in flag):
            for bit, option in enumerate((otherwise, then)):
                yield from (y for x, y in _overlaps(flag, option) if x.offset % 2 == bit)
        case _, [left, right] if op in _CHOICES | _COMPARISONS:
            is_signed = op.startswith("s")
            for pair in _overlaps(_read(left, width, is_signed), _read(right, width, is_signed)):
                yield from _compare(op, *pair, width)
        case _, [left, right] if op in BINARY:
            yield from (_combine(op, x, y, width) for x, y in _overlaps(left, right))
        case _:
            raise _Untracked


def _joined(fields: Sequence[Node], operands: list[Pieces]) -> Pieces:
    """Fields that are constant in each case, as when a mask has met a constant."""
    total, shift = [piece._replace(offset=0) for piece in operands[0]], 0
    for field, pieces in zip(fields, operands, strict=True):
        total = [
            x._replace(offset=x.offset | y.offset % (1 << field.width) << shift)
            for x, y in _overlaps(total, pieces)
        ]
        shift += field.width
    return total


def _compare(op: str, x: Piece, y: Piece, width: int) -> Iterator[Piece]:
    gap = _combine("sub", x, y, width)
    for less, span in ((True, (-1 << width, -1)), (False, (0, 1 << width))):
        for part in gap.where(*span):
            chosen = x if less == op.endswith("min") else y
            line = (0, int(less)) if op in _COMPARISONS else (chosen.slope, chosen.offset)
            yield Piece(part.low, part.high, *line)


def _combine(op: str, x: Piece, y: Piece, width: int) -> Piece:
    if op in ("add", "sub"):
        sign = 1 if op == "add" else -1
        return Piece(x.low, x.high, x.slope + sign * y.slope, x.offset + sign * y.offset)
    ones = (1 << width) - 1
    if not x.slope and not y.slope:
        return x._replace(offset=BINARY[op](x.offset & ones, y.offset & ones, width))
    line, flat = (x, y) if x.slope else (y, x)
    if op == "and" and not flat.slope and flat.offset & ones in (0, ones):
        return line if flat.offset & ones else flat
    raise _Untracked


def _overlaps(left: Pieces, right: Pieces) -> Iterator[tuple[Piece, Piece]]:
    for x in left:
        for y in right:
            low, high = max(x.low, y.low), min(x.high, y.high)
            if low <= high:
                yield Piece(low, high, x.slope, x.offset), Piece(low, high, y.slope, y.offset)


def _read(pieces: Pieces, width: int, is_signed: bool) -> Pieces:
    """Cuts the pieces where they wrap around, so that each gives the very integer held."""
    least = -(1 << width - 1) if is_signed else 0
    read: Pieces = []
    for piece in pieces:
        first, last = sorted(end - least >> width for end in piece.ends)
        if last - first > _MOST_PIECES:
            raise _Untracked
        for turns in range(first, last + 1):
            turned = Piece(piece.low, piece.high, piece.slope, piece.offset - (turns << width))
            read += turned.where(least, least + (1 << width) - 1)
    return read
