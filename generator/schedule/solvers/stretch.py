"""A stretch of a schedule that a solver may reorder, while the rest keeps its order and timing.

Solvers see every core as in-order: an order that never stalls there suits a reorder window too.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from ..problem import Problem, Schedule
from ..timing.cost import steady_issue_cycles


class Link(NamedTuple):
    source: int
    target: int
    latency: int
    laps: int = 0  # 1 when the target is in the next iteration


class Life(NamedTuple):
    """A value that the stretch touches."""

    birth: int | None  # None if it comes from before the stretch
    readers: tuple[int, ...]  # within the stretch
    survives: bool


@dataclass(frozen=True)
class Timeline:
    """A schedule on the in-order form of its core."""

    problem: Problem
    times: dict[int, int]  # by node, in the schedule's order
    period: int

    @staticmethod
    def of(problem: Problem, schedule: Schedule) -> "Timeline":
        problem = problem.on_core(window=0)
        issued, period = steady_issue_cycles(problem, schedule.steps)
        pairs = zip(schedule.steps, issued, strict=True)
        return Timeline(problem, {s.number: t for s, t in pairs if s.action == "run"}, period)

    @cached_property
    def order(self) -> tuple[int, ...]:
        return tuple(self.times)

    @cached_property
    def links(self) -> list[Link]:
        return [*dependencies(self.problem), *self._across_boundary()]

    def stretch(self, start: int, size: int) -> "Stretch":
        """Widened to whole cycles."""
        times = list(self.times.values())
        stop = min(start + size, len(times))
        while start and times[start - 1] == times[start]:
            start -= 1
        while stop < len(times) and times[stop] == times[stop - 1]:
            stop += 1
        begin = times[start - 1] + 1 if start else 0
        end = times[stop] if stop < len(times) else self.period
        return Stretch(self, start, stop, begin, end)

    def _across_boundary(self) -> Iterator[Link]:
        """For each register that is live at both ends of the block."""
        problem, rank = self.problem, {number: i for i, number in enumerate(self.order)}
        uses = [(number, use) for number, node in enumerate(problem.nodes) for use in node.uses]
        for value, old in problem.replaces.items():
            writers = [number for number, use in uses if use.value == value and use.writes]
            if not writers:
                continue
            readers = [n for n, use in uses if use.value == old and use.reads]
            if problem.is_loop:
                latency = problem.nodes[writers[-1]].cost.latency
                yield from (Link(writers[-1], reader, latency, laps=1) for reader in readers)
            # A new value that waits for the old one to die needs no move; keep it so.
            if value != old and all(rank[r] <= rank[writers[0]] for r in readers):
                yield from (Link(r, writers[0], 0) for r in readers if r != writers[0])


@dataclass(frozen=True)
class Stretch:
    timeline: Timeline
    start: int  # positions in the order
    stop: int
    begin: int  # cycles
    end: int

    @property
    def problem(self) -> Problem:
        return self.timeline.problem

    @property
    def length(self) -> int:
        return self.end - self.begin

    @cached_property
    def times(self) -> dict[int, int]:
        """By node, in the present order, from the stretch's first cycle."""
        inside = self.timeline.order[self.start : self.stop]
        return {number: self.timeline.times[number] - self.begin for number in inside}

    def spliced(self, inside: list[int]) -> tuple[int, ...]:
        order = self.timeline.order
        return (*order[: self.start], *inside, *order[self.stop :])

    @cached_property
    def lives(self) -> dict[int, Life]:
        births: dict[int, int] = {}
        readers: dict[int, list[int]] = {}
        for number in self.times:
            for use in self.problem.nodes[number].uses:
                readers.setdefault(use.value, []).extend([number] * use.reads)
                if not use.reads:
                    births[use.value] = number
        return {
            value: Life(births.get(value), tuple(dict.fromkeys(numbers)), value in self._live_after)
            for value, numbers in readers.items()
        }

    def room(self, file: int) -> int:
        """The registers that are left by the values that only pass through."""
        passing = self._live_after - self.lives.keys()
        taken = sum(self.problem.file_of[value] == file for value in passing)
        return len(self.problem.files[file].registers) - taken

    def peak(self, file: int) -> int:
        """How many of its values are live at once, in the present order."""
        rank = {number: position for position, number in enumerate(self.times)}
        changes: Counter[int] = Counter()
        for value, life in self.lives.items():
            if self.problem.file_of[value] == file:
                born = -1 if life.birth is None else rank[life.birth]
                changes[born] += 1
                if not life.survives:
                    changes[rank[life.readers[-1]] if life.readers else born + 1] -= 1
        return max(accumulate(changes[position] for position in range(-1, len(rank))))

    @cached_property
    def _live_after(self) -> set[int]:
        live = {value for value, _ in self.problem.live_out}
        for number in reversed(self.timeline.order[self.stop :]):
            uses = self.problem.nodes[number].uses
            live -= {use.value for use in uses if not use.reads}
            live |= {use.value for use in uses if use.reads}
        return live


def dependencies(problem: Problem) -> list[Link]:
    return [
        Link(edge.source, number, edge.latency)
        for number, node in enumerate(problem.nodes)
        for edge in node.after
    ]
