"""Simulated annealing on the order of a block whose values all fit one register file."""

import math
import random
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable

from ..problem import Cost, Problem
from ..timing.ports import Timetable, ports_of
from ..timing.stalls import Issue, issue_of, stall

SWEEPS = 120


class Annealer(ABC):
    """Slides one node at a time, as far as dependencies and registers allow."""

    reach: int
    temperatures: tuple[float, float]  # first and last, in cycles

    def __init__(self, problem: Problem) -> None:
        nodes = problem.nodes
        self._registers, self._end = len(problem.files[0].registers), len(nodes)
        self._order = list(range(self._end))
        self._position = [*self._order, self._end]  # one more node reads what is live out
        self._tied = [
            {edge.source for edge in node.after} | {follower for follower, _ in followers}
            for node, followers in zip(nodes, problem.followers, strict=True)
        ]
        readers = defaultdict(set, {value: {self._end} for value, _ in problem.live_out})
        for number, node in enumerate(nodes):
            for use in node.uses:
                if use.reads:
                    readers[use.value].add(number)
        self._rivals = [
            [readers[value] - {number} for value in {u.value for u in node.uses if u.reads}]
            for number, node in enumerate(nodes)
        ]
        self._births = [sum(not u.reads and bool(readers[u.value]) for u in n.uses) for n in nodes]
        self._live = [sum(bool(readers[value]) for value, _ in problem.live_in)]  # before each
        for number in self._order:
            deaths = sum(last < number for last in self._other_reads(number))
            self._live.append(self._live[-1] + self._births[number] - deaths)

    def run(self, seed: int, heat: float) -> list[int]:
        """Runs the last fraction, `heat`, of the cooling."""
        source, (hottest, coldest) = random.Random(seed), self.temperatures
        for sweep in range(round(SWEEPS * (1 - heat)), SWEEPS):
            temperature = hottest + (coldest - hottest) * sweep / (SWEEPS - 1)
            for number in self._sweep(source):
                self._slide(number, temperature, source)
        return self._order

    @abstractmethod
    def _sweep(self, source: random.Random) -> Iterable[int]:
        """The nodes to slide, in turn."""

    @abstractmethod
    def _choose(self, number: int, places: range, temperature: float, source: random.Random) -> int:
        """Where to put back a node that has been taken out of the first of these places."""

    def _other_reads(self, number: int) -> list[int]:
        """For each of a node's inputs, where it is last read by another."""
        at = self._position.__getitem__
        return [max(map(at, others), default=-1) for others in self._rivals[number]]

    def _slide(self, number: int, temperature: float, source: random.Random) -> None:
        start, order = self._position[number], self._order
        lasts, births = self._other_reads(number), self._births[number]
        step, live = source.choice((-1, 1)), list[int]()
        for passed in range(start + step, start + step * self.reach, step):
            if not 0 <= passed < self._end or order[passed] in self._tied[number]:
                break
            gap = passed + (step > 0)
            needed = self._live[gap] - step * (births - sum(last < gap for last in lasts))
            if needed > self._registers:
                break
            live.append(needed)
        if not live:
            return
        del order[start]
        places = range(start, start + step * (len(live) + 1), step)
        place = self._choose(number, places, temperature, source)
        order.insert(place, number)
        for moved, needed in zip(places, live[: abs(place - start)], strict=False):
            self._live[moved + (step > 0)] = needed
        for moved in range(min(start, place), max(start, place) + 1):
            self._position[order[moved]] = moved


class Neighbours(Annealer):
    """Groups loads into runs, and ends each run with a store."""

    reach, temperatures = 24, (0.4, 0.08)

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        assert problem.core.stalls
        self._stalls, nodes = problem.core.stalls, problem.nodes
        self._issues = [issue_of(problem, n, [u.value for u in nodes[n].uses]) for n in self._order]

    def _sweep(self, source: random.Random) -> Iterable[int]:
        return source.sample(self._order, self._end)

    def _choose(self, number: int, places: range, temperature: float, source: random.Random) -> int:
        prices = [self._price(number, place) for place in places]
        least = min(prices)  # or long stalls would overflow the weights
        return source.choices(places, [math.exp((least - p) / temperature) for p in prices])[0]

    def _price(self, number: int, place: int) -> int:
        """Of putting a node back into the order."""
        order, issues, stalls = self._order, self._issues, self._stalls
        before = issues[order[place - 1]] if place else Issue()
        after = issues[order[place]] if place < len(order) else Issue()
        joined = stall(stalls, before, issues[number]) + stall(stalls, issues[number], after)
        return joined - stall(stalls, before, after)


class DualIssue(Annealer):
    """Fills both slots of an in-order core. Times are half cycles: odd in the second slot."""

    reach, temperatures = 10, (0.25, 0.05)
    AFTERMATH = 8  # nodes past a move, by which its effect has shown

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        costs = [node.cost for node in problem.nodes]
        kinds = list(dict.fromkeys(costs))
        pairs = [[_share_a_cycle(problem, first, second) for second in kinds] for first in kinds]
        self._kind = [kinds.index(cost) for cost in costs]
        self._pairs_with = [pairs[kind] for kind in self._kind]
        self._waits = [
            [(source, 2 * latency) for source, latency in node.after if latency]
            for node in problem.nodes
        ]
        self._times = [0] * self._end
        self._timed = 0  # positions whose times are up to date

    def _sweep(self, source: random.Random) -> Iterable[int]:
        self._timed = 0
        return (self._order[position] for position in range(self._end) for _ in range(2))

    def _choose(self, number: int, places: range, temperature: float, source: random.Random) -> int:
        options = places[0], source.choice(places[1:])
        first, last = min(options), max(options) + self.AFTERMATH
        self._issue(self._timed, self._order[self._timed : first])
        self._timed, ends = first, []
        for place in options:
            nearby = [*self._order[first:place], number, *self._order[place:last]]
            ends.append(self._issue(first, nearby))
        loss = max(ends[1] - ends[0], 0)
        return options[source.random() < math.exp(-loss / 2 / temperature)]

    def _issue(self, position: int, numbers: list[int]) -> int:
        """Times nodes as if they stood from `position` on, and gives the last one's time."""
        times, previous = self._times, self._order[position - 1]
        now = times[previous] if position else -1
        for number in numbers:
            now += 1 if now & 1 or self._pairs_with[previous][self._kind[number]] else 2
            for source, wait in self._waits[number]:
                if (ready := (times[source] & -2) + wait) > now:
                    now = ready
            times[number], previous = now, number
        return now


def _share_a_cycle(problem: Problem, first: Cost, second: Cost) -> bool:
    ports = ports_of(problem)
    timetable = Timetable(ports)
    issued = [timetable.issue(ports.reservation(c, slots=c.slots), 0) for c in (first, second)]
    return issued == [0, 0] and not problem.core.trails(first)
