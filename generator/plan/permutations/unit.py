"""The registers in which some states are permuted, and the steps that are made for them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from ...describe.machine import LANE_BITS
from ..operands import Memory, Register, Step
from .graph import Node

# A constant stands for its place in the table, which is laid out once all steps are known.
Operand = Register | Memory | Node


class Stream(NamedTuple):
    """One unit's steps: before the loop, in each round of its body, and after it."""

    before: Sequence[Step]
    rounds: Sequence[Sequence[Step]]
    after: Sequence[Step]


@dataclass(kw_only=True)
class Unit:
    name: str
    view: str  # of its registers
    transfers: str  # whose templates load and store them
    arithmetic: str  # whose templates do the rest
    bits: int
    state: Register
    pitch: int  # bytes from one word of the state to the next
    xors_memory: bool  # whether `bit_xor` takes a place in memory
    adds_rotated: bool  # whether an addition, too, can rotate an operand
    has_ternary_logic: bool
    has_two_operands: bool
    _steps: list[Step] = field(default_factory=list)
    _numbers: "count[int]" = field(default_factory=count)

    def fresh(self) -> Register:
        return Register(f"{self.name}{next(self._numbers)}", self.view)

    def place(self, number: int) -> Memory:
        return Memory(self.state, self.pitch * number)

    def do(self, op: str, *operands: object) -> None:
        templates = self.transfers if op in ("load", "store") else self.arithmetic
        self._steps.append(Step(op, operands, templates))

    def value(self, op: str, *operands: object) -> Register:
        result = self.fresh()
        self.do(op, result, *operands)
        return result

    def take(self) -> list[Step]:
        """The steps since the last call."""
        taken, self._steps = self._steps, []
        return taken

    def loaded(self, operand: Operand) -> Register:
        return operand if isinstance(operand, Register) else self.value("load", operand)

    def xor(self, first: Operand, second: Operand) -> Register:
        register = self.loaded(first)
        return self.value("bit_xor", register, second if self.xors_memory else self.loaded(second))

    def rotated(self, register: Register, count: int) -> Register:
        count %= self.bits
        return self.value(f"rotate{self.bits}", register, count) if count else register

    def apply(self, tree: Node, *operands: Register) -> Register:
        """The operation at the root of a tree, unless it is a sum."""
        width = () if self.bits == LANE_BITS else (self.bits,)
        match tree.op:
            case "rotate":
                return self.rotated(operands[0], tree.number)
            case "not_and":
                return self.value("and_not", *reversed(operands))
            case "and" | "or":
                return self.value(f"bit_{tree.op}", *operands)
            case "add" | "sub":
                return self.value(tree.op, *operands, *width)
        shift = "shift_left" if tree.op == "shift_left" else "shift_right_unsigned"
        return self.value(shift, *operands, tree.number, *width)
