"""Gives each vector constant a place: a register of its own if one is spare, else memory."""

from collections import Counter
from dataclasses import replace

from ..describe.machine import Machine
from ..plan.operands import CONSTANT_PREFIX, Register
from .program import (
    Block,
    Instruction,
    Program,
    live_sets,
    liveness,
    parse_instruction,
    parse_instructions,
    register_files,
)
from .templates import Templates

# Registers left free so that the scheduler can overlap independent work.
SLACK = 3


def place_constants(program: Program, machine: Machine, templates: Templates) -> Program:
    isa = machine.isa
    file = isa.views["vector"].file
    files = register_files(program, isa)
    variables = {name for name in files if files[name] == file and not _is_constant(name)}
    pool = _Pool(machine, templates)
    blocks: list[Block] = []
    for block, (_, live_out) in zip(program.blocks, liveness(program, frozenset()), strict=True):
        peak = max(len(live & variables) for live in live_sets(block, live_out))
        spare = len(machine.registers[file]) - peak - SLACK
        # A single lane is built from immediates. It has no pool, so the allocator spills it.
        chosen = pool.worth_holding(block)[: max(0, spare)] if isa.lanes > 1 else _used(block)
        held = {name: f"held{len(blocks)}_{number}" for number, name in enumerate(chosen)}
        loads = tuple(load for entry in held.items() for load in pool.load(*entry))
        body = tuple(new for old in block.instructions for new in pool.substitute(old, held))
        if block.is_loop:
            blocks[-1] = replace(blocks[-1], instructions=blocks[-1].instructions + loads)
        blocks.append(replace(block, instructions=body if block.is_loop else loads + body))
    return Program(tuple(blocks), b"".join(pool.offsets))


def _is_constant(name: str) -> bool:
    return name.startswith(CONSTANT_PREFIX)


def _used(block: Block) -> list[str]:
    names = (operand.name for line in block.instructions for operand in line.operands)
    return list(dict.fromkeys(filter(_is_constant, names)))


class _Pool:
    def __init__(self, machine: Machine, templates: Templates) -> None:
        self._isa, self._templates = machine.isa, templates
        self.offsets: dict[bytes, int] = {}

    def worth_holding(self, block: Block) -> list[str]:
        """The constants that a register would save most for."""
        savings: Counter[str] = Counter()
        for instruction in block.instructions:
            for position, operand in enumerate(instruction.operands):
                if _is_constant(operand.name):
                    savings[operand.name] += 1 if self._folds(instruction, position) else 2
        return [name for name, saving in savings.most_common() if block.is_loop or saving > 2]

    def load(self, name: str, register: str) -> list[Instruction]:
        if self._isa.lanes > 1:
            text = self._templates.macro("vector", "load", Register(register), self._address(name))
        else:
            text = self._templates.macro("scalar", "set", Register(register), Register(name).word)
        return parse_instructions(text, self._isa)

    def substitute(self, instruction: Instruction, held: dict[str, str]) -> list[Instruction]:
        if not any(_is_constant(operand.name) for operand in instruction.operands):
            return [instruction]
        loads, spelt = [], []
        for position, operand in enumerate(instruction.operands):
            name = held.get(operand.name, operand.name)
            if _is_constant(name) and self._folds(instruction, position):
                spelt.append(self._address(name))
                continue
            if _is_constant(name):
                name = f"loaded{position}"
                loads += self.load(operand.name, name)
            spelt.append(str(Register(name, operand.view)))
        return [*loads, parse_instruction(instruction.text.format(*spelt), self._isa)]

    @staticmethod
    def _folds(instruction: Instruction, position: int) -> bool:
        last = position == len(instruction.operands) - 1
        return last and instruction.form.memory_source and instruction.access is None

    def _address(self, name: str) -> str:
        pattern, size = bytes.fromhex(name.removeprefix(CONSTANT_PREFIX)), self._isa.vector_bytes
        offset = self.offsets.setdefault((pattern * size)[:size], size * len(self.offsets))
        return self._templates.macro("scalar", "constant_address", offset)
