"""One run of a block from an empty pipeline: who issues when, on which port, and why not sooner."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from ...generator.schedule.problem import Cost, Problem, Schedule, Step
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
class _Work:
    cost: Cost
    load: Cost | None = None
    store: Cost | None = None
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()


def timeline(problem: Problem, schedule: Schedule, texts: Sequence[str]) -> Timeline:
    """`texts` has a line for each step, and then the branch."""
    works = [_work(problem, step) for step in schedule.steps]
    works += [_Work(problem.branch)] if problem.branch else []
    passed, sources = passages(problem, schedule.steps), _sources(problem, schedule.steps, works)
    extra = [*_neighbour_cycles(problem, schedule.steps), 0][: len(works)]
    waits = _Waits(problem, works, passed, texts)
    causes = [BUS if extra[n] > 0 else waits.cause(n, sources[n]) for n in range(len(works))]
    cycles = [max(0, p.issued + shift) for p, shift in zip(passed, accumulate(extra), strict=True)]
    length, path = _critical_path(works, sources)
    ports, live = _ports(works, passed, cycles), _live(problem, works)
    issues = tuple(
        Issue(texts[n], cycles[n], tuple(ports[n]), live[n], n in path, causes[n])
        for n in range(len(works))
    )
    loads = [p.loaded for p in passed if p.loaded is not None]
    stalls = tuple(_stalls(issues, loads))
    return Timeline(schedule.scheduler, schedule.cycles, schedule.spills, length, issues, stalls)


def _work(problem: Problem, step: Step) -> _Work:
    if step.action == "run":
        node = problem.nodes[step.number]
        operands = list(zip(node.uses, step.registers, strict=True))
        reads = tuple(register for use, register in operands if use.reads)
        writes = tuple(register for use, register in operands if use.writes)
        return _Work(node.cost, node.load, node.store, reads, writes)
    file = problem.file_with(step.registers[0])
    place = (f"stack cell {step.number}",)
    return {
        "spill": _Work(file.spill, reads=step.registers, writes=place),
        "reload": _Work(file.reload, reads=place, writes=step.registers),
        "move": _Work(file.move, reads=step.registers[1:], writes=step.registers[:1]),
    }[step.action]


Sources = dict[int, tuple[int, str]]  # by position: its latency, and what it hands over


def _sources(problem: Problem, steps: Sequence[Step], works: Sequence[_Work]) -> list[Sources]:
    positions = {step.number: n for n, step in enumerate(steps) if step.action == "run"}
    writers: dict[str, int] = {}
    found: list[Sources] = []
    for position, work in enumerate(works):
        runs = position < len(steps) and steps[position].action == "run"
        edges = problem.nodes[steps[position].number].after if runs else ()
        sources = {positions[e.source]: (e.latency, "the result") for e in edges if e.latency}
        for place in work.reads:
            if (writer := writers.get(place)) is not None:
                sources[writer] = works[writer].cost.latency, place
        writers |= dict.fromkeys(work.writes, position)
        found.append(sources)
    return found


def _neighbour_cycles(problem: Problem, steps: Sequence[Step]) -> Iterator[int]:
    for position in range(len(steps)):
        pair = steps[max(0, position - 1) : position + 1]
        yield total_stalls(problem, pair) - total_stalls(problem, pair[:-1])


@dataclass(frozen=True)
class _Waits:
    problem: Problem
    works: Sequence[_Work]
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
        width, own = self.problem.core.width, self.passed[number]
        if self.problem.core.in_order:
            recent = range(max(0, number - width), number)
            slots = sum(
                self.works[n].cost.slots for n in recent if self.passed[n].issued == own.ready
            )
            if slots >= width * (own.issued - own.ready):
                return "no issue slot left"
        ports = (port for choices in self.works[number].cost.ports for port in choices)
        return f"busy ports: {' '.join(dict.fromkeys(ports))}"


def _critical_path(works: Sequence[_Work], sources: Sequence[Sources]) -> tuple[int, set[int]]:
    chains: list[tuple[int, int]] = []  # when each can start, and after which other
    for work, mine in zip(works, sources, strict=True):
        waits = [(chains[source][0] + latency, source) for source, (latency, _) in mine.items()]
        chains.append(max([(work.load.latency if work.load else 0, -1), *waits]))
    length, last = max((chains[n][0] + work.cost.latency, n) for n, work in enumerate(works))
    path = set()
    while last >= 0:
        path.add(last)
        last = chains[last][1]
    return length, path


def _ports(
    works: Sequence[_Work], passed: Sequence[Passage], cycles: Sequence[int]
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

    for number, (work, passage, cycle) in enumerate(zip(works, passed, cycles, strict=True)):
        loaded = cycle if passage.loaded is None else passage.loaded
        parts = (work.load, loaded), (work.cost, cycle), (work.store, cycle + work.cost.latency)
        for cost, start in parts:
            for choices in cost.ports if cost else ():
                for held in range(start, start + (cost.busy if cost else 0)):
                    while not place(held, (number, choices), set()):
                        held += 1
    found: list[list[tuple[str, int]]] = [[] for _ in works]
    for cycle, taken in sorted(holders.items()):
        for port, (number, _) in taken.items():
            found[number].append((port, cycle))
    return found


def _live(problem: Problem, works: Sequence[_Work]) -> list[dict[str, int]]:
    live, counts = {register for _, register in problem.live_out}, []
    for work in reversed(works):
        held = live.union(work.writes)
        counts.append({file.name: len(held.intersection(file.registers)) for file in problem.files})
        live = live.difference(work.writes).union(work.reads)
    return counts[::-1]


def _stalls(issues: Sequence[Issue], loads: Sequence[int]) -> Iterator[Stall]:
    """Each is put down to what held up the first instruction after it."""
    causes = dict.fromkeys(loads, "a load needs its address")
    causes |= {issue.cycle: issue.cause for issue in reversed(issues)}
    for before, after in pairwise([-1, *sorted(causes)]):
        if after - before > 1:
            yield Stall(before + 1, after - before - 1, causes[after] or "the window is full")
