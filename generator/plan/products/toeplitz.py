"""Multiplies a Toeplitz matrix by a vector, with wrapping arithmetic and no reduction.

Each split trades one product of half the size in four for additions:

    | T  U | |v|   | T(v + w) + (U - T)w |
    | L  T | |w| = | T(v + w) + (L - T)v |
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import product
from typing import NamedTuple

from ..operands import Memory, Register, Steps, constant

TILE = 4  # sums and vector entries that are in registers at once


class Signed(NamedTuple):
    """A value or its negative, which costs nothing until it is stored."""

    register: Register
    sign: int = 1


Entries = Callable[[int], Signed]  # of a vector; of a matrix, by row minus column
Sums = Sequence[Signed | None]


def negacyclic_product(
    steps: Steps, out: Memory, left: Memory, right: Memory, size: int, splits: int
) -> None:
    """Of two int32 polynomials modulo y^size + 1. `out` must lie apart from both."""

    def entry(place: Memory, index: int) -> Signed:
        return Signed(steps.value("load", place + 4 * (index % size)), -1 if index < 0 else 1)

    matrix, vector = partial(entry, right), partial(entry, left)
    results = _Toeplitz(steps).times(matrix, vector, [None] * size, splits)
    for index, (register, sign) in enumerate(results):
        value = register if sign > 0 else steps.value("sub", constant([0]), register)
        steps.do("store", out + 4 * index, value)


class _Toeplitz:
    """Results are yielded as they are made, so that each can be stored at once."""

    def __init__(self, steps: Steps) -> None:
        self._steps = steps

    def times(self, matrix: Entries, vector: Entries, sums: Sums, splits: int) -> Iterator[Signed]:
        """sums + matrix * vector"""
        if not splits:
            yield from self._directly(matrix, vector, sums)
            return
        half = len(sums) // 2

        @cache
        def both(index: int) -> Signed:
            return self._add(vector(index), vector(index + half))

        @cache
        def corner(shift: int, diagonal: int) -> Signed:
            register, sign = matrix(diagonal)
            return self._add(matrix(diagonal + shift), Signed(register, -sign))

        common = list(self.times(matrix, both, [None] * half, splits - 1))
        upper = [self._add(*pair) for pair in zip(sums[:half], common, strict=True)]
        yield from self.times(partial(corner, -half), lambda i: vector(i + half), upper, splits - 1)
        lower = [self._add(*pair) for pair in zip(sums[half:], common, strict=True)]
        yield from self.times(partial(corner, half), vector, lower, splits - 1)

    def _directly(self, matrix: Entries, vector: Entries, sums: Sums) -> Iterator[Signed]:
        tile = min(TILE, len(sums))
        for top in range(0, len(sums), tile):
            totals = list(sums[top : top + tile])
            for start in range(0, len(sums), tile):
                factors = [vector(start + column) for column in range(tile)]
                diagonals = cache(matrix)
                cells = product(range(tile), repeat=2)
                for row, column in sorted(cells, key=lambda cell: cell[0] - cell[1]):
                    a, b = diagonals(top + row - start - column), factors[column]
                    term = Signed(self._steps.value("mul", a.register, b.register), a.sign * b.sign)
                    totals[row] = self._add(totals[row], term)
            yield from filter(None, totals)

    def _add(self, total: Signed | None, term: Signed) -> Signed:
        if total is None:
            return term
        op = "add" if total.sign == term.sign else "sub"
        return Signed(self._steps.value(op, total.register, term.register), total.sign)
