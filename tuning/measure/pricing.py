"""Prices a trace by a core's model: each block, given the block that ran before it."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import chain, pairwise, repeat
from typing import Any

from ...generator.describe.machine import Machine, Stalls
from ...generator.schedule.problem import Edge, Node, Problem, Step, Use
from ...generator.schedule.split import cost_of, rules_of, stalls_of
from ...generator.schedule.timing.cost import issue_cycles
from ...generator.schedule.timing.stalls import Issue, stall
from .trace import Block, Program, Trace

CONTEXT = 48  # instructions of the block before, which may still be in the pipeline
_FLAGS = frozenset({"nzcv"})
_TRANSFERS = ("load", "store", "indexed-store")


@dataclass(frozen=True)
class Executed:
    address: int
    size: int
    timing: str
    kind: str | None
    reads: frozenset[str]
    writes: frozenset[str]
    addresses: frozenset[str]
    words: int  # that a multiple transfer moves
    writeback: bool
    last_operand: str

    @property
    def is_branch(self) -> bool:
        return "branch" in (self.kind, self.timing)


class Pricer:
    def __init__(self, program: Program, machine: Machine) -> None:
        self._program, self._machine = program, machine
        isa = machine.isa
        self._registers = {
            isa.spell(name, register): register
            for name, view in isa.views.items()
            for register in isa.files[view.file].registers
        }
        self._decoded, self._edge = cache(self._decode), cache(self._price_edge)

    def by_function(self, trace: Trace) -> Counter[str]:
        cycles: Counter[str] = Counter()
        for (before, block), count in self._joined(trace).items():
            cycles[self._program.function_at(block.address)] += count * self._edge(before, block)
        if stalls := self._machine.core.stalls:
            for block, runs in trace.runs().items():
                added = round(stalls.unaligned_transfer * self._program.unaligned(block) * runs)
                cycles[self._program.function_at(block.address)] += added
        return cycles

    def _joined(self, trace: Trace) -> Counter[tuple[Block | None, Block]]:
        """The emulator also ends a block with its page. A price must not depend on the layout."""
        jumping = {one for one, block in trace.edges if one and sum(one) != block.address}
        rests = {
            one: block
            for one, block in trace.edges
            if one and one not in jumping and not self._decoded(one)[-1].is_branch
        }

        def whole(block: Block) -> Block:
            rest = whole(rests[block]).size if block in rests else 0
            return Block(block.address, block.size + rest)

        entered = {edge: count for edge, count in trace.edges.items() if edge[0] not in rests}
        # Of the blocks that end alike, the shortest holds only what ran in each of them.
        by_end = {sum(whole(b)): whole(b) for b in sorted(block for _, block in entered)}
        joined: Counter[tuple[Block | None, Block]] = Counter()
        for (before, block), count in entered.items():
            joined[before and by_end[sum(before)], whole(block)] += count
        return joined

    def _decode(self, block: Block) -> list[Executed]:
        return [self._classify(found) for found in self._program.instructions(block)]

    def _classify(self, found: Any) -> Executed:
        text = f"{found.mnemonic} {found.op_str}"
        entry = next(e for e in self._machine.isa.disassembly if re.match(e.pattern, text))
        reads, writes = (frozenset(map(found.reg_name, some)) for some in found.regs_access())
        if entry.roles is not None:
            names = re.findall(r"\b[a-z]\d+\b", found.op_str)
            whole = [self._registers.get(name, name) for name in names]
            roles = list(zip(whole, chain(entry.roles, repeat("read")), strict=False))
            reads = reads & _FLAGS | {name for name, role in roles if role != "write"}
            writes = writes & _FLAGS | {name for name, role in roles if role != "read"}
        data, _, place = found.op_str.partition("[")
        listed = re.findall(r"\b[a-z]\w+", data.rpartition("{")[2])
        if entry.kind == "multiple" and not place:
            place = data.partition("{")[0] or "sp"
        return Executed(
            address=found.address,
            size=found.size,
            timing=entry.timing,
            kind=entry.kind,
            reads=reads,
            writes=frozenset(listed[:1]) if entry.kind == "load" else writes,
            addresses=frozenset(re.findall(r"\b[a-z]\w+", place)),
            words=sum(2 if name[0] == "d" else 1 for name in listed) * (entry.kind == "multiple"),
            writeback="!" in place or "]," in place,
            last_operand=next((w for w in re.findall(r"\w+", text)[::-1] if w in reads), ""),
        )

    def _price_edge(self, before: Block | None, block: Block) -> int:
        earlier, code = self._decoded(before)[-CONTEXT:] if before else [], self._decoded(block)
        jumped = not before or sum(before) != block.address
        if stalls := self._machine.core.stalls:
            return self._in_sequence(stalls, earlier[-1] if earlier else None, code, jumped)
        return self._last_issue([*earlier, *code]) - self._last_issue(earlier) + self._jump(jumped)

    def _jump(self, jumped: bool) -> int:
        """What a taken branch costs beyond its own slot."""
        return (self._machine.core.timings["branch"].slots - 1) * jumped

    def _in_sequence(
        self, stalls: Stalls, last: Executed | None, code: list[Executed], jumped: bool
    ) -> int:
        timings = self._machine.core.timings
        cycles = sum(timings[one.timing].slots + one.words for one in code) + self._jump(jumped)
        if jumped:
            cycles += stalls.indirect_branch * (last is None or last.kind != "branch")
            cycles += stalls.misaligned_target * (code[0].size == 4 and code[0].address % 4 == 2)
        for first, second in pairwise([None if jumped else last, *code]):
            assert second
            cycles += self._between(stalls, first, second)
        return cycles

    def _between(self, stalls: Stalls, first: Executed | None, second: Executed) -> int:
        before, after = _issue(first), _issue(second)
        paired = before.loads and before.writes.isdisjoint(after.addresses)
        cycles = stall(stalls_of(stalls), before, after)
        if second.kind in _TRANSFERS and paired:
            cycles += stalls.writeback_after_load * second.writeback
        elif second.kind == "indexed-store":
            cycles += stalls.indexed_store
        elif second.kind == "predicate" and first and first.size == 2:
            cycles += stalls.folded_predicate
        return cycles

    def _last_issue(self, code: list[Executed]) -> int:
        """In the scheduler's own model of the pipeline. A multiple transfer goes word by word."""
        machine, nodes, steps = self._machine, list[Node](), list[Step]()
        writers: dict[str, int] = {}
        for one in code:
            after = []
            if machine.core.timings[one.timing].early and one.last_operand in writers:
                source = writers[one.last_operand]
                after.append(Edge(source, nodes[source].cost.latency + 1))
            uses = [Use("", 0, "read")] * len(one.reads) + [Use("", 0, "write")] * len(one.writes)
            for _ in range(-(-one.words // machine.core.width) or 1):
                steps.append(Step("run", len(nodes), (*one.reads, *one.writes)))
                nodes.append(Node("", tuple(uses), cost_of(machine, one.timing), after=(*after,)))
            writers |= dict.fromkeys(one.writes, len(nodes) - 1)
        problem = Problem(nodes=tuple(nodes), core=rules_of(machine.core))
        return max(issue_cycles(problem, steps), default=0)


def _issue(one: Executed | None) -> Issue:
    if one is None:
        return Issue()
    quiet = one.kind not in (None, "load")  # what it writes is ready for the next address
    writes = frozenset() if quiet else one.writes
    return Issue(one.kind == "load", one.kind == "store", writes, one.addresses)
