"""Tracks where each element of two vectors sits, and finds the shuffles that move them."""

import heapq
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ...describe.machine import Shuffle
from ...errors import InputError

Layout = tuple[int, ...]  # the element in each lane of the first vector, then of the second
Goal = Callable[[Layout], bool]


class Leg(NamedTuple):
    """The way from one goal to the next."""

    shuffles: tuple[str, ...]
    layout: Layout  # afterwards


def natural(lanes: int) -> Layout:
    return tuple(range(2 * lanes))


def shuffled(layout: Layout, shuffle: Shuffle) -> Layout:
    return tuple(layout[lane] for lane in shuffle.first + shuffle.second)


def exactly(wanted: Layout) -> Goal:
    return lambda layout: layout == wanted


def pairs_at(distance: int) -> Goal:
    """Each lane of the second vector holds the butterfly partner of the first's."""

    def goal(layout: Layout) -> bool:
        half = len(layout) // 2
        return all(
            not a & distance and b == a + distance
            for a, b in zip(layout[:half], layout[half:], strict=True)
        )

    return goal


def route(start: Layout, goals: Sequence[Goal], shuffles: Mapping[str, Shuffle]) -> list[Leg]:
    """The cheapest way to meet the goals in turn."""
    # The cost so far, the finished legs, the shuffles of the next one, and the layout.
    queue: list[tuple[int, tuple[Leg, ...], tuple[str, ...], Layout]] = [(0, (), (), start)]
    seen = set()
    while queue:
        cost, legs, pending, layout = heapq.heappop(queue)
        if len(legs) == len(goals):
            return list(legs)
        if (len(legs), layout) in seen:
            continue
        seen.add((len(legs), layout))
        if goals[len(legs)](layout):
            heapq.heappush(queue, (cost, (*legs, Leg(pending, layout)), (), layout))
        for name, shuffle in shuffles.items():
            moved = shuffled(layout, shuffle)
            heapq.heappush(queue, (cost + shuffle.cost, legs, (*pending, name), moved))
    raise InputError(f"the shuffles {', '.join(shuffles)} cannot reach a layout; declare more")
