"""Turns trees into steps that put off rotations, for instructions that rotate an operand for free.

xor_rotated(d, a, b, n)       d = a ^ rotate(b, n), and likewise for and, or and add
and_not_rotated(d, a, b, n)   d = a & ~rotate(b, n)
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from ..operands import Register
from .graph import GATES, Node, rotated_constant
from .steering import Origin
from .unit import Unit


class Value(NamedTuple):
    register: Register
    pending: int = 0  # the rotation to the left that is still to do
    origin: Origin = Origin()


class Lazy:
    """A bitwise step rotates its second operand, and is left with the first one's rotation."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.known: dict[Node, Value] = {}
        self._settled: dict[Value, Value] = {}

    def value(self, tree: Node) -> Value:
        if tree.is_variable:
            return self._settled.get(self.known[tree], self.known[tree])
        if tree.op == "constant":
            return Value(self.unit.loaded(tree))
        if tree.op == "rotate":
            register, pending, origin = self.value(tree.operands[0])
            turned = origin._replace(turn=origin.turn + tree.number)
            return Value(register, (pending + tree.number) % self.unit.bits, turned)
        if tree.op == "xor":
            return self._sum(tree.operands)
        operands = [self.value(operand) for operand in tree.operands]
        if tree.op == "not_and":
            return self.combine("and_not", *reversed(operands))
        if tree.op in GATES:
            return self.combine(tree.op, *operands)
        if tree.op == "add" and self.unit.adds_rotated:
            first, second = sorted(operands, key=lambda operand: bool(operand.pending))
            return self.combine("add", Value(self.settle(first).register), second)
        return Value(self.unit.apply(tree, *(self.settle(x).register for x in operands)))

    def settle(self, value: Value) -> Value:
        if value.pending and value not in self._settled:
            self._settled[value] = Value(self.unit.rotated(value.register, value.pending))
        return self._settled.get(value, value)

    def combine(self, op: str, first: Value, second: Value) -> Value:
        registers = first.register, second.register
        if count := (second.pending - first.pending) % self.unit.bits:
            return first._replace(register=self.unit.value(f"{op}_rotated", *registers, count))
        plain = op if op in ("and_not", "add") else f"bit_{op}"
        return first._replace(register=self.unit.value(plain, *registers))

    def xor(self, a: Value, b: Value) -> Value:
        """Leaves no rotation, if either operand has none."""
        return self.combine("xor", *((b, a) if a.pending and not b.pending else (a, b)))

    def _sum(self, terms: Sequence[Node]) -> Value:
        variable = sorted((x for x in terms if x.op != "constant"), key=lambda x: x.op == "word")
        total = reduce(self.xor, map(self.value, variable))
        for term in terms[len(variable) :]:
            turned = rotated_constant(term, -total.pending, self.unit.bits)
            total = total._replace(register=self.unit.xor(total.register, turned))
        return total
