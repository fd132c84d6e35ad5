"""The steps of an accumulator: the part of the recipe language that is proved as linear forms."""

import ast
from collections.abc import Callable, Collection, Mapping, Sequence

from ...errors import suggest
from ...formula import FormulaError, integer
from ..shared.lanes import wrapped
from ..shared.recipe import assignment

_UNSIGNED_SHIFT = "shift_right_unsigned"
_OPERATORS: dict[type[ast.operator], Callable[[int, int], int]] = {
    ast.Add: lambda a, b: a + b,
    ast.Sub: lambda a, b: a - b,
    ast.Mult: lambda a, b: a * b,
    ast.BitAnd: lambda a, b: a & b,
    ast.LShift: lambda a, b: a << b,
    ast.RShift: lambda a, b: a >> b,
}


def simplified(
    steps: Sequence[str], given: Collection[str], parameters: Mapping[str, int], bits: int
) -> list[str]:
    """With constants worked out, and without the shifts and sums by 0 that one field may have."""
    known, result = set(given), []

    def simplify(node: ast.expr) -> ast.expr:
        if not any(isinstance(x, ast.Name) and x.id in known for x in ast.walk(node)):
            return ast.Constant(integer(node, parameters))
        match node:
            case ast.Name():
                return node
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return ast.BinOp(ast.Constant(0), ast.Sub(), simplify(operand))
            case ast.BinOp(left=left, op=ast.Add() | ast.Sub() as op, right=right):
                left, right = simplify(left), simplify(right)
                return left if _constant(right) == 0 else ast.BinOp(left, op, right)
            case ast.BinOp(left=left, op=ast.Mult() | ast.BitAnd() as op, right=right):
                left, right = simplify(left), simplify(right)
                if _constant(left) is not None or _constant(right) is not None:
                    return ast.BinOp(left, op, right)
            case ast.BinOp(left=left, op=ast.LShift() | ast.RShift() as op, right=right):
                by = count(right)
                return ast.BinOp(simplify(left), op, by) if by.value else simplify(left)
            case ast.Call(func=ast.Name(id=name), args=[left, right]) if name == _UNSIGNED_SHIFT:
                by = count(right)
                return ast.Call(node.func, [simplify(left), by], []) if by.value else simplify(left)
        raise FormulaError(
            f"{ast.unparse(node)!r} is beyond an accumulator; use + and -, and with a constant"
            f" * & << >> and {_UNSIGNED_SHIFT}, and leave the rest to a `store` recipe"
        )

    def count(node: ast.expr) -> ast.Constant:
        if (value := _constant(simplify(node))) is None or not 0 <= value < bits:
            found = "not a constant" if value is None else value
            raise FormulaError(f"the count {ast.unparse(node)!r} is {found}; use 0 to {bits - 1}")
        return ast.Constant(value)

    for step in steps:
        names, expression = assignment(step)
        if len(names) != 1:
            raise FormulaError(f"{step!r} must set one name")
        for node in ast.walk(expression):
            if isinstance(node, ast.Name) and node.id in {"sum", "word", "x"} - known - {
                *parameters
            }:
                raise FormulaError(f"{node.id!r} is not set here; {suggest(node.id, known)}")
        value = simplify(expression)
        if _constant(value) is not None:
            raise FormulaError(f"{step!r} gives a constant; write that where it is used")
        result.append(f"{names[0]} = {ast.unparse(value)}")
        known.add(names[0])
    return result


def _constant(node: ast.expr) -> int | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, int) else None


def on_integers(steps: Sequence[str], bits: int) -> Callable[[Mapping[str, int]], dict[str, int]]:
    """Runs simplified steps as a lane would."""
    parsed = [assignment(step) for step in steps]

    def value(node: ast.expr, names: Mapping[str, int]) -> int:
        match node:
            case ast.Name(id=name):
                result = names[name]
            case ast.BinOp(left=left, op=op, right=right):
                result = _OPERATORS[type(op)](value(left, names), value(right, names))
            case ast.Call(args=[left, right]):
                result = value(left, names) % (1 << bits) >> value(right, names)
            case _:
                result = integer(node, {})
        return wrapped(result, bits, signed=True)

    def run(given: Mapping[str, int]) -> dict[str, int]:
        names = {name: wrapped(x, bits, signed=True) for name, x in given.items()}
        for (name,), expression in parsed:
            names[name] = value(expression, names)
        return names

    return run
