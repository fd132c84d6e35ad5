"""A schedule without its registers: what runs, and which values go to the stack and come back."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from ..problem import Problem, Step
from ..timing.stalls import Issue, issue_of, stall

Value = tuple[int, int]  # its number, and how often it has been written


class Event(NamedTuple):
    action: Literal["run", "spill", "reload", "end"]
    number: int  # of the node, or else of the value
    reads: tuple[Value, ...] = ()
    writes: tuple[Value, ...] = ()
    addresses: tuple[Value, ...] = ()
    loads: bool = False
    stores: bool = False


def spill(value: Value) -> Event:
    return Event("spill", value[0], reads=(value,), stores=True)


def reload(value: Value) -> Event:
    return Event("reload", value[0], writes=(value,), loads=True)


def events_of(problem: Problem, steps: Sequence[Step]) -> Iterator[Event]:
    """The last reads what is live out."""
    holds: dict[str | int, int] = {register: value for value, register in problem.live_in}
    written: Counter[int] = Counter()
    for action, number, registers in steps:
        if action == "move":
            holds[registers[0]] = holds[registers[1]]
        elif action == "spill":
            value = holds[number] = holds[registers[0]]
            yield spill((value, written[value]))
        elif action == "reload":
            value = holds[registers[0]] = holds[number]
            yield reload((value, written[value]))
        else:
            uses, issue = problem.nodes[number].uses, issue_of(problem, number, registers)
            reads = tuple((use.value, written[use.value]) for use in uses if use.reads)
            addresses = tuple((u.value, written[u.value]) for u in uses if u.role == "address")
            written.update(use.value for use in uses if use.writes)
            writes = tuple((use.value, written[use.value]) for use in uses if use.writes)
            holds |= {r: use.value for use, r in zip(uses, registers, strict=True) if use.writes}
            yield Event("run", number, reads, writes, addresses, issue.loads, issue.stores)
    yield Event("end", -1, tuple((value, written[value]) for value, _ in problem.live_out))


def steps_of(problem: Problem, events: Sequence[Event]) -> Iterator[Step]:
    """With a register and a stack cell for every value, named after it."""
    yield from (Step("move", 0, (str(value), register)) for value, register in problem.live_in)
    for event in events:
        if event.action == "run":
            uses = problem.nodes[event.number].uses
            yield Step("run", event.number, tuple(str(use.value) for use in uses))
        elif event.action != "end":
            yield Step(event.action, event.number, (str(event.number),))
    yield from (Step("move", 0, (register, str(value))) for value, register in problem.live_out)


def wanted(events: Sequence[Event]) -> tuple[set[Value], set[Value]]:
    """What the events expect to find in registers, and on the stack."""
    in_registers, on_stack = set[Value](), set[Value]()
    for event in reversed(events):
        in_registers = in_registers.difference(event.writes).union(event.reads)
        if event.action == "reload":
            on_stack.update(event.writes)
        elif event.action == "spill":
            on_stack.difference_update(event.reads)
    return in_registers, on_stack


def pruned(events: Sequence[Event]) -> list[Event]:
    """Without the spills that nothing reloads, or that repeat an earlier one."""
    awaited = {event.writes for event in events if event.action == "reload"}
    kept = []
    for event in events:
        if event.action != "spill" or event.reads in awaited:
            kept.append(event)
        if event.action == "spill":
            awaited.discard(event.reads)
    return kept


def price(problem: Problem, events: Sequence[Event]) -> int:
    """Cycles, less a number that is the same for every schedule of the block."""
    assert problem.core.stalls
    issues = [Issue(e.loads, e.stores, frozenset(e.writes), frozenset(e.addresses)) for e in events]
    return len(events) + sum(
        stall(problem.core.stalls, *pair) for pair in pairwise([Issue(), *issues])
    )
