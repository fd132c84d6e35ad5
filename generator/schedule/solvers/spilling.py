"""Improves a schedule on a core with stalls: the solver and the annealer take turns.

The solver chooses the spills and the places of all loads and stores, a stretch at a time. The
annealer then shifts the other instructions, which gives the solver new choices.
"""

import random
import time
from collections.abc import Iterator

from ..problem import Problem, Schedule, rank
from ..timing.cost import cycles
from .events import Event, events_of, price, pruned, steps_of
from .spill_nodes import annealed, in_place
from .transfers import place

STRETCH = 72  # events
STRETCH_SECONDS = 0.8
HEAT = 0.25
PATIENCE = 12  # turns without a gain


def respilled(problem: Problem, start: Schedule, name: str, seconds: float) -> Iterator[Schedule]:
    """Ever better schedules."""
    deadline, source = time.monotonic() + seconds, random.Random()
    best, turns, tied = start, 0, in_place(problem)
    while turns < PATIENCE and time.monotonic() < deadline:
        began = time.monotonic()
        events = list(events_of(problem, best.steps))
        events = _one_pass(tied, events, source, deadline - 0.1 * (deadline - began))
        steps = annealed(problem, list(steps_of(problem, events)), source.getrandbits(32), HEAT)
        found = Schedule(steps, name, cycles(problem, steps))
        turns = 0 if rank(found) < rank(best) else turns + 1
        if rank(found) <= rank(best):
            yield (best := found)


def _one_pass(
    problem: Problem, events: list[Event], source: random.Random, deadline: float
) -> list[Event]:
    start = -source.randrange(STRETCH // 2) if len(events) > STRETCH else 0
    while (left := deadline - time.monotonic()) > 0:
        first, stop = max(0, start), min(start + STRETCH, len(events) - 1)
        while first and (events[first - 1].loads or events[first - 1].stores):
            first -= 1
        while events[stop].loads or events[stop].stores:
            stop += 1
        is_last = stop == len(events) - 1
        if found := place(problem, events, first, stop, min(STRETCH_SECONDS, left)):
            events = min(pruned(found), events, key=lambda some: price(problem, some))
        if is_last:
            break
        start += STRETCH * 2 // 3
    return events
