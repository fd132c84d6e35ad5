"""A butterfly's steps, checked once and then applied to numbers, ranges or registers."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from ...describe.arithmetic import Butterfly
from ...formula import FormulaError
from ..shared.recipe import assignment

Value = TypeVar("Value")


@dataclass(frozen=True)
class Arithmetic(Generic[Value]):
    add: Callable[[Value, Value], Value]
    sub: Callable[[Value, Value], Value]
    mulmod: Callable[[Value], Value]  # by the twiddle


class _Step(NamedTuple):
    result: str
    op: str
    left: str
    right: str


class ButterflyProgram:
    def __init__(self, description: Butterfly) -> None:
        self._steps: list[_Step] = []
        defined = {"a", "b"}
        for text in description.steps:
            step = _parse(text)
            twiddle_or_value = {"w"} if step.op == "mulmod" else defined
            if step.left not in defined or step.right not in twiddle_or_value:
                raise FormulaError(f"{text!r} reads a value that is not set, or misplaces w")
            defined.add(step.result)
            self._steps.append(step)

        # Far-apart numbers stand in for symbols.
        a, b, w = 1, 1000, 1000000
        outputs = self.apply(a, b, Arithmetic(int.__add__, int.__sub__, lambda x: x * w))
        self.multiplies_first = outputs == (a + b * w, a - b * w)
        if not self.multiplies_first and outputs != (a + b, (a - b) * w):
            raise FormulaError("the steps must give (a + bw, a - bw) or (a + b, (a - b)w)")

    def apply(self, a: Value, b: Value, arithmetic: Arithmetic[Value]) -> tuple[Value, Value]:
        values = {"a": a, "b": b}
        for result, op, left, right in self._steps:
            if op == "mulmod":
                values[result] = arithmetic.mulmod(values[left])
            else:
                operation = arithmetic.add if op == "add" else arithmetic.sub
                values[result] = operation(values[left], values[right])
        return values["a"], values["b"]


def _parse(text: str) -> _Step:
    match assignment(text):
        case [result], ast.Call(
            func=ast.Name(id="add" | "sub" | "mulmod" as op),
            args=[ast.Name(id=left), ast.Name(id=right)],
        ):
            return _Step(result, op, left, right)
    raise FormulaError(f"{text!r} is not a butterfly step; use add(x, y), sub(x, y), mulmod(x, w)")
