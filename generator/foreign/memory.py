"""What is known of addresses: which argument each comes from, and its distance from others."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from ..program.instruction import Instruction
from ..program.operands import Address, Modifier
from .flow import Flow
from .listing import Piece, labels_by_section
from .statements import SYMBOL, read_sum

# A register's origins are the arguments that it was computed from, and these.
STACK, TABLE, UNKNOWN = "the stack", "a read-only table", "anywhere"
Origins = Mapping[str, frozenset[str]]  # by register; one that is absent may point anywhere
_ANYWHERE = frozenset({UNKNOWN})
_NOT_SYMBOLS = {"ptr", "rip", "lsl", "lsr", "asr", "ror", "uxtw", "sxtw", "xzr", "wzr"}


class Amount(NamedTuple):
    """An unknown, or zero, plus a constant."""

    unknown: str | int | None
    constant: int


class Amounts:
    """Follows registers through straight-line code. Each starts as an unknown of its own."""

    def __init__(self) -> None:
        self._known: dict[str, Amount] = {}
        self._fresh = count()

    def __getitem__(self, register: str) -> Amount:
        return self._known.get(register, Amount(register, 0))

    def forget(self, registers: Iterable[str]) -> None:
        self._known |= {register: Amount(next(self._fresh), 0) for register in registers}

    def run(self, instruction: Instruction) -> None:
        if (access := instruction.access) and access.writeback:
            base = access.registers[0].name
            if access.advance is None:
                self.forget([base])
            else:
                self._known[base] = Amount(self[base].unknown, self[base].constant + access.advance)
        step = read_sum(str(instruction))
        start = self[step.source] if step and step.source else Amount(None, 0)
        self.forget(instruction.outputs)
        if step and (step.is_whole or start.unknown is None):
            self._known[step.target] = Amount(start.unknown, start.constant + step.constant)


@dataclass(frozen=True, kw_only=True)
class Touch:
    position: int
    access: Address
    origins: frozenset[str]
    start: Amount | None

    def distance_to(self, other: "Touch") -> int | None:
        if self.start and other.start and self.start.unknown == other.start.unknown:
            return other.start.constant - self.start.constant
        return None

    def may_overlap(self, other: "Touch", no_overlap: bool) -> bool:
        if (distance := self.distance_to(other)) is not None:
            return -other.access.size < distance < self.access.size
        if {TABLE} in (self.origins, other.origins):
            return False
        both = self.origins | other.origins
        if UNKNOWN in both or len(both) != 2 or self.origins & other.origins:
            return True
        return not no_overlap and {STACK} not in (self.origins, other.origins)


class Pointers:
    """The origins of every register, at the start of every piece."""

    def __init__(self, flow: Flow) -> None:
        sections = labels_by_section(flow.pieces)
        self._tables = {name for name, s in sections if s.startswith(("text", "rodata"))}
        self._flow, dialect = flow, flow.dialect
        self._stack = {dialect.table.stack_pointer: frozenset({STACK})}
        at_entry = {name: frozenset({name}) for name in dialect.machine.isa.arguments} | self._stack
        self.on_entry: dict[int, Origins] = dict.fromkeys(flow.functions.values(), at_entry)
        waiting = set(self.on_entry)
        while waiting:
            waiting.remove(number := min(waiting))
            leaving = self._through(flow.pieces[number], self.on_entry[number])
            for later in flow.successors[number]:
                known = self.on_entry.get(later, leaving)
                joined = {name: known[name] | leaving[name] for name in known if name in leaving}
                if joined != self.on_entry.get(later):
                    self.on_entry[later] = joined
                    waiting.add(later)

    def touches(self, instructions: Sequence[Instruction], on_entry: Origins) -> list[Touch]:
        origins, amounts, touches = dict(on_entry), Amounts(), []
        for position, instruction in enumerate(instructions):
            if access := instruction.access:
                start = None
                if access.offset is not None:
                    unknown, constant = amounts[access.registers[0].name]
                    start = Amount(unknown, constant + access.offset)
                names = [register.name for register in access.registers]
                sources = self._of(names, access.brackets, origins) or _ANYWHERE
                touches.append(
                    Touch(position=position, access=access, origins=sources, start=start)
                )
            self._run(instruction, origins)
            amounts.run(instruction)
        return touches

    def after(self, instructions: Iterable[Instruction], on_entry: Origins) -> Origins:
        origins = dict(on_entry)
        for instruction in instructions:
            self._run(instruction, origins)
        return origins

    def _through(self, piece: Piece, on_entry: Origins) -> Origins:
        origins, fence = self.after(piece.instructions, on_entry), piece.fence
        if fence and (fence.rule.opaque or self._flow.leaves_file(fence)):
            return self._stack
        if fence and fence.rule.flow == "next" and not fence.text.startswith("push"):
            return {n: o for n, o in origins.items() if n not in fence.named} | self._stack
        return origins

    def _run(self, instruction: Instruction, origins: dict[str, frozenset[str]]) -> None:
        if instruction.access or instruction.mnemonic.startswith("ld"):
            made = _ANYWHERE
        else:
            texts = (o.spelling for o in instruction.operands if isinstance(o, Modifier | Address))
            made = self._of(instruction.inputs, " ".join(texts), origins)
        origins |= dict.fromkeys(instruction.outputs, made)

    def _of(self, registers: Iterable[str], text: str, origins: Origins) -> frozenset[str]:
        symbols = set(SYMBOL.findall(text.replace(":lo12:", ""))) - _NOT_SYMBOLS
        named = frozenset(TABLE if symbol in self._tables else UNKNOWN for symbol in symbols)
        return named.union(*(origins.get(register, _ANYWHERE) for register in registers))
