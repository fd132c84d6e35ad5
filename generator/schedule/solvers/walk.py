"""Improves a schedule stretch by stretch, with any solver that can reorder a stretch."""

import random
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from ..problem import Problem, Schedule, rank
from ..timing.cost import cycles
from .quick import in_order
from .spill_nodes import restored, with_spills
from .spilling import respilled
from .stretch import Stretch, Timeline

SMALLEST, FIRST = 10, 20  # nodes in a stretch
PATIENCE = 8  # passes without a gain, for each second of the budget


@dataclass(frozen=True)
class Solver:
    name: str
    reorder: Callable[[Stretch, Mapping[int, int], float], list[int] | None]
    stretch_seconds: float


def improvements(
    problem: Problem, start: Schedule, solver: Solver, seconds: float
) -> Iterator[Schedule]:
    """Ever better schedules."""
    if problem.allowed:
        yield from _reordered(problem, start, solver, seconds)
    elif problem.core.stalls and solver.name == "cp-sat":
        yield from respilled(problem, start, solver.name, seconds)
    elif problem.core.stalls or problem.core.last_slot:
        # Registers are so few that spills must be scheduled along with the rest.
        explicit = with_spills(problem, start.steps)
        first = in_order(explicit, range(len(explicit.nodes)), start.scheduler)
        for found in _reordered(explicit, first, solver, seconds):
            steps = tuple(restored(explicit, start.steps, found.steps))
            yield Schedule(steps, solver.name, cycles(problem, steps))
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
        # Once small stretches stop paying, more time lets them grow.
        for _ in walk.one_pass(solver.stretch_seconds * (1 + fruitless // 4), deadline):
            if walk.score < best:
                best, fruitless = walk.score, 0
                yield walk.schedule


class _Walk:
    """Goes on through schedules that are no worse, since a gain often takes several stretches."""

    def __init__(self, problem: Problem, start: Schedule, solver: Solver) -> None:
        self._problem, self._solver = problem, solver
        self.schedule, self._timeline = start, Timeline.of(problem, start)
        self._random, self._size = random.Random(), float(FIRST)
        self._slowdown = 1.0  # solvers go by the clock, which a busy machine shares out

    @property
    def score(self) -> tuple[float, ...]:
        return *rank(self.schedule), self._timeline.period

    def one_pass(self, stretch_seconds: float, deadline: float) -> Iterator[None]:
        """Once over the block, pausing after each stretch."""
        count, done = len(self._problem.nodes), 0
        direction = self._random.choice((1, 1, -1))
        while done < count and (began := time.monotonic()) < deadline:
            size = int(self._size)
            start = done if direction > 0 else max(0, count - done - size)
            stretch = self._timeline.stretch(start, size)
            weights = {number: direction * self._random.randint(0, 3) for number in stretch.times}
            allowed, used = (
                min(stretch_seconds * self._slowdown, deadline - began),
                time.process_time(),
            )
            inside = self._solver.reorder(stretch, weights, allowed)
            taken, used = time.monotonic() - began, time.process_time() - used
            self._slowdown += (max(1, taken / max(used, 1e-3)) - self._slowdown) / 4
            growth = 1.1 if taken < allowed else 0.93
            self._size = max(SMALLEST, min(self._size * growth, count))
            if inside and inside != list(stretch.times):
                self._try(stretch.spliced(inside))
            yield
            done += size if done + size >= count else self._random.randint(size // 3, size * 2 // 3)

    def _try(self, order: tuple[int, ...]) -> None:
        found = in_order(self._problem, order, self._solver.name)
        if rank(found) <= rank(self.schedule):
            self.schedule, self._timeline = found, Timeline.of(self._problem, found)
