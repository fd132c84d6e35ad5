"""What every scheduler is given for one block, and what it gives back."""

import hashlib
from collections import defaultdict
from dataclasses import astuple, dataclass, fields
from functools import cached_property
from typing import Literal, NamedTuple

from ..describe.machine import HasRole, Role

MEASURED = ", measured"  # ends the label of a schedule that was chosen by timing


class Cost(NamedTuple):
    latency: int
    ports: tuple[tuple[str, ...], ...]  # the choices of each micro-operation
    busy: int
    slots: int


class _Use(NamedTuple):
    view: str
    value: int  # a modified value keeps its number, and so its register
    role: Role


class Use(_Use, HasRole):
    __slots__ = ()


class Edge(NamedTuple):
    source: int
    latency: int  # 0 when only the order matters


class Node(NamedTuple):
    text: str
    uses: tuple[Use, ...]
    cost: Cost
    load: Cost | None  # of a memory operand, before `cost`
    store: Cost | None  # and after it
    after: tuple[Edge, ...]  # every dependency: registers, flags and memory

    @property
    def costs(self) -> tuple[Cost, ...]:
        return tuple(cost for cost in (self.load, self.cost, self.store) if cost)


class Stalls(NamedTuple):
    """Cycles that an instruction gains or loses by the one before it."""

    first_load: int
    load_after_store: int
    store_after_load: int
    fresh_address: int


class Overlap(NamedTuple):
    """Asks which of a loop's nodes should run an iteration early."""

    movable: tuple[int, ...]
    closing: int  # the last nodes, which only advance pointers and count


class File(NamedTuple):
    name: str
    registers: tuple[str, ...]
    spill: Cost
    reload: Cost
    move: Cost


@dataclass(frozen=True)
class Problem:
    """Nodes are in source order, which is always valid. Values are numbered from 0."""

    nodes: tuple[Node, ...]
    files: tuple[File, ...]
    file_of: tuple[int, ...]  # for each value
    live_in: tuple[tuple[int, str], ...]  # (value, register)
    live_out: tuple[tuple[int, str], ...]
    branch: Cost | None
    is_loop: bool
    width: int
    window: int
    first_slot: tuple[str, ...] = ()  # what takes all these ports must lead its cycle
    stalls: Stalls | None = None
    last_slot: str | None = None  # what takes this port ends its cycle
    overlap: Overlap | None = None
    suggested: tuple[int, ...] = ()  # the order that SLOTHY had in mind when it pipelined the loop

    @cached_property
    def key(self) -> str:
        """Changes whenever the block, its constraints or its part of the model do."""
        pairs = zip(fields(self), astuple(self), strict=True)
        parts = tuple(value for field, value in pairs if value != field.default)
        return hashlib.sha256(repr(_plain(parts)).encode()).hexdigest()[:16]

    @cached_property
    def followers(self) -> list[list[tuple[int, int]]]:
        """For each node, those that depend on it, with the latency."""
        followers: list[list[tuple[int, int]]] = [[] for _ in self.nodes]
        for number, node in enumerate(self.nodes):
            for source, latency in node.after:
                followers[source].append((number, latency))
        return followers

    @cached_property
    def replaces(self) -> dict[int, int]:
        """For each value that leaves in a register where one entered, the one that entered."""
        entering = {register: value for value, register in self.live_in}
        return {value: entering[r] for value, r in self.live_out if r in entering}

    @cached_property
    def predecessors(self) -> list[set[int]]:
        """For each node, those before it in any order that moves no value round the loop."""
        before = [{edge.source for edge in node.after} for node in self.nodes]
        readers: dict[int | None, set[int]] = defaultdict(set)
        for number, node in enumerate(self.nodes):
            for use in node.uses:
                if use.reads:
                    readers[use.value].add(number)
                else:
                    before[number] |= readers[self.replaces.get(use.value)] - {number}
        return before

    def leads(self, cost: Cost) -> bool:
        return bool(self.first_slot) and all((port,) in cost.ports for port in self.first_slot)

    def trails(self, cost: Cost) -> bool:
        return (self.last_slot,) in cost.ports

    def file(self, value: int) -> File:
        return self.files[self.file_of[value]]

    def file_with(self, register: str) -> File:
        return next(file for file in self.files if register in file.registers)


def _plain(value: object) -> object:
    """Without the names of classes and fields, so that renaming one keeps stored schedules."""
    return [_plain(part) for part in value] if isinstance(value, tuple) else value


class Slot(NamedTuple):
    """One emitted instruction.

    run: node `number`, with a register for each use. spill, reload: stack slot `number` and one
    register. move: to the first register from the second.
    """

    action: Literal["run", "spill", "reload", "move"]
    number: int
    registers: tuple[str, ...]


@dataclass(frozen=True)
class Schedule:
    slots: tuple[Slot, ...]
    scheduler: str
    cycles: float  # modelled, for one run of the block
    # The answer to a problem's `overlap`: an order in which the nodes of the next iteration are
    # numbered on from those of this one.
    pipelined: tuple[int, ...] = ()

    @property
    def order(self) -> tuple[int, ...]:
        return tuple(slot.number for slot in self.slots if slot.action == "run")

    @property
    def measured(self) -> bool:
        """Whether it was chosen by timing it, which no model may overrule."""
        return self.scheduler.endswith(MEASURED)

    @property
    def spills(self) -> int:
        return sum(slot.action == "spill" for slot in self.slots)
