"""Formulas in descriptions: Python's expression syntax over exact fractions, without `eval`."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from fractions import Fraction

from .errors import suggest

MAX_BITS = 4096
MAX_LENGTH = 500
MAX_DEPTH = 100


class FormulaError(ValueError):
    """The caller adds the file and the key."""


def whole(value: Fraction | int) -> int:
    if value.denominator != 1:
        raise FormulaError(f"{value} is not a whole number; use //, round, floor or ceil")
    return int(value)


def centered(value: int, modulus: int) -> int:
    """The representative in (-modulus/2, modulus/2]."""
    value %= modulus
    return value - modulus if 2 * value > modulus else value


def bit_reversed(value: int, bits: int) -> int:
    return int(f"{value:0{bits}b}"[::-1], 2)


def _bits(value: Fraction) -> int:
    return max(abs(value.numerator), value.denominator).bit_length()


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    if (_bits(base) - 1) * abs(exponent) > MAX_BITS:
        raise FormulaError(f"it exceeds {MAX_BITS} bits")
    return base ** whole(exponent)


_OPERATORS: dict[type[ast.operator], Callable[[Fraction, Fraction], Fraction | int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.LShift: lambda a, b: a * _power(Fraction(2), b),
    ast.RShift: lambda a, b: a // _power(Fraction(2), b),
}
FUNCTIONS: dict[str, Callable[..., Fraction | int]] = {
    "abs": abs,
    "min": min,
    "max": max,
    "floor": math.floor,
    "ceil": math.ceil,
    "round": lambda x: math.floor(x + Fraction(1, 2)),
    "centered": lambda x, modulus: centered(whole(x), whole(modulus)),
    "inverse": lambda x, modulus: pow(whole(x), -1, whole(modulus)),
    "bit_length": lambda x: whole(x).bit_length(),
}


def parse(text: str) -> ast.stmt:
    if len(text) > MAX_LENGTH:
        raise FormulaError(f"longer than {MAX_LENGTH} characters; split it")
    try:
        (statement,) = ast.parse(text.strip()).body
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        raise FormulaError(f"cannot read {text!r}; write one Python-style formula") from None
    if _depth(statement) > MAX_DEPTH:
        raise FormulaError(f"nests more than {MAX_DEPTH} deep; split it")
    return statement


def _depth(node: ast.AST) -> int:
    level, depth = [node], 0
    while level := [child for parent in level for child in ast.iter_child_nodes(parent)]:
        depth += 1
    return depth


def _expression(text: str) -> ast.expr:
    statement = parse(text)
    if not isinstance(statement, ast.Expr):
        raise FormulaError(f"{text!r} is not an expression")
    return statement.value


def evaluate(node: ast.expr | str | int, names: Mapping[str, int]) -> Fraction:
    match node:
        case str():
            return evaluate(_expression(node), names)
        case int(value) | ast.Constant(value=int(value)):
            return Fraction(value)
        case ast.Name(id=name):
            if name not in names:
                raise FormulaError(f"unknown name {name!r}; {suggest(name, names)}")
            return Fraction(names[name])
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -evaluate(operand, names)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _apply(node, _OPERATORS[type(op)], [left, right], names)
        case ast.Call(func=ast.Name(id=name), args=args, keywords=[]):
            if name not in FUNCTIONS:
                raise FormulaError(f"unknown function {name!r}; {suggest(name, FUNCTIONS)}")
            return _apply(node, FUNCTIONS[name], args, names)
    raise FormulaError(f"{ast.unparse(node)!r} is not allowed; use whole numbers and arithmetic")


def _apply(
    node: ast.expr,
    function: Callable[..., Fraction | int],
    operands: list[ast.expr],
    names: Mapping[str, int],
) -> Fraction:
    values = [evaluate(operand, names) for operand in operands]
    try:
        if _bits(value := Fraction(function(*values))) > MAX_BITS:
            raise FormulaError(f"it exceeds {MAX_BITS} bits")
        return value
    except (ArithmeticError, TypeError, ValueError) as error:
        reason = error if isinstance(error, FormulaError) else "check its operands"
        raise FormulaError(f"{ast.unparse(node)!r} has no value: {reason}") from None


def integer(formula: ast.expr | str | int, names: Mapping[str, int]) -> int:
    return whole(evaluate(formula, names))


def compiled(text: str) -> Callable[[Mapping[str, int]], Fraction]:
    """Parses once, for a formula that is evaluated for every twiddle."""
    node = _expression(text)
    return lambda names: evaluate(node, names)


def specialise(text: str, names: Mapping[str, int]) -> str:
    """Replaces each part that depends on `names` alone by its value."""

    class Fold(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            if not isinstance(node, ast.expr):
                return self.generic_visit(node)
            try:
                return _expression(str(integer(node, names)))
            except FormulaError:
                return self.generic_visit(node)

    return ast.unparse(Fold().visit(_expression(text)))
