"""Instructions that can stand for each timing class, taken from the kernels that targets have."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, product

from ...generator.describe.machine import Isa
from ...generator.draft import render_kernel
from ...generator.errors import InputError
from ...generator.program.instruction import Instruction
from ...generator.program.operands import Address, Direct, Immediate, Modifier, Operand
from ...generator.program.read import read_instruction
from ...generator.provisions import machine_of
from ...generator.render.templates import templates_for
from ...generator.target import Target
from ...schemes.libraries import generated_kernels

MOST_CANDIDATES = 40


@dataclass(frozen=True)
class Samples:
    """Of one timing class, the likeliest first. Only an assembler can say which of them exist."""

    candidates: tuple[Instruction, ...]
    used: bool  # by some kernel


def samples_of(targets: Sequence[Target]) -> dict[str, Samples]:
    """What kernels run most often; then that without its memory operand; then guesses."""
    isa, seen = machine_of(targets[0]).isa, _by_frequency(targets)
    found: dict[str, dict[str, Instruction]] = defaultdict(dict)
    for instruction in (*seen, *_parsed(isa, chain(_in_registers(isa, seen), _guesses(isa, seen)))):
        if timing := timing_of(instruction, isa):
            found[timing].setdefault(_shape(instruction), instruction)
    used = {timing_of(instruction, isa) or instruction.form.timing for instruction in seen}
    plain = _plain_transfers(targets[0])

    def ranked(timing: str) -> tuple[Instruction, ...]:
        """Those that read nothing go last, as processors take short cuts there."""
        candidates = sorted(
            found[timing].values(),
            key=lambda one: (
                one.mnemonic != plain.get(timing),
                not one.form.branch and not one.inputs,
            ),
        )
        return tuple(candidates[:MOST_CANDIDATES])

    return {timing: Samples(ranked(timing), timing in used) for timing in isa.timing_classes}


def timing_of(instruction: Instruction, isa: Isa) -> str | None:
    """None if it takes the time of two classes, as arithmetic on memory does."""
    form, access = instruction.form, instruction.access
    if access is None or form.access == "included":
        return form.timing
    data = [register.view for register in instruction.data]
    if form.access == "added" or not data:
        return None
    file = isa.files[isa.views[data[0]].file]
    return file.load if access.loads else file.store


def spelt(instruction: Instruction, isa: Isa, register: Callable[[int, str], str]) -> str:
    """`register` is given each register's position and file."""
    names = (
        isa.spell(mention.view, register(position, isa.views[mention.view].file))
        for position, mention in enumerate(instruction.registers)
    )
    return instruction.text.format(*names)


def _by_frequency(targets: Sequence[Target]) -> list[Instruction]:
    """One of each shape."""
    counts: Counter[str] = Counter()
    examples: dict[str, Instruction] = {}
    for target, name in ((one, name) for one in targets for name in generated_kernels(one)):
        for block in render_kernel(target, name)[1].blocks:
            for instruction in (*block.instructions, *filter(None, [block.branch])):
                counts[shape := _shape(instruction)] += block.repeats
                examples[shape] = min(examples.get(shape, instruction), instruction, key=_distance)
    return [examples[shape] for shape, _ in counts.most_common()]


def _distance(instruction: Instruction) -> int:
    return abs(instruction.access.offset or 0) if instruction.access else 0


def _shape(instruction: Instruction) -> str:
    """Without the names of registers and labels, or the values of numbers."""
    return f"{instruction.mnemonic} {', '.join(map(_operand_shape, instruction.operands))}"


def _operand_shape(operand: Operand) -> str:
    views = [register.view for register in operand.registers]
    match operand:
        case Direct():
            return operand.spelling.format(*views)
        case Address():
            return operand.spelling.replace(operand.brackets, str(views))
        case Modifier():
            return operand.name
        case Immediate():
            return "#" if operand.spelling.startswith("#") else "number"
    return "label"


def _in_registers(isa: Isa, seen: Sequence[Instruction]) -> Iterator[str]:
    for instruction in seen:
        if instruction.access:
            # The data's own view first, so that a move stays a move.
            own = [register.view for register in instruction.data]
            for view in dict.fromkeys([*own, *isa.views]):
                register = Direct(spelling=f"{view}<memory>")
                yield str(instruction.with_operand(instruction.access, register))


def _guesses(isa: Isa, seen: Sequence[Instruction]) -> Iterator[str]:
    """Each mnemonic on registers of one view, or with the operands of other instructions."""
    tails: dict[int, dict[str, str]] = defaultdict(dict)
    for one in seen:
        shape, tail = _shape(one).partition(" ")[2], str(one).partition(" ")[2]
        tails[len(one.form.operands)].setdefault(shape, tail)
    memory = isa.address.format(base="scalar<base>", offset=0)
    for form in (form for form in isa.instructions if not form.branch):
        for mnemonic, view in product(form.mnemonics, isa.views):
            roles = enumerate(form.operands)
            operands = ["1" if role == "none" else f"{view}<r{n}>" for n, role in roles]
            yield f"{mnemonic} {', '.join(operands)}"
            if form.access == "alone" and len(operands) == 2:
                yield from (
                    f"{mnemonic} {operands[0]}, {memory}",
                    f"{mnemonic} {memory}, {operands[1]}",
                )
        yield from (f"{form.mnemonics[0]} {tail}" for tail in tails[len(form.operands)].values())


def _plain_transfers(target: Target) -> dict[str, str]:
    """For the classes of loads and stores, the mnemonic that does nothing besides."""
    isa, mnemonics = machine_of(target).isa, dict[str, str]()
    frame = partial(templates_for(target.workspace, isa).macro, "frame")
    for name, file in reversed(isa.files.items()):
        first = file.registers[0]
        mnemonics[file.load] = frame("reload", name, first, 0).split()[0]
        mnemonics[file.store] = frame("spill", name, first, 0).split()[0]
    return mnemonics


def _parsed(isa: Isa, lines: Iterator[str]) -> Iterator[Instruction]:
    for line in lines:
        with suppress(InputError):
            yield read_instruction(line, isa)
