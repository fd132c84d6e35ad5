"""Improves a schedule window by window, with any solver that can reorder a window."""

import random
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from ..problem import Problem, Schedule
from ..timing.cost import cycles
from .grouping import restored, with_spills
from .listing import in_order, rank
from .spilling import respilled
from .window import Timeline, Window

SMALLEST, FIRST = 10, 20  # nodes in a window
PATIENCE = 8  # sweeps without a gain, for each second of the budget


@dataclass(frozen=True)
class Solver:
    name: str
    reorder: Callable[[Window, Mapping[int, int], float], list[int] | None]
    window_seconds: float


def improvements(
    problem: Problem, start: Schedule, solver: Solver, seconds: float
) -> Iterator[Schedule]:
    """Ever better schedules."""
    if problem.stalls and solver.name == "cp-sat":
        yield from respilled(problem, start, solver.name, seconds)
    elif problem.stalls or problem.last_slot:
        # Registers are so few that spills must be scheduled along with the rest.
        explicit = with_spills(problem, start.slots)
        first = in_order(explicit, range(len(explicit.nodes)), start.scheduler)
        for found in _reordered(explicit, first, solver, seconds):
            slots = tuple(restored(explicit, start.slots, found.slots))
            yield Schedule(slots, solver.name, cycles(problem, slots))
    else:
        yield from _reordered(problem, start, solver, seconds)


def _reordered(
    problem: Problem, start: Schedule, solver: Solver, seconds: float
) -> Iterator[Schedule]:
    """Of two schedules that cost the same, the better stalls less in order."""
    walk, deadline = _Walk(problem, start, solver), time.monotonic() + seconds
    best, fruitless = walk.score, 0
    while fruitless < PATIENCE * max(1, seconds) and time.monotonic() < deadline:
        fruitless += 1
        # Once small windows stop paying, more time lets them grow.
        for _ in walk.sweep(solver.window_seconds * (1 + fruitless // 4), deadline):
            if walk.score < best:
                best, fruitless = walk.score, 0
                yield walk.schedule


class _Walk:
    """Goes on through schedules that are no worse, since a gain often takes several windows."""

    def __init__(self, problem: Problem, start: Schedule, solver: Solver) -> None:
        self._problem, self._solver = problem, solver
        self.schedule, self._timeline = start, Timeline.of(problem, start)
        self._random, self._size = random.Random(), float(FIRST)
        self._slowdown = 1.0  # solvers go by the clock, which a busy machine shares out

    @property
    def score(self) -> tuple[float, ...]:
        return *rank(self.schedule), self._timeline.period

    def sweep(self, window_seconds: float, deadline: float) -> Iterator[None]:
        """Once over the block, pausing after each window."""
        count, done = len(self._problem.nodes), 0
        direction = self._random.choice((1, 1, -1))
        while done < count and (began := time.monotonic()) < deadline:
            size = int(self._size)
            start = done if direction > 0 else max(0, count - done - size)
            window = self._timeline.window(start, size)
            weights = {number: direction * self._random.randint(0, 3) for number in window.times}
            allowed, used = (
                min(window_seconds * self._slowdown, deadline - began),
                time.process_time(),
            )
            inside = self._solver.reorder(window, weights, allowed)
            taken, used = time.monotonic() - began, time.process_time() - used
            self._slowdown += (max(1, taken / max(used, 1e-3)) - self._slowdown) / 4
            growth = 1.1 if taken < allowed else 0.93
            self._size = max(SMALLEST, min(self._size * growth, count))
            if inside and inside != list(window.times):
                self._try(window.spliced(inside))
            yield
            done += size if done + size >= count else self._random.randint(size // 3, size * 2 // 3)

    def _try(self, order: tuple[int, ...]) -> None:
        found = in_order(self._problem, order, self._solver.name)
        if rank(found) <= rank(self.schedule):
            self.schedule, self._timeline = found, Timeline.of(self._problem, found)
