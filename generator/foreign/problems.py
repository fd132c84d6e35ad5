"""Turns a piece into a scheduling problem, and a schedule of that back into instructions."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from ..program.blocks import Aliasing
from ..program.instruction import Instruction
from ..program.read import REGISTER
from ..schedule.dependencies import Dependencies
from ..schedule.problem import Edge, Node, Problem, Schedule, Step, Use
from ..schedule.split import cost_of, costs_of, register_file, rules_of
from ..schedule.timing.cost import cycles
from .dialect import FIXED, Dialect, Row
from .flow import FLAGS, live_before
from .listing import Piece
from .memory import Facts, Pointers
from .statements import read_sum


@dataclass(frozen=True, kw_only=True)
class Setting:
    """What holds for the whole file."""

    dialect: Dialect
    pointers: Pointers
    reserved: frozenset[str]
    no_overlap: bool


class Task:
    """A piece in its surroundings."""

    def __init__(
        self, piece: Piece, live_out: frozenset[str], facts: Facts, setting: Setting
    ) -> None:
        self.piece, self.live_out, self.facts, self.setting = piece, live_out, facts, setting
        self._homes = sorted(live_before(piece.instructions, live_out) - {FLAGS})  # by value
        values = {name: value for value, name in enumerate(self._homes)}
        live_in = tuple(enumerate(self._homes))
        self._nodes = [self._node(instruction, values) for instruction in piece.instructions]
        self._advances = self._constant_advances()
        self._floating = self._floating_accesses()

        machine = setting.dialect.machine
        files = list(machine.isa.files)
        leaving = tuple(sorted((values[name], name) for name in live_out - {FLAGS}))
        allowed = self._allowed({value for value, _ in (*live_in, *leaving)})
        branches = piece.fence is not None and piece.fence.rule.flow == "branch"
        self.problem = Problem(
            nodes=sharing_in_order(self._ordered(), allowed),
            core=rules_of(machine.core),
            files=tuple(register_file(machine, name) for name in files),
            file_of=tuple(files.index(machine.isa.file_of(home)) for home in self._homes),
            live_in=live_in,
            live_out=leaving,
            branch=cost_of(machine, "branch") if branches else None,
            is_loop=piece.is_loop,
            allowed=allowed,
        )
        steps = tuple(
            Step("run", number, tuple(register.name for register in instruction.registers))
            for number, instruction in enumerate(piece.instructions)
        )
        self.as_written = Schedule(steps, "none", cycles(self.problem, steps))

    def rewritten(self, steps: Sequence[Step]) -> "Task":
        piece = replace(self.piece, instructions=self.instructions(steps))
        return Task(piece, self.live_out, self.facts, self.setting)

    def instructions(self, steps: Sequence[Step]) -> tuple[Instruction, ...]:
        """An access that has crossed an advance of its pointer gets the offset that undoes it."""
        advanced: dict[int, int] = defaultdict(int)
        written = []
        for step in steps:
            instruction = self.piece.instructions[step.number]
            if step.number in self._floating and (access := instruction.access):
                pointer, distance = self._floating[step.number]
                if (offset := distance - advanced[pointer]) != access.offset:
                    moved = access.at(offset, self.setting.dialect.machine.isa.address)
                    instruction = instruction.with_operand(access, moved)
            if step.number in self._advances:
                pointer, distance = self._advances[step.number]
                advanced[pointer] += distance
            written.append(instruction.renamed(step.registers))
        return tuple(written)

    def _node(self, instruction: Instruction, values: dict[str, int]) -> Node:
        before = dict(values)
        for name in dict.fromkeys(r.name for r in instruction.registers if not r.reads):
            values[name] = len(self._homes)
            self._homes.append(name)
        uses = tuple(
            Use(r.view, (before if r.reads else values)[r.name], r.role)
            for r in instruction.registers
        )
        cost, load, store = costs_of(instruction, self.setting.dialect.machine)
        if isinstance(instruction.form, Row):
            cost = cost._replace(busy=cost.busy * instruction.form.times)
        access = instruction.access
        writeback = before[access.registers[0].name] if access and access.writeback else None
        return Node(instruction.text, uses, cost, load, store, writeback=writeback)

    def _constant_advances(self) -> dict[int, tuple[int, int]]:
        """By node: the pointer, and how far it goes."""
        advances = {}
        for number, instruction in enumerate(self.piece.instructions):
            node, access = self._nodes[number], instruction.access
            step = read_sum(str(instruction))
            if node.writeback is not None and access and access.advance is not None:
                advances[number] = node.writeback, access.advance
            elif step and step.is_whole and step.source == step.target:
                advances[number] = node.uses[0].value, step.constant
        return advances

    def _floating_accesses(self) -> dict[int, tuple[int, int]]:
        """Those that can cross every advance of their pointer, each with where it lands from it."""
        irregular = {
            use.value
            for number, node in enumerate(self._nodes)
            for use in node.uses
            if use.role == "modify" or use.value == node.writeback
            if self._advances.get(number, [None])[0] != use.value
        }
        floating = {}
        for number, instruction in enumerate(self.piece.instructions):
            access, uses = instruction.access, self._nodes[number].uses
            if not access or access.offset is None or access.writeback:
                continue
            pointer = next(use.value for use in uses if use.role == "address")
            own = {n: by for n, (value, by) in self._advances.items() if value == pointer}
            if not own or pointer in irregular or sum(use.value == pointer for use in uses) > 1:
                continue
            distance = access.offset + sum(by for n, by in own.items() if n < number)
            offsets = (distance - by for by in accumulate(own.values(), initial=0))
            line = str(instruction)
            if all(self.setting.dialect.can_address(line, offset) for offset in offsets):
                floating[number] = pointer, distance
        return floating

    def _ordered(self) -> tuple[Node, ...]:
        machine = self.setting.dialect.machine
        dependencies, births = Dependencies(Aliasing()), dict[int, int]()
        instructions = _with_flags_in_use(self.piece.instructions, FLAGS in self.live_out)
        for number, (instruction, node) in enumerate(zip(instructions, self._nodes, strict=True)):
            pointer, _ = self._floating.get(number, (None, 0))
            tied = node._replace(uses=tuple(use for use in node.uses if use.value != pointer))
            early = machine.core.timings[instruction.form.timing].early
            dependencies.add(instruction, tied, early and bool(tied.uses) and pointer is None)
            if pointer in births:
                dependencies.order(
                    births[pointer], number, self._nodes[births[pointer]].cost.latency
                )
            births |= {use.value: number for use in node.uses if not use.reads}
        self._order_accesses(dependencies)
        fused = machine.isa.fuses_branches and self.piece.is_loop
        nodes = dependencies.finish(flags_live=FLAGS in self.live_out, fused=fused)
        return tuple(n._replace(uses=own.uses) for n, own in zip(nodes, self._nodes, strict=True))

    def _order_accesses(self, dependencies: Dependencies) -> None:
        touches = self.setting.pointers.touches(self.piece.instructions, self.facts)
        for index, later in enumerate(touches):
            for earlier in touches[:index]:
                stores = earlier.access.stores or later.access.stores
                if stores and earlier.may_overlap(later, self.setting.no_overlap):
                    forwarded = earlier.access.stores and later.access.loads
                    certain = earlier.distance_to(later) is not None
                    latency = self._nodes[earlier.position].costs[-1].latency
                    dependencies.order(
                        earlier.position, later.position, latency if forwarded and certain else 0
                    )

    def _allowed(self, at_boundary: set[int]) -> tuple[tuple[str, ...], ...]:
        dialect, reserved = self.setting.dialect, self.setting.reserved
        machine, below = dialect.machine, dict.fromkeys(at_boundary, 0)
        for instruction, node in zip(self.piece.instructions, self._nodes, strict=True):
            limits = [(register.name, 0) for register in instruction.implicit]
            for rule in dialect.table.confined:
                spans = " ".join(m[0] for m in re.finditer(rule.pattern, str(instruction)))
                limits += [(name, rule.below or 0) for _, name in REGISTER.findall(spans)]
            for name, limit in limits:
                for value in (use.value for use in node.uses if self._homes[use.value] == name):
                    below[value] = min(limit, below.get(value, limit))

        def choices(value: int, home: str) -> tuple[str, ...]:
            file = machine.isa.file_of(home)
            if file == FIXED or home in reserved or below.get(value) == 0:
                return (home,)
            others = [r for r in machine.registers[file] if r != home and r not in reserved]
            if value in below:
                others = [r for r in others if int(re.sub(r"\D", "", r) or 0) < below[value]]
            return home, *others

        return tuple(choices(value, home) for value, home in enumerate(self._homes))


def sharing_in_order(nodes: Sequence[Node], allowed: Sequence[Sequence[str]]) -> tuple[Node, ...]:
    """Values that must have the same register have it one after another."""
    users: dict[int, list[int]] = defaultdict(list)
    for number, node in enumerate(nodes):
        for use in node.uses:
            users[use.value].append(number)
    tenants = defaultdict(list)
    for value in sorted(value for value in users if len(allowed[value]) == 1):
        tenants[allowed[value][0]].append(value)
    edges = [dict(node.after) for node in nodes]
    for values in tenants.values():
        for old, new in pairwise(values):
            for user in set(users[old]) - {birth := users[new][0]}:
                edges[birth].setdefault(user, 0)
    return tuple(
        node._replace(after=tuple(Edge(*edge) for edge in sorted(after.items())))
        for node, after in zip(nodes, edges, strict=True)
    )


def _with_flags_in_use(instructions: Sequence[Instruction], live: bool) -> list[Instruction]:
    """One that sets some flags depends on the others only if something then reads them."""
    settled = []
    for instruction in reversed(instructions):
        if isinstance(form := instruction.form, Row) and form.some_flags:
            flags = "modify" if live else "write"
            instruction = replace(instruction, form=form.model_copy(update={"flags": flags}))
        live = instruction.reads_flags or (live and not instruction.writes_flags)
        settled.append(instruction)
    return settled[::-1]
