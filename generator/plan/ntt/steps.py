"""Reads a butterfly's steps as sums, products with twiddles, and functions of one value."""

import ast
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...contract import Interval
from ...describe.arithmetic import Ring
from ...formula import FormulaError
from ..operands import Register, Step, Steps
from ..request import Request
from ..shared.recipe import Expander, assignment
from .monomial import TWIDDLES, Monomial, monomial
from .unary import OPERATIONS, Unary

VALUES = "abcd"
SHAPES = "(a + bw, a - bw) or (a + b, (a - b)w), each up to a factor, or two layers of these"
_AFFINE = {"add", "sub", "mul", "shift_left"}


class Sum(NamedTuple):
    op: str
    left: Register
    right: Register


class Product(NamedTuple):
    value: Register
    by: Monomial


class Function(NamedTuple):
    unary: Unary
    factor: int

    def range(self, operand: Interval) -> Interval | None:
        effect = self.unary.effect(operand)
        return effect.range if effect and effect.factor == self.factor else None


class StepReader(ast.NodeTransformer):
    """Expands the steps as a recipe in which each mulmod is a product with a register."""

    def __init__(self, ring: Ring, request: Request) -> None:
        self.operations: dict[Register, Sum | Product | Function] = {}
        self._q, self._request = ring.q, request
        self._constants = {**request.definitions.parameters, "q": ring.q}
        if ring.depth > 1:
            self._constants["i"] = pow(ring.zeta, ring.root_order // 4, ring.q)
        self._assigned: set[str] = set()
        self._factors: dict[Register, Monomial] = {}
        self._unfinished: dict[Register, Unary] = {}  # values on the way to a function's result

    def read(self, texts: Sequence[str]) -> list[Register]:
        rewritten = [self._rewritten(text) for text in texts]
        inputs = {name: Register(name) for name in VALUES}
        inputs |= {x.name: x for x in self._factors}
        steps = Steps()
        expander = Expander(
            steps,
            parameters=self._constants,
            lane_bits=self._request.lane_bits,
            routines=self._request.definitions.routines,
        )
        names = expander.expand(rewritten, inputs)
        results = [expander.in_lanes(names[name]) for name in VALUES]
        taken, same = _without_repeats([*map(_without_width, steps.take())])
        read = {operand for step in taken for operand in step.operands} | {*results[:2]}
        for step in taken:
            self._classify(step)
        size = 4 if read & {inputs["c"], inputs["d"]} else 2
        return [self._finished(same.get(result, result)) for result in results[:size]]

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(func=ast.Name(id="mulmod"), args=[value, by], keywords=[]):
                factor = monomial(by, self._q, self._constants)
                known = (x for x, other in self._factors.items() if other == factor)
                register = next(known, Register(f"twiddle_{len(self._factors)}"))
                self._factors[register] = factor
                return ast.BinOp(self.visit(value), ast.Mult(), ast.Name(register.name))
            case ast.Call(func=ast.Name(id="mulmod")):
                raise FormulaError(f"{ast.unparse(node)!r} needs two operands; write mulmod(x, w)")
        return self.generic_visit(node)

    def _rewritten(self, text: str) -> str:
        targets, expression = assignment(text)
        expression = self.visit(expression)
        for part in ast.walk(expression):
            if isinstance(part, ast.Name) and part.id in set(TWIDDLES) - self._assigned:
                raise FormulaError(f"{text!r} misplaces {part.id}; write mulmod(x, {part.id})")
        self._assigned |= set(targets)
        return f"{', '.join(targets)} = {ast.unparse(expression)}"

    def _classify(self, step: Step) -> None:
        result, *operands = step.operands
        assert isinstance(result, Register)
        values = [x for x in operands if isinstance(x, Register) and x.word is None]
        parts = [self._unfinished[x] for x in values if x in self._unfinished]
        sources = {self._unfinished[x].source if x in self._unfinished else x for x in values}
        if twiddles := [x for x in values if x in self._factors]:
            (value,) = (x for x in operands if isinstance(x, Register) and x not in twiddles)
            self.operations[result] = Product(self._finished(value), self._factors[twiddles[0]])
        elif step.op in ("add", "sub") and len(values) == 2 and (len(sources) == 2 or not parts):
            self.operations[result] = Sum(step.op, *map(self._finished, values))
        elif len(sources) == 1:
            before = dict.fromkeys(earlier for part in parts for earlier in part.steps)
            unary = self._unfinished[result] = Unary(
                sources.pop(), (*before, step), self._q, self._request.lane_bits
            )
            # An offset or a multiple may yet be compared with its source, but a correction is done.
            if any(one.op not in _AFFINE for one in unary.steps) and self._factor(unary):
                self._finished(result)
                del self._unfinished[result]
        else:
            raise FormulaError(
                f"{step.op} of two values is not linear; apply it to their sum or difference"
            )

    def _factor(self, unary: Unary) -> int | None:
        effects = (unary.effect(Interval(0, high)) for high in (self._q - 1, 255))
        return next((effect.factor for effect in effects if effect), None)

    def _finished(self, value: Register) -> Register:
        if value.word is not None:
            raise FormulaError(
                f"a constant takes the place of a value; make the steps give {SHAPES}"
            )
        if value in self._unfinished and value not in self.operations:
            unary = self._unfinished[value]
            if (factor := self._factor(unary)) is None:
                ops = ", ".join(step.op for step in unary.steps)
                raise FormulaError(
                    f"what {ops} make of a value is not a multiple of it mod {self._q};"
                    " add only multiples of q, and divide by halve(x) or mulmod(x, 1 / 2)"
                )
            self.operations[value] = Function(unary, factor)
        return value


def _without_width(step: Step) -> Step:
    if step.op not in OPERATIONS:
        raise FormulaError(
            "rotations, look-ups, widening and == keep no value congruent;"
            " use sums, products, shifts, masks, <, min and max"
        )
    return Step(step.op, step.operands[: 2 if step.op == "abs" else 3])


def _without_repeats(steps: Sequence[Step]) -> tuple[list[Step], Mapping[Register, Register]]:
    """So that min(a + b, a + b - q) is seen to be of one value. Also each result's new name."""
    same: dict[Register, Register] = {}
    if all(step.op in _AFFINE for step in steps):
        return list(steps), same
    kept: dict[Step, Register] = {}
    for step in steps:
        result, *operands = step.operands
        assert isinstance(result, Register)
        read = tuple(same.get(x, x) if isinstance(x, Register) else x for x in operands)
        same[result] = kept.setdefault(Step(step.op, read), result)
    return [Step(step.op, (result, *step.operands)) for step, result in kept.items()], same
