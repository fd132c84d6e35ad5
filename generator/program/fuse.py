"""Joins pairs of instructions, such as a shift and an add, as the instruction table allows.

A table gives each fusion as a rewriting of text, so a joined pair is read as a new line.
"""

import re
from dataclasses import replace

from ..describe.machine import Isa
from .blocks import Program
from .instruction import Instruction
from .liveness import liveness
from .read import read_instruction


def fuse(program: Program, isa: Isa) -> Program:
    if not isa.fusions:
        return program
    blocks = []
    for block, (_, live_out) in zip(program.blocks, liveness(program), strict=True):
        instructions = list(block.instructions)
        for position in reversed(range(len(instructions))):
            if fused := _into_readers(instructions, position, live_out, isa):
                for number, instruction in fused.items():
                    instructions[number] = instruction
                del instructions[position]
        blocks.append(replace(block, instructions=tuple(instructions)))
    return replace(program, blocks=tuple(blocks))


def _into_readers(
    instructions: list[Instruction], position: int, live_out: set[str], isa: Isa
) -> dict[int, Instruction]:
    """Each reader of an instruction's result with that instruction folded in, if all allow it."""
    first = instructions[position]
    if len(first.outputs) != 1 or first.access:
        return {}
    (result,), fused, stale = first.outputs, {}, False
    for number in range(position + 1, len(instructions)):
        later = instructions[number]
        if result in later.inputs:
            readings = sum(r.reads and r.name == result for r in later.registers)
            if stale or readings > 1 or (joined := _join(first, later, isa)) is None:
                return {}
            fused[number] = joined
        if result in later.outputs:
            return fused
        stale |= not later.outputs.isdisjoint(first.inputs)
    return {} if result in live_out else fused


def _join(first: Instruction, second: Instruction, isa: Isa) -> Instruction | None:
    pair = f"{first}; {second}"
    for fusion in isa.fusions:
        if match := re.fullmatch(fusion.pair, pair):
            return read_instruction(match.expand(fusion.into), isa)
    return None
