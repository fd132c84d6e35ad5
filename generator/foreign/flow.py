"""Where control goes between the pieces of a file, and which registers are live on the way."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from ..program.instruction import Instruction
from .dialect import Dialect
from .listing import Piece, exported, labels_by_section
from .statements import Fence

FLAGS = "flags"  # is live, or not, like a register


class Flow:
    def __init__(self, pieces: Sequence[Piece], dialect: Dialect) -> None:
        self.pieces, self.dialect = pieces, dialect
        self.starts = {label: n for n, piece in enumerate(pieces) for label in piece.labels}
        self._everything = dialect.registers | {FLAGS}

    @cached_property
    def functions(self) -> dict[str, int]:
        """The first piece of each global symbol that labels code."""
        sections = dict(labels_by_section(self.pieces))
        return {
            name: self.starts[name]
            for name in exported(self.pieces)
            if sections.get(name, "").startswith("text")
            and (
                self.pieces[self.starts[name]].instructions or self.pieces[self.starts[name]].fence
            )
        }

    def reached_from(self, start: int) -> list[int]:
        """With the routines that it calls."""
        found, waiting = {start}, [start]
        while waiting:
            fresh = set(self._onward(waiting.pop())) - found
            found |= fresh
            waiting += fresh
        return sorted(found)

    def _onward(self, number: int) -> list[int]:
        fence = self.pieces[number].fence
        falls = not fence or fence.conditional or fence.rule.flow not in ("jump", "return")
        onward = [number + 1] if falls and number + 1 < len(self.pieces) else []
        return onward + (
            [self.starts[fence.target]] if fence and fence.target in self.starts else []
        )

    @cached_property
    def successors(self) -> list[list[int]]:
        """A routine of this file may pass anything in any register, so its returns are followed."""
        successors = [self._onward(number) for number in range(len(self.pieces))]
        for number, piece in enumerate(self.pieces):
            if (
                piece.fence
                and piece.fence.rule.flow == "call"
                and piece.fence.target in self.starts
            ):
                for inner in self.reached_from(self.starts[piece.fence.target]):
                    if (last := self.pieces[inner].fence) and last.rule.flow == "return":
                        successors[inner].append(number + 1)
        return successors

    def leaves_file(self, fence: Fence) -> bool:
        return fence.target is not None and fence.target not in self.starts

    @cached_property
    def _returned(self) -> frozenset[str]:
        """What a caller may rely on. It cannot rely on a result that nothing writes."""
        isa, table = self.dialect.machine.isa, self.dialect.table
        written = {name for p in self.pieces for i in p.instructions for name in i.outputs}
        saved = (name for file in isa.files.values() for name in file.callee_saved)
        return frozenset({*saved, *table.fixed, isa.result, *written.intersection(table.results)})

    @cached_property
    def live_out(self) -> list[frozenset[str]]:
        """After the instructions of each piece, and before its fence."""
        entries = [frozenset[str]() for _ in self.pieces]
        exits = list(entries)
        changed = True
        while changed:
            changed = False
            for number, piece in reversed(list(enumerate(self.pieces))):
                after = frozenset[str]().union(*(entries[n] for n in self.successors[number]))
                if not piece.fence and not self.successors[number]:
                    after = self._everything
                exits[number] = self.before_fence(piece.fence, after)
                live = live_before(piece.instructions, exits[number])
                live = self._everything if piece.has_data else live
                changed |= live != entries[number]
                entries[number] = live
        return exits

    def before_fence(self, fence: Fence | None, live: frozenset[str]) -> frozenset[str]:
        if fence is None:
            return live
        rule = fence.rule
        if rule.opaque or self.leaves_file(fence):
            return self._everything
        if rule.flow == "return":
            live |= self._returned
        live = live - fence.named if rule.restores and not fence.conditional else live | fence.named
        return live.union(rule.reads, [FLAGS] * (rule.reads_flags or fence.conditional))


def live_before(instructions: Iterable[Instruction], live_out: frozenset[str]) -> frozenset[str]:
    live = set(live_out)
    for instruction in reversed(list(instructions)):
        live -= instruction.outputs
        live |= instruction.inputs
        if instruction.form.flags == "write":
            live.discard(FLAGS)
        elif instruction.reads_flags:
            live.add(FLAGS)
    return frozenset(live)
