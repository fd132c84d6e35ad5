"""Reductions in 16-bit lanes: x - q * round(x * factor / 2^shift), with factor near 2^shift / q."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ...contract import Interval
from ..operands import Register, Steps


class Reduces(Protocol):
    def range(self, operand: Interval) -> Interval: ...
    def apply(self, steps: Steps, value: Register) -> Register: ...


@dataclass(frozen=True)
class Barrett:
    macro: str
    q: int
    shift: int

    @property
    def factor(self) -> int:
        return ((1 << self.shift) + self.q // 2) // self.q

    def range(self, operand: Interval) -> Interval:
        error = abs((1 << self.shift) - self.factor * self.q)
        bound = operand.magnitude * error + (self.q << self.shift - 1) >> self.shift
        return Interval(-bound, bound)

    def apply(self, steps: Steps, value: Register) -> Register:
        """In place, which saves a copy where a multiplication subtracts from its destination."""
        steps.do(self.macro, value, self.factor, self.shift, self.q)
        return value


def narrow_reducers(q: int) -> tuple[Reduces, ...]:
    """The cheapest first. The precise one has the largest factor that fits a lane."""
    return (
        Barrett(macro="reduce_roughly_16", q=q, shift=15),
        Barrett(macro="reduce_precisely_16", q=q, shift=14 + q.bit_length()),
    )


def cheapest(reducers: Sequence[Reduces], operand: Interval, limit: Interval) -> Reduces | None:
    """The first that brings the operand within the limit."""
    return next((one for one in reducers if one.range(operand).within(limit)), None)
