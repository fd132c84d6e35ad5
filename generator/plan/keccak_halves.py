"""Keccak-f[1600] on 32-bit registers, in place in memory.

A lane is bit-interleaved: one word has its even bits and the other its odd bits, so a rotation of
the lane is a rotation of each word. A lazy rotation is only noted, and done for free by whichever
instruction next reads the word.
"""

from collections.abc import Iterator
from itertools import pairwise, product
from math import lcm
from typing import NamedTuple

from ..contract import Argument, Contract
from ..describe.kernels import Keccak
from .keccak_constants import ROTATIONS, ROUND_CONSTANTS, ROUNDS, source_of
from .operands import DataTable, Memory, Register, Step, Steps, argument, scalar

STATE, CONSTANTS = argument("state"), scalar("round_constants")
PERIOD = 4  # rounds, after which every word is back in its place
CARRIED = 8  # of a round's last words, which stay in registers for the next round's parity
Word = tuple[int, int, int]  # x, y, half
HalfRow = tuple[int, int]  # y, half
WORDS = [(x, y, half) for y, x, half in product(range(5), range(5), range(2))]
CONTRACT = Contract(
    ("Keccak-f[1600]. A word's low half holds the lane's even bits, and its high half the odd.",),
    {"kind": "keccak", "states": ["state"], "interleaved": True},
    (Argument("state", "uint64", 25, "read-write"),),
)


class Value(NamedTuple):
    register: Register
    pending: int = 0  # the rotation to the left that is still to do


def _rotated_half(count: int, half: int) -> tuple[int, int]:
    """For one half of a rotated lane: the half that it comes from, and that word's rotation."""
    source = (half - count) % 2
    return source, (count + source - half) // 2 % 32


def _source(x: int, y: int, half: int) -> tuple[Word, int]:
    """The word that rho and pi move here, and its rotation."""
    lane = source_of(x, y)
    source_half, count = _rotated_half(ROTATIONS[lane], half)
    return (*lane, source_half), count


def _half_rows() -> list[HalfRow]:
    """In an order where neighbours share most of theta's ten words: not all fit in registers."""
    needs = {
        row: {_source(x, *row)[0][::2] for x in range(5)} for row in product(range(5), range(2))
    }

    def nearest_first(start: HalfRow) -> list[HalfRow]:
        path = [start]
        while rest := [row for row in needs if row not in path]:
            path.append(min(rest, key=lambda row: len(needs[row] - needs[path[-1]])))
        return path

    paths = map(nearest_first, needs)
    return min(paths, key=lambda path: sum(len(needs[b] - needs[a]) for a, b in pairwise(path)))


class Halves:
    """The steps of a loop over the rounds, and the table of round constants that they need."""

    def __init__(self, kernel: Keccak) -> None:
        self._laziness, self._count = kernel.lazy_rounds, lcm(kernel.rounds_per_loop, PERIOD)
        self._steps, self._rows = Steps(), _half_rows()
        self._places = {word: number for number, word in enumerate(WORDS)}
        self._pending = dict.fromkeys(WORDS, 0)
        self._held: dict[Word, Register] = {}
        self._constant_rotations: dict[tuple[int, int], int] = {}

        # However words are rotated when the loop starts, they end it the same way.
        self._plan_rounds()
        self.before = self._rotate_state(-1)
        self.rounds = self._plan_rounds()
        self.after = self._rotate_state(1)

    @property
    def table(self) -> DataTable:
        words = []
        for number, half in product(range(ROUNDS), range(2)):
            word = sum((ROUND_CONSTANTS[number] >> 2 * bit + half & 1) << bit for bit in range(32))
            count = self._constant_rotations[number % self._count, half]
            words.append((word >> count | word << 32 - count) % 2**32)
        return DataTable("round_constants", 32, (*words, 0, 0))

    def _plan_rounds(self) -> tuple[tuple[Step, ...], ...]:
        self._held = {}
        return tuple(self._round(number) for number in range(self._count))

    def _rotate_state(self, direction: int) -> tuple[Step, ...]:
        for word, pending in self._pending.items():
            if pending:
                value = Value(
                    self._steps.value("load", self._place(word)), direction * pending % 32
                )
                self._steps.do("store", self._place(word), self._settle(value).register)
        return self._steps.take()

    def _round(self, number: int) -> tuple[Step, ...]:
        last = number == self._count - 1
        settles = self._laziness == "none" or (
            self._laziness == "three-in-four" and number % PERIOD == PERIOD - 1
        )
        effects = self._theta_effects()
        if last and not settles:
            effects = {column: self._settle(value) for column, value in effects.items()}
        places, pending, made = {}, {}, []
        for y, half in self._rows:
            row = self._theta_rho(y, half, effects)
            for x, value in enumerate(self._chi(row, settles)):
                if (x, y) == (0, 0):
                    self._constant_rotations[number, half] = value.pending
                    constant = self._steps.value("load", Memory(CONSTANTS, 8 * number + 4 * half))
                    value = self._xor(value, Value(constant, value.pending))
                # A half row overwrites the five words that it read.
                replaced = _source((2 * x + 3 * y) % 5, y, half)[0]
                self._steps.do("store", self._place(replaced), value.register)
                places[x, y, half], pending[x, y, half] = self._places[replaced], value.pending
                made.append(((x, y, half), value.register))
        self._places, self._pending, self._held = places, pending, dict(made[-CARRIED:])
        return self._steps.take()

    def _theta_effects(self) -> dict[tuple[int, int], Value]:
        """Each parity feeds two effects, so going round that cycle frees it soonest."""
        carried = {word: self._fetch(word) for word in list(self._held)}
        cycle = [(2 * step % 5, step % 2) for step in range(10)]
        parities, effects = {}, {}
        for x, half in cycle:
            words = sorted(((x, y, half) for y in range(5)), key=lambda w: w not in carried)
            values = (carried.get(word) or self._fetch(word) for word in words)
            parities[x, half] = next(values)
            for value in values:
                parities[x, half] = self._xor(parities[x, half], value)
            for left, right in zip(cycle, cycle[1:] + cycle[:1], strict=True):
                if (x, half) in (left, right) and {left, right} <= parities.keys():
                    register, pending = parities[right]
                    turned = Value(register, pending + _rotated_half(1, left[1])[1])
                    effects[(left[0] + 1) % 5, left[1]] = self._xor(parities[left], turned)
        return effects

    def _theta_rho(self, y: int, half: int, effects: dict[tuple[int, int], Value]) -> list[Value]:
        sources = [_source(x, y, half) for x in range(5)]
        words = [self._fetch(word) for word, _ in sources]
        sums = [self._xor(effects[w[::2]], v) for (w, _), v in zip(sources, words, strict=True)]
        return [
            Value(register, (pending + count) % 32)
            for (register, pending), (_, count) in zip(sums, sources, strict=True)
        ]

    def _chi(self, row: list[Value], settles: bool) -> Iterator[Value]:
        """a ^ (~b & c) has the rotation of a or of c, so three settled words settle all five."""
        if settles:
            choices = [{(x + step) % 5 for step in (0, 1, 2)} for x in range(5)]
            chosen = min(choices, key=lambda some: sum(bool(row[x].pending) for x in some))
            row = [self._settle(value) if x in chosen else value for x, value in enumerate(row)]
        for x, a in enumerate(row):
            b, c = row[(x + 1) % 5], row[(x + 2) % 5]
            count = (b.pending - c.pending) % 32
            masked = self._steps.value("and_not_rotated", c.register, b.register, count)
            terms = a, Value(masked, c.pending)
            yield self._xor(*(terms[::-1] if settles and a.pending else terms))

    def _xor(self, a: Value, b: Value) -> Value:
        count = (b.pending - a.pending) % 32
        return Value(self._steps.value("xor_rotated", a.register, b.register, count), a.pending)

    def _settle(self, value: Value) -> Value:
        return Value(self._steps.value("rotate", *value)) if value.pending else value

    def _fetch(self, word: Word) -> Value:
        register = self._held.pop(word, None) or self._steps.value("load", self._place(word))
        return Value(register, self._pending[word])

    def _place(self, word: Word) -> Memory:
        return Memory(STATE, 4 * self._places[word])
