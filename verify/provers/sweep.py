"""Decides a claim by trying every input. That suits products and quotients, which stall a solver.

Two 16-bit inputs have too many pairs to try, but a claim seldom tells them all apart: one about
(g(w) + e) % q sees only the sum. So one unknown, here e, is swept. Up to a frontier, each node is
`start + slope * e` modulo something, where `start` depends on the other unknowns alone. Counted
from a pivot such as g(w), many of their values leave the same starts, and are tried as one class.
"""

from dataclasses import dataclass
from math import prod

import numpy as np
from numpy.typing import NDArray

from ..core.graph import Node, cone
from ..core.graph import signed as signed_number
from ..core.violation import Witness
from .arrays import WIDEST, Column, cut, evaluate_into, signed

_MOST_ROWS = 1 << 17  # values of the unknowns that are not swept
_MOST_CASES, _MOST_WORK = 1 << 22, 1 << 28  # the work is cases times nodes
_BATCH = 1 << 14
_MOST_PIVOTS = 4
Numbers = NDArray[np.int64]


class Undecided(Exception):
    """There are too many cases, or the one that fails may be one that no input reaches."""


def sweep(claim: Node) -> Witness | None:
    """Values that make a one-bit claim false, or None if it always holds."""
    nodes = cone([claim])
    leaves = sorted((node for node in nodes if node.op == "var"), key=_size, reverse=True)
    if all(node.width <= WIDEST for node in nodes):
        for swept in leaves[:2]:
            others = [leaf for leaf in leaves if leaf is not swept]
            if _size(swept) <= _MOST_CASES and prod(map(_size, others)) <= _MOST_ROWS:
                lines = _Lines(nodes, swept, others)
                classes = min(map(lines.classes, lines.pivots()), key=lambda found: found.cases)
                if classes.cases <= min(_MOST_CASES, _MOST_WORK // len(nodes)):
                    return lines.search(classes)
    raise Undecided


def _size(leaf: Node) -> int:
    return leaf.variable.high - leaf.variable.low + 1


@dataclass(frozen=True)
class _Classes:
    """In a row, the swept unknown at its nth value is at position `pivot[row] + n`."""

    pivot: Numbers  # from 0 up
    starts: Column  # for each node of the frontier, its value at position 0 in each class
    of_row: NDArray[np.intp]
    positions: int

    @property
    def cases(self) -> int:
        return int(self.starts.shape[1]) * self.positions


class _Lines:
    """The nodes of a claim that are linear in one unknown, for each row of values of the others."""

    def __init__(self, nodes: list[Node], swept: Node, others: list[Node]) -> None:
        self._claim, self._swept, self._others = nodes[-1], swept, others
        self._shape = [1, *map(_size, others)]
        self._rows = prod(self._shape)
        # With the swept unknown at its lowest.
        self._columns: dict[Node, Column] = {}
        grid = np.indices(self._shape, dtype=np.uint64).reshape(len(self._shape), -1)
        for leaf, steps in zip([swept, *others], grid, strict=True):
            self._columns[leaf] = cut(steps + np.uint64(leaf.variable.low % 2**WIDEST), leaf.width)
        self._slopes: dict[Node, int] = {}
        self._moduli: dict[Node, int] = {}  # of remainders; any other node's is 2^width
        for node in nodes:
            if (slope := self._slope(node)) is not None:
                self._slopes[node] = slope
                evaluate_into(self._columns, [node])
        self._beyond = [node for node in nodes if node not in self._slopes or node.op == "const"]
        read = {self._claim, *(arg for node in self._beyond for arg in node.args)}
        self._frontier = [x for x in self._slopes if x in read and x.op != "const"]

    def _slope(self, node: Node) -> int | None:
        if node is self._swept:
            return 1
        if any(arg not in self._slopes or arg in self._moduli for arg in node.args):
            return None
        slopes = [self._slopes[arg] for arg in node.args]
        if not any(slopes):
            return 0
        match node.op, node.args:
            case "add", _:
                slope = slopes[0] + slopes[1]
            case "sub", _:
                slope = slopes[0] - slopes[1]
            case "mul", (_, factor) if factor.op == "const":
                slope = slopes[0] * factor.value
            case "extract", _ if node.value == 0:
                slope = slopes[0]
            case "sext", (inner,) if self._never_wraps(inner, is_signed=True):
                slope = slopes[0]
            case "concat", (*lower, _) if all(map(self._never_wraps, lower)):
                slope = 0
                for piece in reversed(node.args):
                    slope = (slope << piece.width) + self._slopes[piece]
            case "urem", (x, m) if m.op == "const" and 0 < m.value < 2**31 and self._never_wraps(x):
                self._moduli[node] = m.value
                return slopes[0] % m.value
            case _:
                return None
        return signed_number(slope % (1 << node.width), node.width)

    def _never_wraps(self, node: Node, is_signed: bool = False) -> bool:
        starts = signed(self._columns[node], node.width) if is_signed else self._columns[node]
        rise = self._slopes[node] * (_size(self._swept) - 1)
        low, high = int(starts.min()) + min(rise, 0), int(starts.max()) + max(rise, 0)
        least = -(1 << node.width - 1) if is_signed else 0
        return least <= low and high < least + (1 << node.width)

    def _moved(self, node: Node, starts: Column, distances: Numbers) -> Column:
        """A node's values so many positions on."""
        slope = self._slopes[node]
        if modulus := self._moduli.get(node):
            moved = starts.astype(np.int64) + distances % modulus * slope
            return (moved % modulus).astype(np.uint64)
        return cut(starts + distances.astype(np.uint64) * np.uint64(slope % 2**WIDEST), node.width)

    def pivots(self) -> list[Numbers]:
        """Any numbers are sound. Those that help are what the swept unknown is added to."""
        found = [np.zeros(self._rows, dtype=np.int64)]
        for node, slope in self._slopes.items():
            if abs(slope) == 1 and node.width <= 32 and len(found) <= _MOST_PIVOTS:
                pivot = slope * signed(self._columns[node], node.width)
                pivot = np.broadcast_to(pivot - pivot.min(), self._rows)
                if pivot.max() < _MOST_CASES and not any(np.array_equal(pivot, x) for x in found):
                    found.append(pivot)
        return found

    def classes(self, pivot: Numbers) -> _Classes:
        starts = np.array([self._moved(x, self._columns[x], -pivot) for x in self._frontier])
        order = np.lexsort(starts)
        starts = starts[:, order]
        is_new = np.append(True, (starts[:, 1:] != starts[:, :-1]).any(axis=0))
        return _Classes(
            pivot=pivot,
            starts=starts[:, is_new],
            of_row=(np.cumsum(is_new) - 1)[np.argsort(order)],
            positions=int(pivot.max()) + _size(self._swept),
        )

    def search(self, classes: _Classes) -> Witness | None:
        for first in range(0, classes.cases, _BATCH):
            cases = np.arange(first, min(first + _BATCH, classes.cases), dtype=np.int64)
            numbers, positions = np.divmod(cases, classes.positions)
            columns = {
                node: self._moved(node, starts[numbers], positions)
                for node, starts in zip(self._frontier, classes.starts, strict=True)
            }
            evaluate_into(columns, self._beyond)
            for case in np.flatnonzero(columns[self._claim] == 0):
                return self._witness(classes, int(numbers[case]), int(positions[case]))
        return None

    def _witness(self, classes: _Classes, number: int, position: int) -> Witness:
        steps = position - classes.pivot
        reached = (classes.of_row == number) & (steps >= 0) & (steps < _size(self._swept))
        for row in np.flatnonzero(reached):
            offsets = [steps[row], *np.unravel_index(row, self._shape)[1:]]
            leaves = zip([self._swept, *self._others], offsets, strict=True)
            return {leaf.variable: leaf.variable.low + int(offset) for leaf, offset in leaves}
        raise Undecided
