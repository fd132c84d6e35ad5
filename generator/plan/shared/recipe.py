"""Expands the steps of a description into operations on lanes."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

from ...describe.arithmetic import Routine
from ...errors import suggest
from ...formula import FormulaError, integer, parse
from ..operands import Register, Steps, constant

Value = Register | int
MAX_NESTING = 6
MAX_STEPS = 1000  # with every routine expanded

_INFIX: dict[type[ast.AST], str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.BitAnd: "bit_and",
    ast.BitOr: "bit_or",
    ast.BitXor: "bit_xor",
    ast.LShift: "shift_left",
    ast.RShift: "shift_right",
    ast.Gt: "greater",
    ast.Lt: "less",
    ast.Eq: "equal",
}
_COMPARISONS = {"greater", "equal"}
_SHIFTS = {"shift_left", "shift_right", "shift_right_unsigned"}
_COMMUTATIVE = {"add", "mul", "bit_and", "bit_or", "bit_xor", "min", "max", "min_unsigned", "equal"}
_ARITY = dict.fromkeys([*_INFIX.values(), *_SHIFTS, *_COMMUTATIVE, "and_not"], 2) | {"abs": 1}


def assignment(step: str) -> tuple[list[str], ast.expr]:
    match parse(step):
        case ast.Assign(targets=[ast.Name(id=name)], value=value):
            return [name], value
        case ast.Assign(targets=[ast.Tuple(elts=names)], value=value):
            return [ast.unparse(name) for name in names], value
    raise FormulaError(f"{step!r} is not a step; write it as 'name = expression'")


@dataclass(frozen=True)
class Expander:
    steps: Steps
    parameters: Mapping[str, int]
    lane_bits: int
    routines: Mapping[str, Routine] = field(default_factory=dict)
    has_masks: bool = False  # comparisons then give masks, which become lanes only if they must
    _expanded: "count[int]" = field(default_factory=count)

    def in_lanes(self, value: Value) -> Register:
        register = self._in_register(value)
        return self.steps.value("mask_to_lanes", register) if _is_mask(value) else register

    def as_condition(self, value: Value) -> Register:
        if self.has_masks and not _is_mask(value):
            return self.steps.value("lanes_to_mask", self._in_register(value), view="mask")
        return self._in_register(value)

    def expand(
        self, steps: Sequence[str], inputs: Mapping[str, Value], depth: int = 0
    ) -> dict[str, Value]:
        """Every name's value after the steps."""
        names: dict[str, Value] = {**self.parameters, **inputs}
        for step in steps:
            self._count_step()
            targets, expression = assignment(step)
            values = self._values(expression, names, depth)
            if len(values) != len(targets):
                raise FormulaError(f"{step!r} gives {len(values)} values; name each of them")
            names.update(zip(targets, values, strict=True))
        return names

    def _in_register(self, value: Value) -> Register:
        if isinstance(value, Register):
            return value
        if not -(1 << self.lane_bits - 1) <= value < 1 << self.lane_bits:
            raise FormulaError(f"{value} does not fit a {self.lane_bits}-bit lane")
        return constant([value], self.lane_bits)

    def _count_step(self) -> None:
        if next(self._expanded) == MAX_STEPS:
            raise FormulaError(f"they expand to more than {MAX_STEPS:,} steps; split the recipe")

    def _values(self, node: ast.expr, names: Mapping[str, Value], depth: int) -> list[Value]:
        def single(operand: ast.expr) -> Value:
            values = self._values(operand, names, depth)
            if len(values) != 1:
                raise FormulaError(f"{ast.unparse(operand)!r} gives several values; name them")
            return values[0]

        match node:
            case ast.Call(func=ast.Name(id=name), args=args) if name in self.routines:
                return self._call(name, [single(arg) for arg in args], depth)
            case _ if self._is_constant(node, names):
                return [integer(node, {k: v for k, v in names.items() if isinstance(v, int)})]
            case ast.Name(id=name):
                return [names[name]]
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return [self._operation("sub", [0, single(operand)])]
            case (
                ast.BinOp(left=left, op=op, right=right)
                | ast.Compare(left=left, ops=[op], comparators=[right])
            ) if type(op) in _INFIX:
                return [self._operation(_INFIX[type(op)], [single(left), single(right)])]
            case ast.Call(func=ast.Name(id=name), args=args, keywords=[]):
                return [self._operation(name, [single(arg) for arg in args])]
        raise FormulaError(f"lanes cannot compute {ast.unparse(node)!r}; use + - * & | ^ << >> < >")

    def _is_constant(self, node: ast.expr, names: Mapping[str, Value]) -> bool:
        return not any(
            isinstance(names.get(part.id), Register) or part.id in self.routines
            for part in ast.walk(node)
            if isinstance(part, ast.Name)
        )

    def _call(self, name: str, values: list[Value], depth: int) -> list[Value]:
        self._count_step()
        routine = self.routines[name]
        if len(values) != len(routine.inputs):
            raise FormulaError(f"{name} takes {', '.join(routine.inputs)}; pass each of them")
        if depth == MAX_NESTING:
            raise FormulaError(f"routines nest more than {MAX_NESTING} deep at {name}")
        names = self.expand(
            routine.steps, dict(zip(routine.inputs, values, strict=True)), depth + 1
        )
        if unset := [output for output in routine.outputs if output not in names]:
            raise FormulaError(f"{name} never sets {unset[0]!r}; add a step that does")
        return [names[output] for output in routine.outputs]

    def _operation(self, op: str, values: list[Value]) -> Register:
        if op not in _ARITY:
            raise FormulaError(
                f"unknown operation {op!r}; {suggest(op, [*_ARITY, *self.routines])}"
            )
        if len(values) != _ARITY[op]:
            raise FormulaError(f"{op} takes {_ARITY[op]} operands, not {len(values)}")
        if op in _SHIFTS:
            if not isinstance(values[1], int) or not 0 < values[1] < self.lane_bits:
                raise FormulaError(f"{op} needs a constant count from 1 to {self.lane_bits - 1}")
            return self.steps.value(op, self.in_lanes(values[0]), values[1])
        # A constant goes last, where it can be a memory operand.
        if op == "less" or (op in _COMMUTATIVE and isinstance(values[0], int)):
            values.reverse()
        if op == "bit_and" and any(map(_is_mask, values)):
            value, mask = sorted(values, key=_is_mask)
            return self.steps.value("keep_where", self.in_lanes(value), mask)
        op = "greater" if op == "less" else op
        view = "mask" if self.has_masks and op in _COMPARISONS else None
        return self.steps.value(op, *map(self.in_lanes, values), view=view)


def _is_mask(value: Value) -> bool:
    return isinstance(value, Register) and value.view == "mask"
