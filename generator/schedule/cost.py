"""The cycle model that scores every schedule, and the bound that none can beat."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from .problem import Cost, Node, Problem, Slot


class Ports:
    """Which ports are taken in which cycles."""

    def __init__(self) -> None:
        self._taken: set[tuple[int, str]] = set()
        self._load: Counter[str] = Counter()

    def earliest(self, cost: Cost, cycle: int) -> int:
        while self._choose(cost, cycle) is None:
            cycle += 1
        return cycle

    def issue(self, cost: Cost, cycle: int) -> int:
        while (ports := self._choose(cost, cycle)) is None:
            cycle += 1
        self._taken.update((cycle + held, port) for port in ports for held in range(cost.busy))
        self._load.update(ports)
        return cycle

    def _choose(self, cost: Cost, cycle: int) -> list[str] | None:
        chosen: list[str] = []
        for choices in cost.ports:
            free = [
                port
                for port in choices
                if not any((cycle + held, port) in self._taken for held in range(cost.busy))
            ]
            if not free:
                return None
            # Like the hardware, prefer the port that has had the least work.
            chosen.append(min(free, key=lambda port: (port in chosen, self._load[port])))
        return chosen


class _Core:
    """Dispatches in order, and issues each instruction once its operands and a port are ready."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._ports = problem, Ports()
        self._ready: dict[str, int] = defaultdict(int)
        self._issued: list[int] = []
        self._cycle = self._slots_used = 0

    def run(self, slots: Sequence[Slot]) -> list[int]:
        """The cycle in which each slot issues, and then the branch."""
        problem, first = self._problem, len(self._issued)
        issue_of: dict[int, int] = {}
        for slot in slots:
            if slot.action == "run":
                issue_of[slot.number] = self._node(problem.nodes[slot.number], slot, issue_of)
                continue
            file = next(file for file in problem.files if slot.registers[0] in file.registers)
            register, place = slot.registers[0], f"stack {slot.number}"
            cost, target, source = {
                "spill": (file.spill, place, register),
                "reload": (file.reload, register, place),
                "move": (file.move, register, slot.registers[-1]),
            }[slot.action]
            self._ready[target] = self._issue(cost, self._ready[source]) + cost.latency
        if problem.branch:
            self._issue(problem.branch, 0)
        return self._issued[first:]

    def _node(self, node: Node, slot: Slot, issue_of: dict[int, int]) -> int:
        operands = list(zip(node.uses, slot.registers, strict=True))
        waits = [self._ready[register] for use, register in operands if use.reads]
        waits += [issue_of[edge.source] + edge.latency for edge in node.after if edge.latency]
        if node.load:
            address = [self._ready[register] for use, register in operands if use.role == "address"]
            waits.append(
                self._ports.issue(node.load, max([self._cycle, *address])) + node.load.latency
            )
        cycle = self._issue(node.cost, max(waits, default=0))
        if node.store:
            self._ports.issue(node.store, cycle + node.cost.latency)
        self._ready.update({r: cycle + node.cost.latency for use, r in operands if use.writes})
        return cycle

    def _issue(self, cost: Cost, ready: int) -> int:
        width, window = self._problem.width, self._problem.window
        if self._slots_used and self._slots_used + cost.slots > width:
            self._advance(self._cycle + max(1, self._slots_used // width))
        if window and len(self._issued) >= window:
            self._advance(self._issued[-window])
        cycle = self._ports.issue(cost, max(ready, self._cycle))
        if not window:
            self._advance(cycle)
        self._slots_used += cost.slots
        self._issued.append(cycle)
        return cycle

    def _advance(self, cycle: int) -> None:
        if cycle > self._cycle:
            self._cycle, self._slots_used = cycle, 0


def issue_cycles(problem: Problem, slots: Sequence[Slot]) -> list[int]:
    """When each slot issues, from an empty pipeline."""
    return _Core(problem).run(slots)[: len(slots)]


def cycles(problem: Problem, slots: Sequence[Slot]) -> float:
    """For a loop, one iteration in the steady state; otherwise, until the last issue."""
    core = _Core(problem)
    if not problem.is_loop:
        return max(core.run(slots), default=-1) + 1
    # Enough iterations to fill the window, and as many again to measure.
    half = 2 + 2 * problem.window // (len(slots) + 1)
    ends = [max(core.run(slots)) for _ in range(2 * half)]
    return round(max((ends[-1] - ends[half - 1]) / half, lower_bound(problem)), 2)


def lower_bound(problem: Problem) -> float:
    """The largest of the issue slots, the busiest ports and the loop-carried latency."""
    return max(port_bound(problem), *_carried_latencies(problem))


def port_bound(problem: Problem) -> float:
    costs = [cost for node in problem.nodes for cost in node.costs]
    slots = sum(node.cost.slots for node in problem.nodes)
    if problem.branch:
        costs.append(problem.branch)
        slots += problem.branch.slots
    demand: Counter[frozenset[str]] = Counter()
    for cost in costs:
        for choices in cost.ports:
            demand[frozenset(choices)] += cost.busy
    groups = {*demand, *(a | b for a, b in combinations(demand, 2))}
    loads = [sum(n for ports, n in demand.items() if ports <= g) / len(g) for g in groups]
    return max([slots / problem.width, *loads])


def _carried_latencies(problem: Problem) -> Iterator[int]:
    yield 0
    leaving = {register: value for value, register in problem.live_out}
    for entering, register in problem.live_in if problem.is_loop else ():
        ready = {entering: 0}
        for node in problem.nodes:
            if waits := [ready[u.value] for u in node.uses if u.reads and u.value in ready]:
                ready |= {u.value: max(waits) + node.cost.latency for u in node.uses if u.writes}
        if register in leaving:
            yield ready.get(leaving[register], 0)
