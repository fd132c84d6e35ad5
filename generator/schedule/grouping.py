"""Groups loads into runs, and ends each run with a store, for cores with stalls between neighbours.

The allocator decides what is spilled. Spills and reloads then become nodes like any other, and
simulated annealing slides nodes about, never needing more registers than there are.
"""

import math
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from .allocate import allocate
from .problem import Edge, Node, Problem, Slot, Use
from .stalls import Issue, issue_of, stall

SWEEPS, REACH = 120, 24
HOTTEST, COLDEST = 0.4, 0.08  # cycles


def grouped(problem: Problem, slots: Sequence[Slot]) -> tuple[Slot, ...]:
    originals = [slot for slot in slots if slot.action != "move"]
    explicit = _with_spills(problem, slots)
    placed = allocate(explicit, _Annealer(explicit).run())
    return tuple(_restored(explicit, originals, placed))


def _with_spills(problem: Problem, slots: Sequence[Slot]) -> Problem:
    """The same block with a node for each slot but the moves, and a new value for each reload."""
    holds: dict[str | int, int] = {register: value for value, register in problem.live_in}
    file_of, nodes = list(problem.file_of), list[Node]()
    numbers: dict[int, int] = {}
    makers: dict[int, int] = {}  # of each value that is reloaded, or on the stack
    for slot in slots:
        register = slot.registers[0]
        if slot.action == "move":
            holds[register] = holds[slot.registers[1]]
            continue
        if slot.action == "run":
            node, numbers[slot.number] = problem.nodes[slot.number], len(nodes)
            operands = zip(node.uses, slot.registers, strict=True)
            uses = tuple(u._replace(value=holds[r]) if u.reads else u for u, r in operands)
            after = {numbers[edge.source] for edge in node.after}
            node = node._replace(uses=uses)
        elif slot.action == "spill":
            use, after = Use("", holds[register], "read"), set()
            node = Node("", (use,), problem.file(use.value).spill, None, None, ())
            holds[slot.number] = len(nodes)
        else:
            spilled = nodes[holds[slot.number]].uses[0].value
            use, after = Use("", len(file_of), "write"), {holds[slot.number]}
            file_of.append(file_of[spilled])
            node = Node("", (use,), problem.files[file_of[-1]].reload, None, None, ())
        after |= {makers[use.value] for use in node.uses if use.reads and use.value in makers}
        for use, register in zip(node.uses, slot.registers, strict=True):
            if use.writes:
                holds[register], makers[use.value] = use.value, len(nodes)
        nodes.append(node._replace(after=tuple(Edge(source, 0) for source in sorted(after))))
    live_out = tuple((holds[register], register) for _, register in problem.live_out)
    return replace(problem, nodes=tuple(nodes), file_of=tuple(file_of), live_out=live_out)


def _restored(
    explicit: Problem, originals: Sequence[Slot], placed: Sequence[Slot]
) -> Iterator[Slot]:
    """Spills again, in stack slots that are free for as long as their new order needs them."""
    first_free = max((slot.number + 1 for slot in placed if slot.action == "spill"), default=0)
    reloads = [n for n, slot in enumerate(originals) if slot.action == "reload"]
    waiting = defaultdict(set)
    for number in reloads:
        waiting[explicit.nodes[number].after[0].source].add(number)
    places: dict[int, int] = {}
    for slot in placed:
        if slot.action != "run":
            yield slot
            continue
        action, number, _ = originals[slot.number]
        if action == "spill":
            busy = {place for spill, place in places.items() if waiting[spill]}
            number = places[slot.number] = next(p for p in count(first_free) if p not in busy)
        elif action == "reload":
            spill = explicit.nodes[slot.number].after[0].source
            waiting[spill].remove(slot.number)
            number = places[spill]
        yield Slot(action, number, slot.registers)


class _Annealer:
    """For a block whose values all lie in one register file."""

    def __init__(self, problem: Problem) -> None:
        assert problem.stalls
        nodes, self._stalls = problem.nodes, problem.stalls
        self._registers, self._end = len(problem.files[0].registers), len(nodes)
        self._order = list(range(self._end))
        self._position = [*self._order, self._end]  # one more node reads what is live out
        self._issues = [issue_of(problem, n, [u.value for u in nodes[n].uses]) for n in self._order]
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

    def run(self) -> list[int]:
        source = random.Random(0)
        for sweep in range(SWEEPS):
            temperature = HOTTEST + (COLDEST - HOTTEST) * sweep / (SWEEPS - 1)
            for number in source.sample(self._order, self._end):
                self._slide(number, temperature, source)
        return self._order

    def _other_reads(self, number: int) -> list[int]:
        """For each of a node's inputs, where it is last read by another."""
        at = self._position.__getitem__
        return [max(map(at, others), default=-1) for others in self._rivals[number]]

    def _slide(self, number: int, temperature: float, source: random.Random) -> None:
        start, order = self._position[number], self._order
        lasts, births = self._other_reads(number), self._births[number]
        step, live = source.choice((-1, 1)), list[int]()
        for passed in range(start + step, start + step * REACH, step):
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
        weights = [math.exp(-self._price(number, place) / temperature) for place in places]
        (place,) = source.choices(places, weights)
        order.insert(place, number)
        for moved, needed in zip(places, live[: abs(place - start)], strict=False):
            self._live[moved + (step > 0)] = needed
        for moved in range(min(start, place), max(start, place) + 1):
            self._position[order[moved]] = moved

    def _price(self, number: int, place: int) -> int:
        """Of putting a node back into the order."""
        order, issues, stalls = self._order, self._issues, self._stalls
        before = issues[order[place - 1]] if place else Issue()
        after = issues[order[place]] if place < len(order) else Issue()
        joined = stall(stalls, before, issues[number]) + stall(stalls, issues[number], after)
        return joined - stall(stalls, before, after)
