"""Which registers hold a value that is still to be read."""

from collections.abc import Iterator
from typing import NamedTuple

from ..describe.machine import Isa
from .blocks import Block, Program


class Live(NamedTuple):
    on_entry: set[str]
    on_exit: set[str]


def liveness(program: Program) -> list[Live]:
    """For each block."""
    blocks = program.blocks
    starts = {block.label: number for number, block in enumerate(blocks)}
    entries: list[set[str]] = [*(set() for _ in blocks), set(program.outputs)]
    exits: list[set[str]] = [set() for _ in blocks]
    changed = True
    while changed:
        changed = False
        for number, block in reversed(list(enumerate(blocks))):
            taken = entries[starts[block.jumps_to]] if block.branch else set()
            exits[number] = entries[number + 1] | taken
            *_, live = live_sets(block, exits[number])
            changed |= live != entries[number]
            entries[number] = live
    return list(map(Live, entries, exits))


def live_sets(block: Block, live_out: set[str]) -> Iterator[set[str]]:
    """From the block's end to its start."""
    live = live_out
    yield live
    for instruction in reversed(block.instructions):
        live = live - instruction.outputs | instruction.inputs
        yield live


def register_files(program: Program, isa: Isa) -> dict[str, str]:
    """By name, in order of appearance."""
    mentions = (r for instruction in program.instructions() for r in instruction.registers)
    return {register.name: isa.views[register.view].file for register in mentions}
