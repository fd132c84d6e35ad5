"""Keccak's rounds on a state that stays in registers."""

from ..operands import Memory, Register, Step
from .constants import Lane, source_of
from .steps import Eager

LANES = [(x, y) for y in range(5) for x in range(5)]


class ResidentStream:
    """The rounds of one unit's states. Each round leaves every lane in its own register."""

    def __init__(self, algebra: Eager, state: Register, lane_bytes: int) -> None:
        self._algebra, self._steps, unit = algebra, algebra.steps, algebra.steps.unit
        self._lanes = {(x, y): Register(f"{unit}_lane{x}{y}", unit) for x, y in LANES}
        self._places = {lane: Memory(state, lane_bytes * i) for i, lane in enumerate(LANES)}

    def start(self) -> tuple[Step, ...]:
        for lane, register in self._lanes.items():
            self._steps.do("load", register, self._places[lane])
            if owed := self._algebra.owed(lane):
                self._steps.do("rotate64", register, register, 64 - owed)
        return self._steps.take()

    def round(self, number: int, constant: Memory) -> tuple[Step, ...]:
        algebra, lanes = self._algebra, self._lanes
        parities = algebra.parities([[lanes[x, y] for y in range(5)] for x in range(5)])
        # In this order each effect but the first is a parity's last use.
        effects = {x: algebra.effect(x, parities) for x in (0, 2, 4, 1, 3)}
        moved = {}
        for lane in _order_of_moves():
            source = source_of(*lane)
            moved[lane] = algebra.theta_rho(source, lanes[source], effects[source[0]])
        for x, y in LANES:
            algebra.chi(lanes[x, y], (x, y), [moved[column, y] for column in range(5)])
        self._steps.do("bit_xor", lanes[0, 0], lanes[0, 0], constant)
        return self._steps.take()

    def finish(self) -> tuple[Step, ...]:
        for lane, register in self._lanes.items():
            if owed := self._algebra.owed(lane):
                self._steps.do("rotate64", register, register, owed)
            self._steps.do("store", self._places[lane], register)
        return self._steps.take()


def _order_of_moves() -> list[Lane]:
    """An order for rho and pi in which each result finds its best register just vacated.

    Chi can overwrite the last three inputs of a row. The first two are read to its end, so they
    wait in the next row's registers, and the last row's in spare ones.
    """
    tenant = {(x, y if x >= 2 else y + 1): (x, y) for x, y in LANES}
    order: list[Lane] = []
    for first in (0, 4), (1, 4), *LANES:
        lane: Lane | None = first
        while lane and lane not in order:
            order.append(lane)
            lane = tenant.get(source_of(*lane))
    return order
