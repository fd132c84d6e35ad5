"""A butterfly's steps, and the linear map that they make.

The same steps are applied to matrices, to ranges and to registers.
"""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from ...describe.arithmetic import Butterfly, Ring
from ...formula import FormulaError
from ..operands import Register
from ..request import Request
from .monomial import Monomial, monomial
from .steps import SHAPES, VALUES, Function, Product, StepReader, Sum

Value = TypeVar("Value")
_MAX_TERMS = 256
_Row = dict[tuple[int, tuple[int, ...]], int]  # a factor for each input and powers of the twiddles


@dataclass(frozen=True)
class Arithmetic(Generic[Value]):
    combine: Callable[[str, Value, Value], Value]  # by "add" or "sub"
    mulmod: Callable[[Value, Monomial], Value]
    function: Callable[[Value, Function], Value]


class ButterflyProgram:
    def __init__(self, description: Butterfly, ring: Ring, request: Request) -> None:
        self._q = ring.q
        reader = StepReader(ring, request)
        self._outputs, self._steps = reader.read(description.steps), reader.operations
        self.size = len(self._outputs)
        self.factors = {step.by for step in self._steps.values() if isinstance(step, Product)}
        self.has_functions = any(isinstance(step, Function) for step in self._steps.values())
        self._rows = self._linear_map()
        if any(sorted(column for column, _ in row) != [*range(self.size)] for row in self._rows):
            raise FormulaError(self.misshapen)
        self.matrix = [
            [Monomial(ring.q, row[key], key[1]) for key in sorted(row)] for row in self._rows
        ]

    @property
    def layers(self) -> int:
        return self.size // 2

    @property
    def multiplies_first(self) -> bool:
        """Whether its twiddles fall on the inputs rather than on the outputs."""
        return len({entry.powers for entry in self.matrix[0]}) > 1

    @property
    def is_plain(self) -> bool:
        """Whether it is a spelling of Cooley-Tukey's or Gentleman-Sande's, unscaled."""
        w = monomial(ast.Name("w"), self._q, {})
        one, minus_w = Monomial(self._q), Monomial(self._q, self._q - 1) * w
        plain = [[one, w], [one, minus_w]], [[one, one], [w, minus_w]]
        return self.matrix in plain and self.factors == {w} and not self.has_functions

    @property
    def misshapen(self) -> str:
        sums = (
            " ".join(
                Monomial(self._q, row[key], key[1]).times(VALUES[key[0]]) for key in sorted(row)
            )
            for row in self._rows
        )
        given = ", ".join(text.removeprefix("+ ") or "0" for text in sums)
        return f"the steps give ({given}); make them give {SHAPES}"

    def apply(self, inputs: Sequence[Value], arithmetic: Arithmetic[Value]) -> list[Value]:
        values = dict(zip(map(Register, VALUES), inputs, strict=False))
        for result, step in self._steps.items():
            if isinstance(step, Sum):
                values[result] = arithmetic.combine(step.op, values[step.left], values[step.right])
            elif isinstance(step, Product):
                values[result] = arithmetic.mulmod(values[step.value], step.by)
            else:
                values[result] = arithmetic.function(values[step.unary.source], step)
        return [values[output] for output in self._outputs]

    def _linear_map(self) -> list[_Row]:
        q = self._q

        def combine(op: str, x: _Row, y: _Row) -> _Row:
            if len(x) + len(y) > _MAX_TERMS:
                raise FormulaError(f"a sum has over {_MAX_TERMS} terms; make it {SHAPES}")
            sign = 1 if op == "add" else -1
            return {key: c for key in x | y if (c := (x.get(key, 0) + sign * y.get(key, 0)) % q)}

        def times(x: _Row, by: Monomial) -> _Row:
            terms = ((column, Monomial(q, c, powers) * by) for (column, powers), c in x.items())
            return {(column, term.powers): term.factor for column, term in terms if term.factor}

        inputs = [{(column, Monomial(q).powers): 1} for column in range(self.size)]
        arithmetic = Arithmetic(combine, times, lambda x, f: times(x, Monomial(q, f.factor)))
        return self.apply(inputs, arithmetic)
