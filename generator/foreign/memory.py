"""What is known of addresses: which argument each comes from, and its distance from others."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..program.instruction import Instruction
from ..program.operands import Address, Modifier
from .amounts import Amount, Amounts, common
from .flow import Flow
from .listing import labels_by_section
from .statements import SYMBOL

# A register's origins are the arguments that it was computed from, and these.
STACK, TABLE, UNKNOWN = "the stack", "a read-only table", "anywhere"
Origins = Mapping[str, frozenset[str]]  # by register; one that is absent may point anywhere
_ANYWHERE = frozenset({UNKNOWN})
_NOT_SYMBOLS = {"ptr", "rip", "lsl", "lsr", "asr", "ror", "uxtw", "sxtw", "xzr", "wzr"}


@dataclass(frozen=True, kw_only=True)
class Facts:
    """What holds of the registers whenever control reaches a place."""

    origins: Origins
    amounts: Mapping[str, Amount]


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
    """The facts at the start of every piece that a function reaches."""

    def __init__(self, flow: Flow) -> None:
        sections = labels_by_section(flow.pieces)
        self._tables = {name for name, s in sections if s.startswith(("text", "rodata"))}
        self._flow, isa = flow, flow.dialect.machine.isa
        self._stack_pointer = flow.dialect.table.stack_pointer
        self._stack = {self._stack_pointer: frozenset({STACK})}
        self._scalars = (*isa.files["scalar"].registers, self._stack_pointer)
        arguments = {name: frozenset({name}) for name in isa.arguments}
        at_entry = Facts(origins=arguments | self._stack, amounts={})
        self.on_entry = dict.fromkeys(flow.functions.values(), at_entry)
        waiting = set(self.on_entry)
        while waiting:
            waiting.remove(number := min(waiting))
            leaving = self.on_exit(number)
            for later in flow.successors[number]:
                joined = self._joined(self.on_entry.get(later, leaving), leaving)
                if joined != self.on_entry.get(later):
                    self.on_entry[later] = joined
                    waiting.add(later)

    def touches(self, instructions: Sequence[Instruction], facts: Facts) -> list[Touch]:
        origins, amounts, touches = dict(facts.origins), Amounts(facts.amounts), []
        for position, instruction in enumerate(instructions):
            if access := instruction.access:
                names = [register.name for register in access.registers]
                start = None if access.offset is None else amounts[names[0]].plus(access.offset)
                sources = self._of(names, access.brackets, origins) or _ANYWHERE
                touches.append(
                    Touch(position=position, access=access, origins=sources, start=start)
                )
            self._run(instruction, origins)
            amounts.run(instruction)
        return touches

    def after(self, instructions: Iterable[Instruction], facts: Facts) -> Facts:
        origins, amounts = dict(facts.origins), Amounts(facts.amounts)
        for instruction in instructions:
            self._run(instruction, origins)
            amounts.run(instruction)
        return Facts(origins=origins, amounts=amounts.known)

    def on_exit(self, number: int) -> Facts:
        """After a piece's fence."""
        piece = self._flow.pieces[number]
        facts, fence = self.after(piece.instructions, self.on_entry[number]), piece.fence
        if fence and (fence.rule.opaque or self._flow.leaves_file(fence)):
            return Facts(origins=self._stack, amounts={})
        if not fence or fence.rule.flow in ("branch", "jump"):
            return facts
        changed = frozenset() if fence.rule.saves else fence.named
        amounts = Amounts(facts.amounts)
        amounts.forget([*changed, self._stack_pointer])
        origins = {name: own for name, own in facts.origins.items() if name not in changed}
        return Facts(origins=origins | self._stack, amounts=amounts.known)

    def _joined(self, one: Facts, other: Facts) -> Facts:
        shared = one.origins.keys() & other.origins.keys()
        return Facts(
            origins={name: one.origins[name] | other.origins[name] for name in shared},
            amounts=common(Amounts(one.amounts), Amounts(other.amounts), self._scalars),
        )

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
