"""The cycle model that scores every schedule, and the bound that none can beat."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..problem import Cost, Node, Problem, Slot
from .ports import Ports, Reservation, Timetable, ports_of
from .stalls import total_stalls

Place = str | int  # a register, a stack slot, or the number of a node


class _Step(NamedTuple):
    """A slot, as the core sees it."""

    cost: Cost
    ports: Reservation
    reads: Sequence[tuple[Place, int]] = ()  # each with the cycles to wait once it is ready
    writes: Sequence[Place] = ()
    number: int | None = None
    load: Reservation | None = None  # of a memory operand that issues apart from its instruction
    load_latency: int = 0
    addresses: Sequence[Place] = ()
    store: Reservation | None = None


class Passage(NamedTuple):
    """The cycles at which an instruction passes each hurdle."""

    dispatched: int
    loaded: int | None  # when a memory operand that issues apart does so
    ready: int  # its operands
    issued: int


class _Core:
    """Dispatches in order, and issues each instruction once its operands and a port are ready."""

    def __init__(self, problem: Problem, slots: Sequence[Slot]) -> None:
        ports = ports_of(problem)
        self._problem, self._timetable = problem, Timetable(ports)
        self._steps = [_step(problem, ports, slot) for slot in slots]
        if branch := problem.branch:
            self._steps.append(_Step(branch, ports.reservation(branch, slots=branch.slots)))
        self._leaders = (
            {step.cost for step in self._steps if problem.leads(step.cost)}
            if problem.first_slot
            else ()
        )
        self._trailers = {step.cost for step in self._steps if problem.trails(step.cost)}
        self._ready: dict[Place, int] = defaultdict(int)
        self._issued: list[int] = []
        self._cycle = self._slots_used = 0

    def run(self, log: list[Passage] | None = None) -> list[int]:
        """The cycle in which each slot issues, and then the branch."""
        first, ready, issue = len(self._issued), self._ready, self._timetable.issue
        in_order = not self._problem.window
        for step in self._steps:
            if not in_order:
                self._dispatch(step.cost.slots)
            cycle = self._cycle
            if step.cost in self._leaders and self._issued:
                cycle = max(cycle, self._issued[-1] + 1)
            dispatched, loaded = cycle, None
            if step.load is not None:
                addressed = max([cycle, *(ready[place] for place in step.addresses)])
                loaded = issue(step.load, addressed)
                cycle = loaded + step.load_latency
            for place, delay in step.reads:
                if ready[place] + delay > cycle:
                    cycle = ready[place] + delay
            operands_ready, cycle = cycle, issue(step.ports, cycle)
            if log is not None:
                log.append(Passage(dispatched, loaded, operands_ready, cycle))
            if step.store:
                issue(step.store, cycle + step.cost.latency)
            for place in step.writes:
                ready[place] = cycle + step.cost.latency
            if step.number is not None:
                ready[step.number] = cycle
            if in_order:
                self._cycle = cycle + (step.cost in self._trailers)
            self._issued.append(cycle)
        self._cycle += in_order  # nothing issues beside a taken branch, after it
        return self._issued[first:]

    def _dispatch(self, slots: int) -> None:
        width, window = self._problem.width, self._problem.window
        if self._slots_used and self._slots_used + slots > width:
            self._cycle, self._slots_used = self._cycle + max(1, self._slots_used // width), 0
        if len(self._issued) >= window and self._issued[-window] > self._cycle:
            self._cycle, self._slots_used = self._issued[-window], 0
        self._slots_used += slots


def _step(problem: Problem, ports: Ports, slot: Slot) -> _Step:
    if slot.action == "run":
        return _node_step(problem, ports, slot)
    file = problem.file_with(slot.registers[0])
    register, place = slot.registers[0], f"stack {slot.number}"
    cost, target, source = {
        "spill": (file.spill, place, register),
        "reload": (file.reload, register, place),
        "move": (file.move, register, slot.registers[-1]),
    }[slot.action]
    return _Step(cost, ports.reservation(cost, slots=cost.slots), [(source, 0)], [target])


def _node_step(problem: Problem, ports: Ports, slot: Slot) -> _Step:
    node = problem.nodes[slot.number]
    operands = list(zip(node.uses, slot.registers, strict=True))
    reads: list[tuple[Place, int]] = [(register, 0) for use, register in operands if use.reads]
    reads += [edge for edge in node.after if edge.latency]
    writes = [register for use, register in operands if use.writes]
    if not problem.window or not (node.load or node.store):
        return _Step(node.cost, reservation(ports, node), reads, writes, slot.number)
    return _Step(
        node.cost,
        ports.reservation(node.cost),
        reads,
        writes,
        slot.number,
        ports.reservation(node.load) if node.load else None,
        node.load.latency if node.load else 0,
        [register for use, register in operands if use.role == "address"],
        ports.reservation(node.store) if node.store else None,
    )


def reservation(ports: Ports, node: Node) -> Reservation:
    """On an in-order core, a memory operand goes down the pipeline with its instruction."""
    return ports.reservation(*node.costs, slots=node.cost.slots)


def issue_cycles(problem: Problem, slots: Sequence[Slot]) -> list[int]:
    """When each slot issues, from an empty pipeline."""
    return _Core(problem, slots).run()[: len(slots)]


def passages(problem: Problem, slots: Sequence[Slot]) -> list[Passage]:
    """Of each slot and then the branch, from an empty pipeline."""
    log: list[Passage] = []
    _Core(problem, slots).run(log)
    return log


def steady_issue_cycles(problem: Problem, slots: Sequence[Slot]) -> tuple[list[int], int]:
    """On an in-order core: when each slot issues in a later run of the block, and its length."""
    core = _Core(problem, slots)
    start = core.run()[-1] + 1 if problem.is_loop else 0
    issued = core.run()
    return [cycle - start for cycle in issued[: len(slots)]], issued[-1] + 1 - start


def leaders_first(problem: Problem, slots: Sequence[Slot]) -> tuple[Slot, ...]:
    """Schedulers choose cycles. Within each, this gives each instruction the slot that it needs."""
    times, _ = steady_issue_cycles(replace(problem, first_slot=(), last_slot=None), slots)
    ports, ordered = ports_of(problem), list(slots)
    for position in range(1, len(slots)):
        if times[position - 1] == times[position]:
            first, second = ordered[position - 1 : position + 1]
            a, b = _step(problem, ports, first), _step(problem, ports, second)
            edges = problem.nodes[second.number].after if second.action == "run" else ()
            tied = (
                any(edge.source == a.number for edge in edges) or _conflict(a, b) or _conflict(b, a)
            )
            if (problem.leads(b.cost) or problem.trails(a.cost)) and not tied:
                ordered[position - 1 : position + 1] = second, first
    return tuple(ordered)


def _conflict(writer: _Step, other: _Step) -> bool:
    return not {*other.writes, *(place for place, _ in other.reads)}.isdisjoint(writer.writes)


def cycles(problem: Problem, slots: Sequence[Slot]) -> float:
    """For a loop, one iteration in the steady state; otherwise, until the last issue."""
    core = _Core(problem, slots)
    if problem.is_loop:
        # Enough iterations to fill the window, and as many again to measure.
        half = 2 + 2 * problem.window // (len(slots) + 1)
        ends = [max(core.run()) for _ in range(2 * half)]
        taken = (ends[-1] - ends[half - 1]) / half
    else:
        taken = max(core.run(), default=-1) + 1
    # Ports can still be busy after the last issue.
    return round(max(taken + total_stalls(problem, slots), lower_bound(problem)), 2)


def lower_bound(problem: Problem) -> float:
    """The largest of the issue slots, the busiest ports and the (loop-carried) latency."""
    latency = _carried_latencies(problem) if problem.is_loop else _chain_lengths(problem)
    return max([port_bound(problem), *latency])


def port_bound(problem: Problem) -> float:
    costs = Counter(cost for node in problem.nodes for cost in node.costs)
    slots = sum(node.cost.slots for node in problem.nodes)
    if problem.branch:
        costs[problem.branch] += 1
        slots += problem.branch.slots
    demand = [(set(c), n * cost.busy) for cost, n in costs.items() for c in cost.ports]
    groups = ports_of(problem).groups
    loads = [sum(n for ports, n in demand if ports <= group) / len(group) for group in groups]
    return max([slots / problem.width, *loads])


def _chain_lengths(problem: Problem) -> list[int]:
    lengths: list[int] = []
    for node in problem.nodes:
        # An out-of-order core does not wait where only the order matters.
        waits = [edge for edge in node.after if edge.latency or not problem.window]
        lengths.append(max((lengths[source] + latency for source, latency in waits), default=1))
    return lengths


def _carried_latencies(problem: Problem) -> Iterator[int]:
    written = {use.value for node in problem.nodes for use in node.uses if use.writes}
    for leaving, entering in problem.replaces.items():
        if leaving not in written:
            continue
        ready = {entering: 0}
        for node in problem.nodes:
            if waits := [ready[u.value] for u in node.uses if u.value in ready and u.reads]:
                ready |= {u.value: max(waits) + node.cost.latency for u in node.uses if u.writes}
        yield ready.get(leaving, 0)
