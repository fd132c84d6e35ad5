"""One run of a block from an empty pipeline: who issues when, on which port, and why not sooner."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from ...generator.schedule.problem import Cost, Problem, Schedule, Slot
from ...generator.schedule.timing.cost import Passage, passages
from ...generator.schedule.timing.stalls import total_stalls

BUS = "the memory bus, or a fresh address"


@dataclass(frozen=True)
class Issue:
    text: str
    cycle: int
    ports: tuple[tuple[str, int], ...]  # each with a cycle in which it is taken
    live: dict[str, int]  # registers in use afterwards, by file
    critical: bool  # on the longest chain of latencies
    cause: str  # of its wait, if it had one


@dataclass(frozen=True)
class Stall:
    """Cycles in which nothing issues."""

    cycle: int
    length: int
    cause: str


@dataclass(frozen=True)
class Timeline:
    scheduler: str
    cycles: float  # of a loop, in the steady state
    spills: int
    critical_path: int  # cycles
    issues: tuple[Issue, ...]  # in program order
    stalls: tuple[Stall, ...]


@dataclass(frozen=True)
class _Step:
    cost: Cost
    load: Cost | None = None
    store: Cost | None = None
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()


def timeline(problem: Problem, schedule: Schedule, texts: Sequence[str]) -> Timeline:
    """`texts` has a line for each slot, and then the branch."""
    steps = [_step(problem, slot) for slot in schedule.slots]
    steps += [_Step(problem.branch)] if problem.branch else []
    passed, sources = passages(problem, schedule.slots), _sources(problem, schedule.slots, steps)
    extra = [*_neighbour_cycles(problem, schedule.slots), 0][: len(steps)]
    waits = _Waits(problem, steps, passed, texts)
    causes = [BUS if extra[n] > 0 else waits.cause(n, sources[n]) for n in range(len(steps))]
    cycles = [max(0, p.issued + shift) for p, shift in zip(passed, accumulate(extra), strict=True)]
    length, path = _critical_path(steps, sources)
    ports, live = _ports(steps, passed, cycles), _live(problem, steps)
    issues = tuple(
        Issue(texts[n], cycles[n], tuple(ports[n]), live[n], n in path, causes[n])
        for n in range(len(steps))
    )
    loads = [p.loaded for p in passed if p.loaded is not None]
    stalls = tuple(_stalls(issues, loads))
    return Timeline(schedule.scheduler, schedule.cycles, schedule.spills, length, issues, stalls)


def _step(problem: Problem, slot: Slot) -> _Step:
    if slot.action == "run":
        node = problem.nodes[slot.number]
        operands = list(zip(node.uses, slot.registers, strict=True))
        reads = tuple(register for use, register in operands if use.reads)
        writes = tuple(register for use, register in operands if use.writes)
        return _Step(node.cost, node.load, node.store, reads, writes)
    file = problem.file_with(slot.registers[0])
    place = (f"stack slot {slot.number}",)
    return {
        "spill": _Step(file.spill, reads=slot.registers, writes=place),
        "reload": _Step(file.reload, reads=place, writes=slot.registers),
        "move": _Step(file.move, reads=slot.registers[1:], writes=slot.registers[:1]),
    }[slot.action]


Sources = dict[int, tuple[int, str]]  # by position: its latency, and what it hands over


def _sources(problem: Problem, slots: Sequence[Slot], steps: Sequence[_Step]) -> list[Sources]:
    positions = {slot.number: n for n, slot in enumerate(slots) if slot.action == "run"}
    writers: dict[str, int] = {}
    found: list[Sources] = []
    for position, step in enumerate(steps):
        runs = position < len(slots) and slots[position].action == "run"
        edges = problem.nodes[slots[position].number].after if runs else ()
        sources = {positions[e.source]: (e.latency, "the result") for e in edges if e.latency}
        for place in step.reads:
            if (writer := writers.get(place)) is not None:
                sources[writer] = steps[writer].cost.latency, place
        writers |= dict.fromkeys(step.writes, position)
        found.append(sources)
    return found


def _neighbour_cycles(problem: Problem, slots: Sequence[Slot]) -> Iterator[int]:
    for position in range(len(slots)):
        pair = slots[max(0, position - 1) : position + 1]
        yield total_stalls(problem, pair) - total_stalls(problem, pair[:-1])


@dataclass(frozen=True)
class _Waits:
    problem: Problem
    steps: Sequence[_Step]
    passed: Sequence[Passage]
    texts: Sequence[str]

    def cause(self, number: int, sources: Sources) -> str:
        """The longer of its two waits: for its operands, and then for room to issue."""
        own = self.passed[number]
        if own.issued - own.ready > own.ready - own.dispatched:
            return self._shortage(number)
        if own.ready == own.dispatched:
            return ""
        for source, (latency, what) in sources.items():
            if self.passed[source].issued + latency == own.ready:
                return f"needs {what} from line {source + 1} ({self.texts[source].split()[0]})"
        return "needs its memory operand"

    def _shortage(self, number: int) -> str:
        width, own = self.problem.width, self.passed[number]
        if not self.problem.window:
            recent = range(max(0, number - width), number)
            slots = sum(
                self.steps[n].cost.slots for n in recent if self.passed[n].issued == own.ready
            )
            if slots >= width * (own.issued - own.ready):
                return "no issue slot left"
        ports = (port for choices in self.steps[number].cost.ports for port in choices)
        return f"busy ports: {' '.join(dict.fromkeys(ports))}"


def _critical_path(steps: Sequence[_Step], sources: Sequence[Sources]) -> tuple[int, set[int]]:
    chains: list[tuple[int, int]] = []  # when each can start, and after which other
    for step, mine in zip(steps, sources, strict=True):
        waits = [(chains[source][0] + latency, source) for source, (latency, _) in mine.items()]
        chains.append(max([(step.load.latency if step.load else 0, -1), *waits]))
    length, last = max((chains[n][0] + step.cost.latency, n) for n, step in enumerate(steps))
    path = set()
    while last >= 0:
        path.add(last)
        last = chains[last][1]
    return length, path


def _ports(
    steps: Sequence[_Step], passed: Sequence[Passage], cycles: Sequence[int]
) -> list[list[tuple[str, int]]]:
    """The model knows only that an assignment exists. This finds one, cycle by cycle."""
    holders: dict[int, dict[str, tuple[int, tuple[str, ...]]]] = defaultdict(dict)

    def place(cycle: int, operation: tuple[int, tuple[str, ...]], tried: set[str]) -> bool:
        taken = holders[cycle]
        for port in sorted(operation[1], key=taken.__contains__):
            if port not in tried:
                tried.add(port)
                if port not in taken or place(cycle, taken[port], tried):
                    taken[port] = operation
                    return True
        return False

    for number, (step, passage, cycle) in enumerate(zip(steps, passed, cycles, strict=True)):
        loaded = cycle if passage.loaded is None else passage.loaded
        parts = (step.load, loaded), (step.cost, cycle), (step.store, cycle + step.cost.latency)
        for cost, start in parts:
            for choices in cost.ports if cost else ():
                for held in range(start, start + (cost.busy if cost else 0)):
                    while not place(held, (number, choices), set()):
                        held += 1
    found: list[list[tuple[str, int]]] = [[] for _ in steps]
    for cycle, taken in sorted(holders.items()):
        for port, (number, _) in taken.items():
            found[number].append((port, cycle))
    return found


def _live(problem: Problem, steps: Sequence[_Step]) -> list[dict[str, int]]:
    live, counts = {register for _, register in problem.live_out}, []
    for step in reversed(steps):
        held = live.union(step.writes)
        counts.append({file.name: len(held.intersection(file.registers)) for file in problem.files})
        live = live.difference(step.writes).union(step.reads)
    return counts[::-1]


def _stalls(issues: Sequence[Issue], loads: Sequence[int]) -> Iterator[Stall]:
    """Each is put down to what held up the first instruction after it."""
    causes = dict.fromkeys(loads, "a load needs its address")
    causes |= {issue.cycle: issue.cause for issue in reversed(issues)}
    for before, after in pairwise([-1, *sorted(causes)]):
        if after - before > 1:
            yield Stall(before + 1, after - before - 1, causes[after] or "the window is full")
