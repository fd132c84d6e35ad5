"""Keccak-f[1600] on 32-bit registers, in place in memory.

A lane is bit-interleaved: one word has its even bits and the other its odd bits, so a rotation of
the lane is a rotation of each word. A lazy rotation is only noted, and done for free by whichever
instruction next reads the word.
"""

from collections.abc import Iterable, Iterator
from itertools import product
from math import lcm
from typing import NamedTuple

from ...contract import Argument, Contract
from ..operands import DataTable, Memory, Register, Step, Steps, argument, scalar
from .constants import ROTATIONS, ROUND_CONSTANTS, ROUNDS, source_of
from .keys import KeccakKeys
from .steering import Goal, Origin, steer

STATE, CONSTANTS = argument("state"), scalar("round_constants")
PERIOD = 4  # rounds, after which every word is back in its place
CARRIED = 8  # of a round's last words, which stay in registers for the next round's parity
Word = tuple[int, int, int]  # x, y, half
# Each (y, half) reads five of theta's ten words, and seven fit in registers. This order needs few
# reloads, and its last two rows feed the same five parities.
HALF_ROWS = ((1, 0), (4, 1), (2, 1), (3, 0), (0, 0), (3, 1), (2, 0), (4, 0), (1, 1), (0, 1))
WORDS = [(x, y, half) for y, x, half in product(range(5), range(5), range(2))]
CONTRACT = Contract(
    ("Keccak-f[1600]. A word's low half holds the lane's even bits, and its high half the odd.",),
    {"kind": "keccak", "states": ["state"], "interleaved": True},
    (Argument("state", "uint64", 25, "read-write"),),
    chained=True,
)


class Value(NamedTuple):
    register: Register
    pending: int = 0  # the rotation to the left that is still to do
    origin: Origin = Origin()

    def turned(self, count: int) -> "Value":
        origin = self.origin._replace(turn=self.origin.turn + count)
        return Value(self.register, (self.pending + count) % 32, origin)


def _rotated_half(count: int, half: int) -> tuple[int, int]:
    """For one half of a rotated lane: the half that it comes from, and that word's rotation."""
    source = (half - count) % 2
    return source, (count + source - half) // 2 % 32


def _source(x: int, y: int, half: int) -> tuple[Word, int]:
    """The word that rho and pi move here, and its rotation."""
    lane = source_of(x, y)
    source_half, count = _rotated_half(ROTATIONS[lane], half)
    return (*lane, source_half), count


class Halves:
    """The steps of a loop over the rounds, and the table of round constants that they need."""

    def __init__(self, kernel: KeccakKeys) -> None:
        self._laziness, self._count = kernel.lazy_rounds, lcm(kernel.rounds_per_loop, PERIOD)
        self._places = {word: number for number, word in enumerate(WORDS)}
        self._stored = dict.fromkeys(WORDS, Value(STATE))
        self._held: dict[Word, Register] = {}
        self._swapped = frozenset[int]()
        self._constant_rotations: dict[tuple[int, int], int] = {}

        # However words are rotated when the loop starts, they end it the same way. One pass later,
        # so do the names of the registers that carry words into the next iteration.
        self._plan_rounds()
        self._plan_rounds()
        self._swapped = steer(self._xors, self._goals)
        self._plan_rounds()
        self.rounds = self._plan_rounds()
        self._rotate_state(-1)
        for word, register in self._held.items():
            self._steps.do("load", register, self._place(word))
        self.before = self._steps.take()
        self._rotate_state(1)
        self.after = self._steps.take()

    @property
    def table(self) -> DataTable:
        words = []
        for number, half in product(range(ROUNDS), range(2)):
            word = sum((ROUND_CONSTANTS[number] >> 2 * bit + half & 1) << bit for bit in range(32))
            count = self._constant_rotations[number % self._count, half]
            words.append((word >> count | word << 32 - count) % 2**32)
        return DataTable("round_constants", 32, (*words, 0, 0))

    def _plan_rounds(self) -> tuple[tuple[Step, ...], ...]:
        self._steps = Steps()
        self._xors: list[tuple[Origin, Origin]] = []
        self._goals: list[Goal] = []
        return tuple(self._round(number) for number in range(self._count))

    def _rotate_state(self, direction: int) -> None:
        for word, (_, pending, _) in self._stored.items():
            if pending:
                value = Value(
                    self._steps.value("load", self._place(word)), direction * pending % 32
                )
                self._steps.do("store", self._place(word), self._settle(value).register)

    def _round(self, number: int) -> tuple[Step, ...]:
        last = number == self._count - 1
        settles = self._laziness == "none" or (
            self._laziness == "three-in-four" and number % PERIOD == PERIOD - 1
        )
        effects = self._theta_effects()
        if last and not settles:
            effects = {column: self._settle(value) for column, value in effects.items()}
        places, stored = {}, {}
        for y, half in HALF_ROWS:
            row = self._theta_rho(y, half, effects)
            for x, value in enumerate(self._chi(row, settles)):
                if (x, y) == (0, 0):
                    self._constant_rotations[number, half] = value.pending
                    constant = self._steps.value("load", Memory(CONSTANTS, 8 * number + 4 * half))
                    value = value._replace(
                        register=self._steps.value("xor_rotated", value.register, constant, 0)
                    )
                # A half row overwrites the five words that it read.
                replaced = _source((2 * x + 3 * y) % 5, y, half)[0]
                self._steps.do("store", self._place(replaced), value.register)
                places[x, y, half] = self._places[replaced]
                stored[x, y, half] = Value(value.register) if settles else value
        self._places, self._stored = places, stored
        self._held = {word: stored[word].register for word in list(stored)[-CARRIED:]}
        return self._steps.take()

    def _theta_effects(self) -> dict[tuple[int, int], Value]:
        """First the five parities that carried words have begun. Each of the rest lies between two
        of those in a cycle, and gives an effect with either."""
        cycle = [(2 * step % 5, (HALF_ROWS[-1][1] + step) % 2) for step in range(10)]
        parities: dict[tuple[int, int], Value] = {}
        carried, effects = list(self._held), {}

        def add(words: Iterable[Word]) -> None:
            for word in words:
                value, column = self._fetch(word), word[::2]
                parities[column] = (
                    self._xor(parities[column], value) if column in parities else value
                )

        def effect(left: tuple[int, int], right: tuple[int, int]) -> None:
            turned = parities[right].turned(_rotated_half(1, left[1])[1])
            effects[(left[0] + 1) % 5, left[1]] = self._xor(parities[left], turned)

        add(carried)
        add(
            word
            for x, half in cycle[::2]
            for y in range(5)
            if (word := (x, y, half)) not in carried
        )
        for step in range(1, 10, 2):
            x, half = column = cycle[step]
            add((x, y, half) for y in range(5))
            effect(cycle[step - 1], column)
            effect(column, cycle[(step + 1) % 10])
        return effects

    def _theta_rho(self, y: int, half: int, effects: dict[tuple[int, int], Value]) -> list[Value]:
        sources = [_source(x, y, half) for x in range(5)]
        words = [self._fetch(word) for word, _ in sources]
        sums = [self._xor(effects[w[::2]], v) for (w, _), v in zip(sources, words, strict=True)]
        return [value.turned(count) for value, (_, count) in zip(sums, sources, strict=True)]

    def _chi(self, row: list[Value], settles: bool) -> Iterator[Value]:
        """a ^ (~b & c) has the rotation of a or of c, so three settled words settle all five."""
        if settles:
            choices = [[(x + step) % 5 for step in (0, 1, 2)] for x in range(5)]
            self._goals.append([[row[x].origin for x in some] for some in choices])
            chosen = min(choices, key=lambda some: sum(bool(row[x].pending) for x in some))
            row = [self._settle(value) if x in chosen else value for x, value in enumerate(row)]
        for x, a in enumerate(row):
            b, c = row[(x + 1) % 5], row[(x + 2) % 5]
            count = (b.pending - c.pending) % 32
            masked = self._steps.value("and_not_rotated", c.register, b.register, count)
            terms = a, c._replace(register=masked)
            yield self._xor(*(terms[::-1] if settles and a.pending else terms))

    def _xor(self, a: Value, b: Value) -> Value:
        origin = Origin(len(self._xors))
        self._xors.append((a.origin, b.origin))
        if origin.xor in self._swapped:
            a, b = b, a
        count = (b.pending - a.pending) % 32
        register = self._steps.value("xor_rotated", a.register, b.register, count)
        return Value(register, a.pending, origin)

    def _settle(self, value: Value) -> Value:
        register, pending, _ = value
        return Value(self._steps.value("rotate", register, pending)) if pending else value

    def _fetch(self, word: Word) -> Value:
        register = self._held.pop(word, None) or self._steps.value("load", self._place(word))
        return self._stored[word]._replace(register=register)

    def _place(self, word: Word) -> Memory:
        return Memory(STATE, 4 * self._places[word])
