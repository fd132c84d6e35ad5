"""Lanes on a core without vectors: one lane in a 32-bit word, or in a pair of them."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...contract import Interval
from ..operands import Register, Steps, constant
from .lanes import BITWISE, COMPARISONS, Lanes, Operand, wrapped

WORD = 32
_ANY_WORD = Interval.of_type(WORD)
_RING = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
Ranges = dict[Register, Interval]


@dataclass(frozen=True)
class Pair(Register):
    """A 64-bit lane. It prints as its low word."""

    high: Register = field(kw_only=True)

    @staticmethod
    def of(low: Register, high: Register) -> "Pair":
        return Pair(low.name, high=high)

    @staticmethod
    def extending(steps: Steps, low: Register, signed: bool) -> "Pair":
        return Pair.of(low, steps.value("shift_right", low, WORD - 1) if signed else constant([0]))

    @property
    def low(self) -> Register:
        return Register(self.name)


def lanes_in_words(steps: Steps, bits: int, ranges: Ranges) -> "WordLanes":
    kind = WordLanes if bits == WORD else PairedLanes if bits > WORD else ShortLanes
    return kind(steps, bits, ranges=ranges)


@dataclass(frozen=True)
class WordLanes(Lanes):
    ranges: Ranges = field(default_factory=dict)  # of whole words, read as signed

    def wider(self) -> "WordLanes":
        return lanes_in_words(self.steps, 2 * self.bits, self.ranges)

    @property
    def _words(self) -> "WordLanes":
        return WordLanes(self.steps, WORD)

    def widen(self, a: Operand, signed: bool) -> tuple[Register, ...]:
        return (Pair.extending(self.steps, self.register(a), signed),)

    def narrow(self, parts: Sequence[Operand]) -> Register:
        return Register(self.wider().register(parts[0]).name)

    def _digit_bits(self, count: int) -> int:
        """A digit of every entry must fit one word."""
        return min(8, WORD >> (count - 1).bit_length())

    def _look_up_digits(self, digits: list[int], index: Register) -> tuple[Register, int]:
        size, words = self._digit_bits(len(digits)), self._words
        table = constant([sum(digit << size * place for place, digit in enumerate(digits))])
        count = words.apply("shift_left", index, size.bit_length() - 1)
        shifted = self.steps.value("shift_right_by", table, count)
        digit = words.apply("bit_and", shifted, (1 << size) - 1)
        self.ranges[digit] = Interval(0, max(digits))
        return digit, 0


@dataclass(frozen=True)
class ShortLanes(WordLanes):
    """The bits above a lane may hold anything. They are set only for an operation that reads
    them, and only if the word's range does not show that they are right already."""

    lacks = ("rotate_left",)

    def assume(self, register: Register, interval: Interval) -> None:
        self.ranges[register] = interval

    def register(self, value: Operand) -> Register:
        if isinstance(value, Register):
            return value
        return self._noted(constant([self._fitting(value)]), value, value)

    def zero_extended(self, value: Operand) -> Register:
        return self._extended(value, signed=False)

    def condition(self, value: Operand) -> Register:
        return self._extended(value, signed=True)

    def widen(self, a: Operand, signed: bool) -> tuple[Register, ...]:
        return (self._extended(a, signed),)

    def apply(self, op: str, a: Operand, *others: Operand) -> Register:
        if op in _RING or op in BITWISE:
            return self._on_words(op, *map(self.register, (a, *others)))
        match op, others:
            case "shift_left", [int(count)]:
                low, high = self._range(word := self.register(a))
                return self._noted(self._words.apply(op, word, count), low << count, high << count)
            case "shift_right" | "shift_right_unsigned", [int(count)]:
                return self._field(self.register(a), count, signed=op == "shift_right")
            case "mul_high" | "mul_high_unsigned" | "mul_round", [b]:
                return self._high_product(op, a, b)
        # Extending the sign keeps the unsigned order too.
        return self._on_words(op, *(self._extended(x, signed=True) for x in (a, *others)))

    def _range(self, word: Register) -> Interval:
        return self.ranges.get(word, _ANY_WORD)

    def _noted(self, word: Register, low: int, high: int) -> Register:
        if Interval(low, high).within(_ANY_WORD):
            self.ranges[word] = Interval(low, high)
        return word

    def _extended(self, value: Operand, signed: bool) -> Register:
        if isinstance(value, int):
            return self.register(wrapped(self._fitting(value), self.bits, signed))
        return self._field(value, 0, signed)

    def _field(self, word: Register, start: int, signed: bool) -> Register:
        """The lane's bits from `start` up."""
        known, whole = self._range(word), Interval.of_type(self.bits, signed)
        if not known.within(whole):
            known, word = whole, self.steps.value("extract", word, start, self.bits - start, signed)
        elif start:
            word = self._words.apply("shift_right", word, start)
        return self._noted(word, known.low >> start, known.high >> start)

    def _high_product(self, op: str, a: Operand, b: Operand) -> Register:
        signed, count = op != "mul_high_unsigned", self.bits - (op == "mul_round")
        product = self._on_words("mul", self._extended(a, signed), self._extended(b, signed))
        if op == "mul_round":
            product = self._on_words("add", product, self.register(1 << count - 1))
        low, high = self.ranges.get(product, Interval.of_type(WORD, signed))
        shift = "shift_right" if signed else "shift_right_unsigned"
        return self._noted(self._words.apply(shift, product, count), low >> count, high >> count)

    def _on_words(self, op: str, *words: Register) -> Register:
        return self._noted(self._words.apply(op, *words), *_result(op, *map(self._range, words)))


def _result(op: str, *operands: Interval) -> Interval:
    """A range that holds the result, before it wraps."""
    a, b = operands[0], operands[-1]
    if op in _RING:
        corners = [_RING[op](x, y) for x in a for y in b]
        return Interval(min(corners), max(corners))
    if op in COMPARISONS:
        return Interval(-1, 0)
    if op == "abs":
        return Interval(0, a.magnitude)
    if op not in BITWISE:  # it chooses one of them
        return a | b
    kept = {"bit_and": operands, "and_not": [a]}.get(op, [])
    if limits := [x.high for x in kept if x.low >= 0]:
        return Interval(0, min(limits))
    low, high = a | b
    limit = 1 << max(high, ~low).bit_length()
    return Interval(-limit if low < 0 else 0, limit - 1)


@dataclass(frozen=True)
class PairedLanes(WordLanes):
    lacks = ("abs", "min", "max", "min_unsigned")

    def register(self, value: Operand) -> Pair:
        if isinstance(value, int):
            return Pair.of(constant([self._fitting(value)]), constant([value >> WORD]))
        assert isinstance(value, Pair)
        return value

    def condition(self, value: Operand) -> Register:
        pair = self.register(value)
        return pair.low if pair.low == pair.high else self._either(pair)

    def apply(self, op: str, a: Operand, *others: Operand) -> Register:
        first, (other,) = self.register(a), others
        if op.startswith(("shift", "rotate")):
            assert isinstance(other, int)
            return self._shifted(op, first, other)
        second, words = self.register(other), self._words
        if op in BITWISE:
            low = words.apply(op, first.low, second.low)
            return Pair.of(low, words.apply(op, first.high, second.high))
        if op in _RING:
            return Pair.of(*self.steps.pair(f"{op}_pairs", first, second))
        if op == "equal":
            differences = self._either(self.register(self.apply("bit_xor", first, second)))
            mask = words.apply("equal", differences, 0)
        else:
            mask = self.steps.value(f"{op}_pairs", first, second)
        return Pair.of(mask, mask)

    def _either(self, pair: Pair) -> Register:
        return self._words.apply("bit_or", pair.low, pair.high)

    def _shifted(self, op: str, pair: Pair, count: int) -> Pair:
        """Two words' worth of bits from a row of four, where None is a word of zeros."""
        row: list[Register | None] = [pair.low, pair.high, None, None]
        if op == "shift_right":
            row[2:] = [self._words.apply(op, pair.high, WORD - 1)] * 2
        elif op != "shift_right_unsigned":
            below = row[:2] if op == "rotate_left" else row[2:]
            row, count = below + row[:2], self.bits - count
        first, start = divmod(count, WORD)
        return Pair.of(*(self._word_at(*row[i : i + 2], start=start) for i in (first, first + 1)))

    def _word_at(self, *neighbours: Register | None, start: int) -> Register:
        (low, high), words = neighbours, self._words
        if not start:
            return low or constant([0])
        low = low and words.apply("shift_right_unsigned", low, start)
        high = high and words.apply("shift_left", high, WORD - start)
        return words.apply("bit_or", low, high) if low and high else low or high or constant([0])

    def _look_up_digits(self, digits: list[int], index: Register) -> tuple[Register, int]:
        digit, excess = super()._look_up_digits(digits, self.register(index).low)
        return Pair.extending(self.steps, digit, signed=False), excess
