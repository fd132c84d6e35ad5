"""Moves elements of any width between memory and a single lane, a word at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import gcd

from ..operands import Memory, Register, Steps
from .lanes_words import WORD, Pair
from .packing import C_TYPES, too_wide


@dataclass(frozen=True)
class WordPacking:
    """A buffer as a loop sees it: in the widest aligned units that fill an iteration."""

    pointer: Register
    bits: int
    signed: bool
    lane_bits: int = WORD
    group = 1

    def fault(self, written: bool) -> str | None:
        if self.bits in C_TYPES or (not self.signed and 0 < self.bits < WORD):
            return too_wide(self.bits, self.lane_bits)
        return "use 8, 16, 32 or 64 bits, or fewer than 32 with signed = false"

    def size(self, vectors: int) -> int:
        return vectors * self.bits // 8

    def fits(self, vectors: int, read: bool, written: bool) -> bool:
        return vectors * self.bits % 8 == 0

    def load(self, steps: Steps, index: int, vectors: int) -> Register:
        if self.bits > WORD:
            return Pair.of(*(steps.value("load", place) for place in self._both_words(index)))
        value = self._load_word(steps, index, vectors)
        return Pair.extending(steps, value, self.signed) if self.lane_bits > WORD else value

    def _both_words(self, index: int) -> tuple[Memory, Memory]:
        return Memory(self.pointer, self.size(index)), Memory(self.pointer, self.size(index) + 4)

    def _load_word(self, steps: Steps, index: int, vectors: int) -> Register:
        if self.bits in (8, 16, 32):
            place = Memory(self.pointer, self.size(index))
            return steps.value("load_widened", place, self.bits, self.signed)
        unit, start = gcd(vectors * self.bits, 32), index * self.bits
        value = steps.fresh()
        for low in self._units(start, unit):
            word = self._register("in", low)
            if low >= start:
                steps.do("load_widened", word, Memory(self.pointer, low // 8), unit, False)
            width = min(low + unit, start + self.bits) - max(low, start)
            if low <= start:
                steps.do("extract", value, word, start - low, width)
            else:
                steps.do("insert", value, word, low - start, width)
        return value

    def store(self, steps: Steps, values: Sequence[Register], index: int, vectors: int) -> None:
        (value,) = values
        if isinstance(value, Pair) and self.bits > WORD:
            for place, word in zip(self._both_words(index), (value.low, value.high), strict=True):
                steps.do("store", place, word)
            return
        if self.bits in (8, 16, 32):
            steps.do("store_narrowed", Memory(self.pointer, self.size(index)), value, self.bits)
            return
        unit, start = gcd(vectors * self.bits, 32), index * self.bits
        for low in self._units(start, unit):
            word = self._register("out", low)
            if low < start:
                steps.do("bit_or", word, word, steps.value("shift_left", value, start - low))
            elif low == start:
                steps.do("copy", word, value)
            else:
                steps.do("shift_right_unsigned", word, value, low - start)
            if low + unit <= start + self.bits:
                steps.do("store_narrowed", Memory(self.pointer, low // 8), word, unit)

    def _units(self, start: int, unit: int) -> range:
        """The first bit of each unit that an element touches."""
        return range(start - start % unit, start + self.bits, unit)

    def _register(self, direction: str, low: int) -> Register:
        """Neighbouring elements find a unit under the same name."""
        return Register(f"{self.pointer.name}_{direction}{low}")
