"""Schedules spills along with everything else, for cores with few registers.

The allocator decides what is spilled. Spills and reloads then become nodes like any other, and
annealing slides nodes about, never needing more registers than there are.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from ..allocation.allocate import allocate
from ..problem import Edge, Node, Problem, Step, Use
from .annealing import DualIssue, Neighbours


def annealed(
    problem: Problem, steps: Sequence[Step], seed: int = 0, heat: float = 1
) -> tuple[Step, ...]:
    """With less `heat`, the annealing stays nearer to the given order."""
    explicit = in_place(with_spills(problem, steps))
    order = (Neighbours if problem.core.stalls else DualIssue)(explicit).run(seed, heat)
    return tuple(restored(explicit, steps, allocate(explicit, order)))


def in_place(problem: Problem) -> Problem:
    """A register's next value waits for the readers of its present one, which saves a move."""
    nodes = list(problem.nodes)
    uses = [(number, use) for number, node in enumerate(nodes) for use in node.uses]
    for value, old in problem.replaces.items():
        writer = next((number for number, use in uses if use.value == value and use.writes), -1)
        readers = {number for number, use in uses if use.value == old}
        if readers and max(readers) <= writer:
            after = dict(nodes[writer].after)
            after |= dict.fromkeys(sorted(readers - {writer} - after.keys()), 0)
            nodes[writer] = nodes[writer]._replace(after=tuple(map(Edge._make, after.items())))
    return replace(problem, nodes=tuple(nodes))


def with_spills(problem: Problem, steps: Sequence[Step]) -> Problem:
    """The same block with a node for each step but the moves, and a new value for each reload."""
    holds: dict[str | int, int] = {register: value for value, register in problem.live_in}
    file_of, nodes = list(problem.file_of), list[Node]()
    numbers: dict[int, int] = {}
    makers: dict[int, int] = {}  # of each value that is reloaded, or on the stack
    for step in steps:
        if step.action == "move":
            holds[step.registers[0]] = holds[step.registers[1]]
            continue
        if step.action == "run":
            node, numbers[step.number] = problem.nodes[step.number], len(nodes)
            operands = zip(node.uses, step.registers, strict=True)
            uses = tuple(u._replace(value=holds[r]) if u.reads else u for u, r in operands)
            after = {numbers[source]: latency for source, latency in node.after}
            node = node._replace(uses=uses)
        elif step.action == "spill":
            use, after = Use("", holds[step.registers[0]], "read"), {}
            node = Node("", (use,), problem.file(use.value).spill)
            holds[step.number] = len(nodes)
        else:
            spilled = nodes[holds[step.number]].uses[0].value
            use, after = Use("", len(file_of), "write"), {holds[step.number]: 1}
            file_of.append(file_of[spilled])
            node = Node("", (use,), problem.files[file_of[-1]].reload)
        for use in node.uses:
            if use.reads and (maker := makers.get(use.value)) is not None:
                after.setdefault(maker, nodes[maker].cost.latency)
        for use, register in zip(node.uses, step.registers, strict=True):
            if use.writes:
                holds[register], makers[use.value] = use.value, len(nodes)
        nodes.append(node._replace(after=tuple(Edge(*edge) for edge in sorted(after.items()))))
    live_out = tuple((holds[register], register) for _, register in problem.live_out)
    return replace(problem, nodes=tuple(nodes), file_of=tuple(file_of), live_out=live_out)


def restored(explicit: Problem, steps: Sequence[Step], placed: Sequence[Step]) -> Iterator[Step]:
    """Spills again, in stack cells that are free for as long as their new order needs them."""
    originals = [step for step in steps if step.action != "move"]
    first_free = max((step.number + 1 for step in placed if step.action == "spill"), default=0)
    reloads = [n for n, step in enumerate(originals) if step.action == "reload"]
    waiting = defaultdict(set)
    for number in reloads:
        waiting[explicit.nodes[number].after[0].source].add(number)
    places: dict[int, int] = {}
    for step in placed:
        if step.action != "run":
            yield step
            continue
        action, number, _ = originals[step.number]
        if action == "spill":
            busy = {place for spill, place in places.items() if waiting[spill]}
            number = places[step.number] = next(p for p in count(first_free) if p not in busy)
        elif action == "reload":
            spill = explicit.nodes[step.number].after[0].source
            waiting[spill].remove(step.number)
            number = places[spill]
        yield Step(action, number, step.registers)
