"""Software pipelining: some of a loop's instructions run an iteration early.

The early ones E are put before the late ones L, and the loop then starts elsewhere:
(E L) n times becomes E, (L E) n - 1 times, L. A scheduler can then hide the latencies of one
iteration behind the work of the next.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ...describe.machine import Isa
from ...plan.operands import RESULT, Memory, scalar
from ...render.program import (
    Block,
    Instruction,
    Pipelining,
    Program,
    liveness,
    parse_instructions,
    readdressed,
)
from ...render.templates import Templates
from ..problem import Overlap, Problem, Schedule

FEWEST_ITERATIONS = 3
COMMENT = "pipelined: ends one iteration and begins the next"


@dataclass(frozen=True)
class Loop:
    position: int  # among the program's blocks
    pipelining: Pipelining
    problem: Problem
    isa: Isa

    @property
    def share(self) -> float | None:
        return self.pipelining.share

    def order(self, answers: Mapping[str, Schedule]) -> tuple[int, ...]:
        answer = answers.get(self.problem.key) if self.share is None else None
        return answer.pipelined if answer else ()

    def early(self, order: Sequence[int]) -> set[int]:
        """Of the nodes asked for, those that can run early. So no answer needs to be trusted."""
        assert self.problem.overlap
        (movable, closing), count = self.problem.overlap, len(self.problem.nodes)
        wanted = {number - count for number in order}
        wanted |= set(range(int((self.share or 0) * (count - closing))))
        return _closed(self.problem, wanted & set(movable))


def loops_to_overlap(program: Program, problems: Sequence[Problem], isa: Isa) -> list[Loop]:
    loops = []
    for position, (block, problem) in enumerate(zip(program.blocks, problems, strict=True)):
        pipelining = block.pipelining
        if pipelining and _iterations(program.blocks, position) >= FEWEST_ITERATIONS:
            movable = _closed(problem, set(_free(block, pipelining, isa)))
            overlap = Overlap(tuple(sorted(movable)), pipelining.closing)
            loops.append(Loop(position, pipelining, replace(problem, overlap=overlap), isa))
    return loops


def overlapped(
    program: Program, loops: Iterable[Loop], answers: Mapping[str, Schedule], templates: Templates
) -> Program:
    blocks, lives = list(program.blocks), liveness(program, frozenset([RESULT.name]))
    for loop in loops:
        if early := loop.early(order := loop.order(answers)):
            needed_later, _ = lives[loop.position + 1]
            around = slice(loop.position - 1, loop.position + 2)
            before, body, after = _rotated(blocks[around], loop, early, needed_later, templates)
            blocks[around] = before, replace(body, suggested=_suggestion(loop, early, order)), after
    return replace(program, blocks=tuple(blocks))


def _closed(problem: Problem, nodes: set[int]) -> set[int]:
    """Without those that must wait for one that is left out."""
    kept: set[int] = set()
    for number, sources in enumerate(problem.predecessors):
        if number in nodes and sources <= kept:
            kept.add(number)
    return kept


def _free(block: Block, pipelining: Pipelining, isa: Isa) -> Iterator[int]:
    """The instructions that can pass the loop's closing, which changes pointers and flags."""
    work = block.instructions[: -pipelining.closing]
    for number, instruction in enumerate(work):
        roles = {
            operand.role for operand in instruction.operands if operand.name in pipelining.advances
        }
        place = _ahead(instruction, pipelining)
        access = instruction.access
        in_reach = place and access and isa.can_address(place.offset, access.size)
        can_aim = not roles or (roles == {"address"} and in_reach)
        flags = [later.form.flags for later in work[number:] if later.form.flags != "none"]
        is_tested = instruction.form.flags != "none" and flags[1:2] in (["read"], ["modify"])
        if can_aim and not is_tested:
            yield number


def _ahead(instruction: Instruction, pipelining: Pipelining) -> Memory | None:
    """What it addresses in the next iteration, if that is a fixed distance further on."""
    access = instruction.access
    if access and access.base and access.offset is not None and access.base in pipelining.advances:
        return Memory(scalar(access.base), access.offset + pipelining.advances[access.base])
    return None


def _iterations(blocks: Sequence[Block], position: int) -> int:
    return blocks[position].repeats // blocks[position - 1].repeats


def _rotated(
    blocks: Sequence[Block],
    loop: Loop,
    early: set[int],
    needed_later: set[str],
    templates: Templates,
) -> tuple[Block, Block, Block]:
    (before, body, after), pipelining, isa = blocks, loop.pipelining, loop.isa
    instructions = _named_apart(body.instructions, loop.problem)
    work, closing = instructions[: -pipelining.closing], instructions[-pipelining.closing :]
    first = [instruction for number, instruction in enumerate(work) if number in early]
    last = [instruction for number, instruction in enumerate(work) if number not in early]

    def ahead(instruction: Instruction) -> Instruction:
        place = _ahead(instruction, pipelining)
        return readdressed(instruction, templates.address(place), isa) if place else instruction

    count = _iterations(blocks, 1) - 1
    setting = templates.macro("scalar", "set", scalar(pipelining.counter), count)
    setup = [
        i for i in before.instructions if all(o.name != pipelining.counter for o in i.operands)
    ]
    setup += parse_instructions(setting, isa)
    leaving = _needed(closing, needed_later)
    return (
        replace(before, instructions=(*setup, *first)),
        replace(
            body,
            repeats=count * before.repeats,
            comments=(*body.comments, COMMENT),
            instructions=(*last, *map(ahead, first), *closing),
        ),
        replace(after, instructions=(*last, *leaving, *after.instructions)),
    )


def _suggestion(loop: Loop, early: set[int], order: Sequence[int]) -> tuple[int, ...]:
    """SLOTHY's order, in the numbering of the rotated body."""
    count = len(loop.problem.nodes)
    work = count - loop.pipelining.closing
    rotated = [*sorted(range(work), key=early.__contains__), *range(work, count)]
    places = {number % count: place for place, number in enumerate(order)}
    return tuple(sorted(range(count), key=lambda n: places.get(rotated[n], n))) if order else ()


def _named_apart(instructions: Sequence[Instruction], problem: Problem) -> list[Instruction]:
    """A template may use one name for several temporaries, whose lives could now overlap."""
    crossing = {value for value, _ in (*problem.live_in, *problem.live_out)}
    renamed = []
    for instruction, node in zip(instructions, problem.nodes, strict=True):
        operands = tuple(
            operand
            if use.value in crossing
            else replace(operand, name=f"{operand.name}_{use.value}")
            for operand, use in zip(instruction.operands, node.uses, strict=True)
        )
        renamed.append(replace(instruction, operands=operands))
    return renamed


def _needed(instructions: Sequence[Instruction], names: set[str]) -> list[Instruction]:
    kept: list[Instruction] = []
    for instruction in reversed(instructions):
        if any(operand.writes and operand.name in names for operand in instruction.operands):
            names = names | {operand.name for operand in instruction.operands if operand.reads}
            kept.insert(0, instruction)
    return kept
