"""Joins pairs of instructions, such as a shift and an add, as the instruction table allows."""

import re
from dataclasses import replace

from ..describe.machine import Isa
from ..plan.operands import RESULT
from .program import Instruction, Program, liveness, parse_instruction


def fuse(program: Program, isa: Isa) -> Program:
    if not isa.fusions:
        return program
    blocks = []
    lives = liveness(program, frozenset([RESULT.name]))
    for block, (_, live_out) in zip(program.blocks, lives, strict=True):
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
    results = [operand.name for operand in first.operands if operand.writes]
    sources = {operand.name for operand in first.operands if operand.reads}
    if len(results) != 1 or first.access:
        return {}
    fused, stale = {}, False
    for number in range(position + 1, len(instructions)):
        operands = instructions[number].operands
        if readings := sum(o.reads and o.name == results[0] for o in operands):
            joined = _join(first, instructions[number], isa)
            if stale or readings > 1 or joined is None:
                return {}
            fused[number] = joined
        written = {operand.name for operand in operands if operand.writes}
        if results[0] in written:
            return fused
        stale |= bool(written & sources)
    return {} if results[0] in live_out else fused


def _join(first: Instruction, second: Instruction, isa: Isa) -> Instruction | None:
    for fusion in isa.fusions:
        if match := re.fullmatch(fusion.pair, f"{first}; {second}"):
            return parse_instruction(match.expand(fusion.into), isa)
    return None
