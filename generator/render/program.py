"""A kernel as blocks of instructions over virtual registers, parsed from a template's output."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ..describe.machine import Form, HasRole, Isa, Role
from ..errors import InputError, suggest

_REGISTER = re.compile(r"\b(\w+)<(\w+)>")
_OPERAND = re.compile(r"(?:\[[^\]]*\]|\{[^}]*\}|[^,])+")
_ADDRESS = re.compile(r"(?<![\w>.])\[([^\]]*)\]")
_DISPLACEMENT = re.compile(r"(?:([+-])|,)\s*#?(-?\d+)")


@dataclass(frozen=True)
class Operand(HasRole):
    view: str
    name: str
    role: Role


@dataclass(frozen=True)
class Access:
    """Pointers with different names never alias: contracts keep buffers apart."""

    base: str | None  # None for a table that is addressed by its label
    offset: int | None  # None when a register is part of it
    size: int  # at most
    loads: bool
    stores: bool


@dataclass(frozen=True)
class Instruction:
    text: str  # with {} for each operand
    operands: tuple[Operand, ...]
    form: Form
    access: Access | None

    @property
    def mnemonic(self) -> str:
        return self.text.partition(" ")[0]

    def __str__(self) -> str:
        return self.text.format(*(f"{o.view}<{o.name}>" for o in self.operands))


@dataclass(frozen=True)
class Pipelining:
    """What a loop says of itself so that its iterations can overlap."""

    share: float | None  # None leaves the choice to SLOTHY
    counter: str
    advances: Mapping[str, int]  # by pointer
    closing: int  # the last instructions, which only advance and count


@dataclass(frozen=True)
class Block:
    label: str | None = None
    repeats: int = 1  # how often one call runs it
    comments: tuple[str, ...] = ()
    instructions: tuple[Instruction, ...] = ()
    branch: Instruction | None = None
    pipelining: Pipelining | None = None
    suggested: tuple[int, ...] = ()  # an order of the instructions, for schedulers to start from

    @property
    def jumps_to(self) -> str | None:
        return self.branch.text.split()[-1] if self.branch else None

    @property
    def is_loop(self) -> bool:
        return self.label is not None and self.jumps_to == self.label


@dataclass(frozen=True)
class Program:
    blocks: tuple[Block, ...]
    constants: bytes = b""


def parse_instruction(line: str, isa: Isa) -> Instruction:
    mnemonic, _, rest = " ".join(line.split()).partition(" ")
    fields = [text.strip() for text in _OPERAND.findall(rest)]
    form = isa.form(mnemonic, len(fields), f"{mnemonic} {rest}")
    if form is None:
        raise InputError(
            f"a template wrote {line.strip()!r}, which fits no instruction of the model;"
            f" add it to models/isa, or {suggest(mnemonic, {m for m, _ in isa.forms})}"
        )
    operands: list[Operand] = []
    memory: tuple[str, Role] | None = None
    for text, role in zip(fields, form.operands, strict=True):
        if address := _ADDRESS.search(text):
            memory, role = memory if role == "address" else (address[1], role), "address"
        for view, name in _REGISTER.findall(text):
            if view not in isa.views:
                raise InputError(f"a template wrote {line.strip()!r}; {suggest(view, isa.views)}")
            is_predicate = text.find(f"{{{view}<{name}>}}") > 0
            operands.append(Operand(view, name, "read" if is_predicate else role))
    sizes = [isa.views[o.view].bytes for o in operands if o.role != "address"]
    access = memory and _access(*memory, size=max(sizes, default=8))
    text = f"{mnemonic} {', '.join(fields)}".strip().replace("{", "{{").replace("}", "}}")
    return Instruction(_REGISTER.sub("{}", text), tuple(operands), form, access)


def parse_instructions(text: str, isa: Isa) -> list[Instruction]:
    return [parse_instruction(line, isa) for line in text.splitlines() if line.strip()]


def readdressed(instruction: Instruction, address: str, isa: Isa) -> Instruction:
    return parse_instruction(_ADDRESS.sub(address, str(instruction)), isa)


def _access(address: str, role: Role, size: int) -> Access:
    names = [name for _, name in _REGISTER.findall(address)]
    offset = sum(int(n) * (-1 if sign == "-" else 1) for sign, n in _DISPLACEMENT.findall(address))
    base = names[0] if names else None
    return Access(base, offset if len(names) == 1 else None, size, role != "write", role != "read")


def parse_program(text: str, isa: Isa) -> Program:
    """Labels and branches end blocks. `.repeats N` says that a loop runs N times.

    `.pipeline SHARE COUNTER POINTER=DISTANCE...` stands between a loop's work and its closing.
    """
    builder = _Builder()
    for line in filter(None, map(str.strip, text.splitlines())):
        if line.startswith("//"):
            builder.comments.append(line.removeprefix("//").strip())
        elif repeats := re.fullmatch(r"\.repeats\s+([0-9]+)", line):
            builder.repeats.append(builder.repeats[-1] * int(repeats[1]))
        elif line.startswith(".pipeline"):
            builder.pipeline = len(builder.instructions), line
        elif line.endswith(":"):
            builder.finish(None)
            builder.label = line[:-1]
        elif (instruction := parse_instruction(line, isa)).form.branch:
            labels = {builder.label, *(block.label for block in builder.blocks)}
            if len(builder.repeats) == 1 or line.split()[-1] not in labels:
                raise InputError(
                    f"a template wrote {line!r}, which closes no loop;"
                    " open one with `.repeats N` and that label"
                )
            builder.finish(instruction)
            builder.repeats.pop()
        else:
            builder.instructions.append(instruction)
    builder.finish(None)
    return Program(tuple(builder.blocks))


@dataclass
class _Builder:
    blocks: list[Block] = field(default_factory=list)
    label: str | None = None
    repeats: list[int] = field(default_factory=lambda: [1])
    comments: list[str] = field(default_factory=list)
    instructions: list[Instruction] = field(default_factory=list)
    pipeline: tuple[int, str] | None = None  # the directive, and the instructions before it

    def finish(self, branch: Instruction | None) -> None:
        parts = self.repeats[-1], (*self.comments,), (*self.instructions,)
        self.blocks.append(Block(self.label, *parts, branch, self._pipelining()))
        self.label, self.comments, self.instructions, self.pipeline = None, [], [], None

    def _pipelining(self) -> Pipelining | None:
        if self.pipeline is None:
            return None
        work, directive = self.pipeline
        _, share, counter, *pointers = directive.split()
        advances = {name: int(distance) for name, distance in (p.split("=") for p in pointers)}
        closing = len(self.instructions) - work
        return Pipelining(None if share == "slothy" else float(share), counter, advances, closing)


def liveness(program: Program, results: frozenset[str]) -> list[tuple[set[str], set[str]]]:
    """For each block, the names that are live on entry and on exit."""
    blocks = program.blocks
    starts = {block.label: number for number, block in enumerate(blocks)}
    entry: list[set[str]] = [*(set() for _ in blocks), set(results)]
    exits: list[set[str]] = [set() for _ in blocks]
    changed = True
    while changed:
        changed = False
        for number, block in reversed(list(enumerate(blocks))):
            taken = entry[starts[block.jumps_to]] if block.branch else set()
            exits[number] = entry[number + 1] | taken
            *_, live = live_sets(block, exits[number])
            changed |= live != entry[number]
            entry[number] = live
    return list(zip(entry[:-1], exits, strict=True))


def live_sets(block: Block, live_out: set[str]) -> Iterator[set[str]]:
    """From the block's end to its start."""
    live = live_out
    yield live
    for instruction in reversed(block.instructions):
        written = {o.name for o in instruction.operands if o.writes}
        live = live - written | {o.name for o in instruction.operands if o.reads}
        yield live


def register_files(program: Program, isa: Isa) -> dict[str, str]:
    return {
        operand.name: isa.views[operand.view].file
        for block in program.blocks
        for instruction in block.instructions
        for operand in instruction.operands
    }
