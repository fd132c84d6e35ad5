"""What steps on one value make of it, such as a halving or a conditional correction.

The steps run on linear forms, for even and for odd values. Where a comparison could go either
way, the value's range is cut in two.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from math import ceil, floor
from typing import NamedTuple

from ...contract import Interval
from ..operands import Register, Step
from ..shared.lanes import wrapped
from ..shared.recipe import Expander, Value

MAX_RUNS = 1000
OPERATIONS = (
    *("add", "sub", "mul", "mul_high", "mul_high_unsigned", "mul_round", "abs"),
    *("shift_left", "shift_right", "shift_right_unsigned"),
    *("bit_and", "and_not", "bit_or", "bit_xor", "greater", "min", "max", "min_unsigned"),
)

# A factor for each of: "half", the value without its last bit; 1; and remainders of shifts.
_Form = dict[Hashable, Fraction]


class Effect(NamedTuple):
    factor: int  # the result is congruent to the value times this
    range: Interval


@dataclass(frozen=True)
class Unary:
    """Steps whose first operand is their result, and which read nothing but `source`."""

    source: Register
    steps: tuple[Step, ...]
    q: int
    bits: int

    def effect(self, operand: Interval) -> Effect | None:
        """None if the result is not one multiple of the value throughout this range."""
        return _effect(self, operand)

    def emit(self, expander: Expander, value: Register) -> Register:
        values: dict[object, Value] = {self.source: value}
        for step in self.steps:
            result, *operands = step.operands
            inputs = {
                name: values[x] if x in values else _number(x, self.bits)
                for name, x in zip("xy", operands, strict=False)
            }
            values[result] = expander.expand([f"z = {step.op}({', '.join(inputs)})"], inputs)["z"]
        return expander.in_lanes(values[result])


def _number(operand: object, bits: int) -> int:
    """A shift's count, or what each lane of a constant holds."""
    number = operand.word if isinstance(operand, Register) else operand
    assert isinstance(number, int)
    return wrapped(number, bits, signed=True)


class _Undecided(Exception):
    pass


@cache
def _effect(unary: Unary, operand: Interval) -> Effect | None:
    pending = [
        (odd, Interval(operand.low - odd + 1 >> 1, operand.high - odd >> 1)) for odd in (0, 1)
    ]
    found: Effect | None = None
    for _ in range(MAX_RUNS):
        if not pending:
            return found
        odd, halves = pending.pop()
        if halves.low > halves.high:
            continue
        try:
            effect = _Run(unary, odd, halves).effect()
        except _Undecided:
            middle = halves.low + halves.high >> 1
            pending += [
                (odd, Interval(halves.low, middle)),
                (odd, Interval(middle + 1, halves.high)),
            ]
            continue
        if not effect or (found and found.factor != effect.factor):
            return None
        found = Effect(effect.factor, effect.range | (found or effect).range)
    return None


class _Run:
    def __init__(self, unary: Unary, odd: int, halves: Interval) -> None:
        self._unary, self._odd, self._bits = unary, odd, unary.bits
        self._ranges: dict[Hashable, Interval] = {"half": halves, 1: Interval(1, 1)}

    def effect(self) -> Effect | None:
        given = _sum((2, {"half": Fraction(1)}), (self._odd, _constant(1)))
        values: dict[object, _Form] = {self._unary.source: given}
        for step in self._unary.steps:
            result, *operands = step.operands
            read = [
                values[x] if x in values else _constant(_number(x, self._bits)) for x in operands
            ]
            values[result] = form = self._apply(step.op, read)
        return self._multiple(form) or self._multiple(self._held(form))

    def _multiple(self, form: _Form) -> Effect | None:
        q = self._unary.q
        residues = {x: c.numerator * pow(c.denominator, -1, q) % q for x, c in form.items()}
        factor = residues.pop("half", 0) * pow(2, -1, q) % q
        if residues.pop(1, 0) != factor * self._odd or any(residues.values()):
            return None
        return Effect(factor, self._range(form))

    def _apply(self, op: str, operands: Sequence[_Form]) -> _Form:
        x, y = operands[0], operands[-1]
        match op:
            case "add" | "sub":
                return _sum((1, x), (1 if op == "add" else -1, y))
            case "mul":
                return _sum((self._fixed(y), x)) if self._is_fixed(y) else _sum((self._fixed(x), y))
            case "shift_left":
                return _sum((1 << self._fixed(y), x))
            case "shift_right" | "shift_right_unsigned":
                return self._floor(self._held(x, op == "shift_right"), self._fixed(y))
            case "bit_and":
                return self._masked(x, y) if self._is_fixed(y) else self._masked(y, x)
            case "and_not":
                return self._apply("bit_and", [x, _sum((-1, y), (-1, _constant(1)))])
            case "bit_or":
                return _constant(self._fixed(x) | self._fixed(y))
            case "bit_xor":
                return _constant(self._fixed(x) ^ self._fixed(y))
            case "mul_high" | "mul_high_unsigned":
                held = [self._held(z, op == "mul_high") for z in (x, y)]
                return self._floor(self._apply("mul", held), self._bits)
            case "mul_round":
                product = self._apply("mul", [self._held(x), self._held(y)])
                return self._floor(
                    _sum((1, product), (1, _constant(1 << self._bits - 2))), self._bits - 1
                )
            case "abs":
                return _sum((-1 if self._less(self._held(x), {}) else 1, self._held(x)))
            case "greater":
                return _constant(-self._less(self._held(y), self._held(x)))
            case "min" | "max" | "min_unsigned":
                x, y = (self._held(z, op != "min_unsigned") for z in (x, y))
                return x if self._less(x, y) != (op == "max") else y
        raise AssertionError(op)

    def _range(self, form: _Form) -> Interval:
        ends = [sorted(c * end for end in self._ranges[x]) for x, c in form.items()]
        return Interval(ceil(sum(end[0] for end in ends)), floor(sum(end[1] for end in ends)))

    def _is_fixed(self, form: _Form) -> bool:
        return form.keys() <= {1}

    def _fixed(self, form: _Form) -> int:
        low, high = self._range(form)
        if low != high:
            raise _Undecided
        return low

    def _less(self, x: _Form, y: _Form) -> bool:
        low, high = self._range(_sum((1, x), (-1, y)))
        if low < 0 <= high:
            raise _Undecided
        return high < 0

    def _held(self, form: _Form, signed: bool = True) -> _Form:
        """The integer that a lane's bits stand for."""
        size, least = 1 << self._bits, Interval.of_type(self._bits, signed).low
        form = {x: c for x, c in form.items() if c % size}
        first, last = ((end - least) // size for end in self._range(form))
        if first != last:
            raise _Undecided
        return _sum((1, form), (-first, _constant(size)))

    def _floor(self, form: _Form, shift: int) -> _Form:
        size, (low, high) = 1 << shift, self._range(form)
        if all(c % size == 0 for x, c in form.items() if x != 1):
            remainder = _constant(form.get(1, 0) % size)
        elif low >> shift == high >> shift:
            return _constant(low >> shift)
        elif (low >> shift, high >> shift) == (-1, 0) and shift == self._bits - 1:  # a sign
            raise _Undecided
        else:
            name = frozenset(form.items()), shift
            self._ranges[name], remainder = Interval(0, size - 1), {name: Fraction(1)}
        return _sum((Fraction(1, size), form), (Fraction(-1, size), remainder))

    def _masked(self, form: _Form, mask: _Form) -> _Form:
        bits = self._fixed(self._held(mask))
        if self._is_fixed(form):
            return _constant(self._fixed(form) & bits)
        if bits < 0:
            return _sum((1, form), (-1, self._masked(form, _constant(~bits))))
        if bits & bits + 1:
            raise _Undecided
        kept = bits.bit_length()
        return _sum((1, form), (-1 << kept, self._floor(form, kept))) if bits else {}


def _constant(value: int | Fraction) -> _Form:
    return {1: Fraction(value)} if value else {}


def _sum(*terms: tuple[int | Fraction, _Form]) -> _Form:
    total: _Form = {}
    for factor, form in terms:
        for x, c in form.items():
            total[x] = total.get(x, 0) + factor * c
    return {x: c for x, c in total.items() if c}
