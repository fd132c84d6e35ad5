"""List scheduling: a greedy order by critical path, within the register budget."""

import random
from collections import defaultdict

from ..problem import Problem
from ..timing.cost import reservation
from ..timing.ports import Timetable, ports_of


def list_order(
    problem: Problem, lookahead: int, noise: random.Random | None = None, scarce_first: bool = False
) -> tuple[int, ...]:
    """Takes what can issue soonest, then what is most critical, from the next few in the source."""
    nodes, ports = problem.nodes, ports_of(problem.on_core(window=0))
    priority = [height + (noise.uniform(0, 8) if noise else 0) for height in _heights(problem)]
    if scarce_first:
        # Stores that wait until the end stall one another. Then comes the first slot's work.
        top = max(priority, default=0)
        for number, node in enumerate(nodes):
            is_store = not any(use.writes for use in node.uses)
            priority[number] += top * (2 * is_store + problem.core.leads(node.cost))
    held = [reservation(ports, node) for node in nodes]
    waiting, ready = [len(node.after) for node in nodes], [0] * len(nodes)
    pressure, timetable = _Pressure(problem), Timetable(ports)
    remaining, order, cycle = list(range(len(nodes))), [], 0
    while remaining:
        choices = sorted(
            (timetable.earliest(held[n], max(cycle, ready[n])), -priority[n], n)
            for n in remaining[:lookahead]
            if not waiting[n]
        )
        start, _, chosen = next(c for c in choices if pressure.hoist(c[2], remaining[0]))
        cycle = timetable.issue(held[chosen], start)
        for follower, latency in problem.followers[chosen]:
            waiting[follower] -= 1
            ready[follower] = max(ready[follower], cycle + latency)
        remaining.remove(chosen)
        order.append(chosen)
    return tuple(order)


def _heights(problem: Problem) -> list[int]:
    """The longest path from each node to the end of the block."""
    heights = [node.cost.latency for node in problem.nodes]
    for number in reversed(range(len(heights))):
        for source, latency in problem.nodes[number].after:
            heights[source] = max(heights[source], latency + heights[number])
    return heights


class _Pressure:
    """How many values are live before each position, if the rest runs in source order."""

    def __init__(self, problem: Problem) -> None:
        self._problem, end = problem, len(problem.nodes)
        self._reads: dict[int, list[int]] = defaultdict(list)
        born = {value: -1 for value, _ in problem.live_in}
        for position, node in enumerate(problem.nodes):
            for value in {use.value for use in node.uses if use.reads}:
                self._reads[value].append(position)
            born |= {use.value: position for use in node.uses if not use.reads}
        for value, _ in problem.live_out:
            self._reads[value].append(end)
        self._live = [[0] * (end + 1) for _ in problem.files]
        for value, birth in born.items():
            for position in range(birth, max(self._reads[value], default=birth)):
                self._live[problem.file_of[value]][position + 1] += 1

    def hoist(self, number: int, front: int) -> bool:
        """Moves a node to the front, unless that would need more registers than there are."""
        problem, uses = self._problem, self._problem.nodes[number].uses
        inputs = {use.value for use in uses if use.reads}
        outputs = {use.value for use in uses if not use.reads}
        changes = [(value, front, 1) for value in outputs if self._reads[value]]
        for value in inputs:
            *others, last = self._reads[value]
            if last == number:
                changes.append((value, others[-1] + 1 if others else front, -1))

        positions = range(front, number + 1)
        spans: dict[int, list[int]] = {}
        for value, start, change in changes:
            file = problem.file_of[value]
            span = spans.setdefault(file, self._live[file][front : number + 1])
            span[start - front :] = [live + change for live in span[start - front :]]
        if number != front and any(
            live > max(len(problem.files[file].registers), self._live[file][position])
            for file, span in spans.items()
            for position, live in zip(positions, span, strict=True)
        ):
            return False
        for file, span in spans.items():
            self._live[file][front : number + 1] = span
        for value in inputs:
            self._reads[value].remove(number)
        return True
