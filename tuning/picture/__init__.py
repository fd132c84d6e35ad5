"""A kernel's schedules, as the model sees them run."""

from dataclasses import dataclass

from ...generator.emit import Scheduled, spell_block
from ...generator.program.blocks import Block
from ...generator.provisions import machine_of
from ...generator.render.templates import templates_for
from ...generator.schedule.problem import Problem, Schedule
from ...generator.schedule.solvers.quick import unscheduled
from ...generator.schedule.timing.cost import lower_bound
from ...generator.target import Target
from .timeline import Timeline, timeline


@dataclass(frozen=True)
class BlockPicture:
    name: str
    notes: tuple[str, ...]
    repeats: int  # in one call
    is_loop: bool
    bound: float
    before: Timeline | None  # in the template's order; a user's file has only its own
    after: Timeline


@dataclass(frozen=True)
class Picture:
    target: str
    kernel: str
    core: str
    ports: tuple[str, ...]
    registers: dict[str, int]  # that each file offers
    blocks: tuple[BlockPicture, ...]

    @property
    def hottest(self) -> int:
        costs = [block.repeats * block.after.cycles for block in self.blocks]
        return costs.index(max(costs))


def picture_of(target: Target, kernel: Scheduled) -> Picture:
    machine = machine_of(target)
    templates = templates_for(target.workspace, machine.isa)

    def drawn(block: Block, problem: Problem, schedule: Schedule) -> Timeline:
        lines = spell_block(block, problem, schedule, machine.isa, templates)
        return timeline(problem, schedule, [" ".join(line.split()) for line in lines])

    blocks = tuple(
        BlockPicture(
            name=block.label.removeprefix(".L") if block.label else "straight code",
            notes=block.comments,
            repeats=block.repeats,
            is_loop=block.is_loop,
            bound=round(lower_bound(problem), 2),
            before=drawn(block, problem, unscheduled(problem)),
            after=drawn(block, problem, schedule),
        )
        for block, problem, schedule in zip(
            kernel.program.blocks, kernel.problems, kernel.schedules, strict=True
        )
        if schedule.steps
    )
    return Picture(
        target=target.name,
        kernel=kernel.name,
        core=machine.name,
        ports=machine.core.ports,
        registers={file.name: len(file.registers) for file in kernel.problems[0].files},
        blocks=blocks,
    )
