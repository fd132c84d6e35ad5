"""Keccak's steps, fused so that an instruction set may spell each as one instruction or several.

xor3(d, a, b, c)                 d = a ^ b ^ c
xor_rotated(d, a, b, n)          d = a ^ rol(b, n)
rotate_xor(d, a, b, n)           d = rol(a ^ b, n)
chi(d, a, b, c)                  d = a ^ (~b & c)
and_not_rotated(d, a, b, n)      d = a & ~rol(b, n)
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from ..operands import Register, Steps
from .constants import ROTATIONS, Lane, source_of


@dataclass(frozen=True)
class Eager:
    """Every register holds its lane as the standard has it."""

    steps: Steps

    def owed(self, lane: Lane) -> int:
        """How far left a lane has still to be rotated, between rounds."""
        return 0

    def parities(self, columns: Sequence[Sequence[Register]]) -> list[Register]:
        value = self.steps.value
        return [value("xor3", value("xor3", *column[:3]), *column[3:]) for column in columns]

    def effect(self, x: int, parities: Sequence[Register]) -> Register:
        return self.steps.value("xor_rotated", parities[x - 1], parities[(x + 1) % 5], 1)

    def theta_rho(self, source: Lane, value: Register, effect: Register) -> Register:
        if not ROTATIONS[source]:
            return self.steps.value("bit_xor", value, effect)
        return self.steps.value("rotate_xor", value, effect, ROTATIONS[source])

    def chi(self, result: Register, lane: Lane, row: Sequence[Register]) -> None:
        self.steps.do("chi", result, *(row[(lane[0] + i) % 5] for i in range(3)))


class Lazy(Eager):
    """Rho is never done: it is owed, and paid by the rotated operands of later steps."""

    def owed(self, lane: Lane) -> int:
        """Chi can owe what its first or its last input does. Owing nothing saves a rotation."""
        first, _, last = _owed_to_chi(lane)
        return first if last else 0

    def parities(self, columns: Sequence[Sequence[Register]]) -> list[Register]:
        """The five sums advance together: no register is spare for a scheduler to overlap them."""
        debts = [sorted((self.owed((x, y)), y) for y in range(5)) for x in range(5)]
        totals = [column[debt[0][1]] for column, debt in zip(columns, debts, strict=True)]
        for term, x in product(range(1, 5), range(5)):
            owed, y = debts[x][term]
            totals[x] = self._xor(totals[x], columns[x][y], owed - self._parity_owes(x))
        return totals

    def effect(self, x: int, parities: Sequence[Register]) -> Register:
        """Owes nothing, so that every round leaves the same debts."""
        left, right = (x - 1) % 5, (x + 1) % 5
        owed = self._parity_owes(left)
        total = self._xor(parities[left], parities[right], self._parity_owes(right) + 1 - owed)
        return self.steps.value("rotate64", total, owed) if owed else total

    def theta_rho(self, source: Lane, value: Register, effect: Register) -> Register:
        return self._xor(effect, value, self.owed(source))

    def chi(self, result: Register, lane: Lane, row: Sequence[Register]) -> None:
        a, b, c = (row[(lane[0] + i) % 5] for i in range(3))
        a_owes, b_owes, c_owes = _owed_to_chi(lane)
        masked = self.steps.value("and_not_rotated", c, b, (b_owes - c_owes) % 64)
        if self.owed(lane) == a_owes:
            self.steps.do("xor_rotated", result, a, masked, (c_owes - a_owes) % 64)
        else:
            self.steps.do("xor_rotated", result, masked, a, (a_owes - c_owes) % 64)

    def _parity_owes(self, x: int) -> int:
        return min(self.owed((x, y)) for y in range(5))

    def _xor(self, a: Register, b: Register, count: int) -> Register:
        if count % 64:
            return self.steps.value("xor_rotated", a, b, count % 64)
        return self.steps.value("bit_xor", a, b)


def _owed_to_chi(lane: Lane) -> list[int]:
    x, y = lane
    return [ROTATIONS[source_of((x + i) % 5, y)] for i in range(3)]
