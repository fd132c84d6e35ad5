"""What a butterfly multiplies by: a constant times powers of its twiddles, mod q."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...formula import FormulaError, centered, evaluate, integer

TWIDDLES = ("w", "w1", "w2", "w3")


@dataclass(frozen=True)
class Monomial:
    q: int
    factor: int = 1
    powers: tuple[int, ...] = (0,) * len(TWIDDLES)

    def __mul__(self, other: "Monomial") -> "Monomial":
        powers = tuple(a + b for a, b in zip(self.powers, other.powers, strict=True))
        return Monomial(self.q, self.factor * other.factor % self.q, powers)

    def __pow__(self, exponent: int) -> "Monomial":
        powers = tuple(power * exponent for power in self.powers)
        return Monomial(self.q, pow(self.factor, exponent, self.q), powers)

    def at(self, twiddles: Sequence[int]) -> int:
        value = self.factor
        for twiddle, power in zip(twiddles, self.powers, strict=False):
            if power:
                value = value * pow(twiddle, power, self.q) % self.q
        return value

    def times(self, name: str) -> str:
        """As a term of a sum, with its sign."""
        factor = centered(self.factor, self.q)
        parts = [*([str(abs(factor))] if abs(factor) != 1 else []), name]
        for twiddle, power in zip(TWIDDLES, self.powers, strict=True):
            parts += [twiddle if power == 1 else f"{twiddle}**{power}"] if power else []
        return f"{'-' if factor < 0 else '+'} {'*'.join(parts)}"


def monomial(node: ast.expr, q: int, constants: Mapping[str, int]) -> Monomial:
    if not any(isinstance(part, ast.Name) and part.id in TWIDDLES for part in ast.walk(node)):
        value = evaluate(node, constants)
        if not value.numerator % q or not value.denominator % q:
            raise FormulaError(f"{ast.unparse(node)!r} has no inverse mod {q}; multiply by another")
        return Monomial(q, value.numerator * pow(value.denominator, -1, q) % q)
    match node:
        case ast.Name(id=name):
            return Monomial(q, powers=tuple(int(name == twiddle) for twiddle in TWIDDLES))
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return Monomial(q, q - 1) * monomial(operand, q, constants)
        case ast.BinOp(left=left, op=ast.Mult() | ast.Div() as op, right=right):
            exponent = 1 if isinstance(op, ast.Mult) else -1
            return monomial(left, q, constants) * monomial(right, q, constants) ** exponent
        case ast.BinOp(left=left, op=ast.Pow(), right=right):
            return monomial(left, q, constants) ** integer(right, constants)
    raise FormulaError(f"mulmod cannot take {ast.unparse(node)!r}; join twiddles by *, / and **")
