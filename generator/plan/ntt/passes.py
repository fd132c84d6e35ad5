"""One pass of an NTT over memory: a loop that loads some vectors, runs layers and stores them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce

from ...contract import Interval
from ..operands import Memory, Register, Steps
from ..shared.barrett import Reduces, cheapest
from ..shared.elements import Elements
from ..shared.layout import Layout, Leg
from ..shared.modular import Factors, Multiplier, TwiddleTable
from .butterfly import Arithmetic, ButterflyProgram

Visit = tuple[int, Sequence[int]]  # a layer of the pass, and the tile's vectors that go through it
_Map = Callable[[Register], Register]


class OverflowAt(Exception):
    """No reduction keeps a value within its lane."""

    def __init__(self, reached: Interval) -> None:
        self.reached = reached


@dataclass(frozen=True)
class Tile:
    """The coefficients of one iteration: 2^bits vectors, `stride` coefficients apart."""

    n: int
    lanes: int
    stride: int
    bits: int

    @property
    def vectors(self) -> int:
        return 1 << self.bits

    @property
    def span(self) -> int:
        return self.stride << self.bits

    @property
    def origins(self) -> list[int]:
        """The first coefficient of each iteration."""
        blocks, columns = range(0, self.n, self.span), range(0, self.stride, self.lanes)
        return [block + column for block in blocks for column in columns]

    def apart(self, distance: int) -> int:
        """The difference between the numbers of a butterfly's two vectors."""
        return max(1, distance // self.stride)

    def depth_first(self, distances: Sequence[int], splits_first: bool) -> Iterator[Visit]:
        """Finishes each half of the tile before the next, so that few values are live at once.

        The first layer leaves two independent halves, or else the last layer joins two. Splitting
        on the side of the multiplication keeps the butterflies of one twiddle together.
        """

        def visits(layers: range, vectors: Sequence[int]) -> Iterator[Visit]:
            if not layers:
                return
            layer, rest = (layers[0], layers[1:]) if splits_first else (layers[-1], layers[:-1])
            apart = self.apart(distances[layer])
            lower = [vector for vector in vectors if not vector & apart]
            pairs = [(layer, (vector, vector + apart)) for vector in lower]
            halves = [*visits(rest, lower), *visits(rest, [vector + apart for vector in lower])]
            yield from pairs + halves if splits_first else halves + pairs

        return visits(range(len(distances)), range(self.vectors))


@dataclass(frozen=True)
class Rules:
    q: int
    butterfly: ButterflyProgram
    multiplier: Multiplier
    elements: Elements
    scaler: Multiplier  # for the factors outside the butterflies
    reducers: tuple[Reduces, ...]  # the cheapest first; without any, scale by one
    may_reduce: bool


class PassBuilder:
    """Follows each vector's register, coefficients and range through the pass."""

    def __init__(
        self, tile: Tile, rules: Rules, table: TwiddleTable, ranges: list[Interval], layout: Layout
    ) -> None:
        self.steps = Steps()
        self._tile, self._rules, self._table = tile, rules, table
        self._ranges = ranges  # of every coefficient; it goes on from pass to pass
        self._origins = tile.origins
        self._layout = layout
        self._registers: dict[int, Register] = {}

    def load(self, data: Register, vectors: Sequence[int]) -> None:
        for vector in vectors:
            self._registers[vector] = self._rules.elements.load(
                self.steps, self._place(data, vector)
            )

    def store(self, data: Register, vectors: Sequence[int]) -> None:
        for vector in vectors:
            self._rules.elements.store(
                self.steps, self._place(data, vector), self._registers[vector]
            )

    def shuffle(self, leg: Leg) -> None:
        for name in leg.shuffles:
            for vector in range(0, self._tile.vectors, 2):
                inputs = self._registers[vector], self._registers[vector + 1]
                self._registers[vector], self._registers[vector + 1] = self.steps.pair(
                    name, *inputs
                )
        self._layout = leg.layout

    def butterflies(
        self,
        distance: int,
        twiddle: Callable[[int], int],
        multiplier: Multiplier,
        vectors: Sequence[int],
    ) -> int:
        """Gives the bound on the results."""
        apart = self._tile.apart(distance)
        for a in vectors:
            if not a & apart:
                self._butterfly(a, a + apart, self._factors(a, twiddle), multiplier)
        return max(self._range(vector).magnitude for vector in vectors)

    def weigh(
        self, factor: Callable[[int], int], scaler: Multiplier, vectors: Sequence[int]
    ) -> None:
        for vector in vectors:
            factors = self._factors(vector, factor)
            if not _all_ones(factors):
                self._scale(vector, factors, scaler)

    def confine(self, limit: Interval, vectors: Sequence[int]) -> None:
        for vector in vectors:
            while not self._range(vector).within(limit):
                if not self._reduce(vector, limit):
                    raise OverflowAt(self._range(vector))

    def make_room(self, limit: Interval, distance: int, multiplier: Multiplier) -> None:
        """Before a last layer that multiplies first: one reduction may serve both its results."""
        apart = self._tile.apart(distance)
        for a in (vector for vector in range(self._tile.vectors) if not vector & apart):
            product = multiplier.range(self._range(a + apart), ((self._rules.q // 2,),)).magnitude
            room, before = Interval(limit.low + product, limit.high - product), self._range(a)
            if not before.within(room) and cheapest(self._rules.reducers, before, room):
                self._reduce(a, room)

    def _butterfly(self, a: int, b: int, factors: Factors, multiplier: Multiplier) -> None:
        trivial = _all_ones(factors)
        ranges = Arithmetic[Interval](
            add=lambda x, y: self._fitting(Interval(x.low + y.low, x.high + y.high)),
            sub=lambda x, y: self._fitting(Interval(x.low - y.high, x.high - y.low)),
            mulmod=lambda x: x if trivial else self._product(multiplier, x, factors),
        )
        while True:
            try:
                self._update_ranges(a, b, ranges)
                break
            except OverflowAt:
                larger_first = sorted((a, b), key=lambda vector: -self._range(vector).magnitude)
                if not any(self._reduce(vector) for vector in larger_first):
                    raise
        self._registers[a], self._registers[b] = self._butterfly_steps(
            self._registers[a], self._registers[b], factors, multiplier
        )

    def _butterfly_steps(
        self, a: Register, b: Register, factors: Factors, multiplier: Multiplier
    ) -> tuple[Register, Register]:
        butterfly, combine = self._rules.butterfly, self._rules.elements.combine

        def with_product(x: Register, y: Register, mulmod: _Map) -> tuple[Register, Register]:
            add, sub = partial(combine, self.steps, "add"), partial(combine, self.steps, "sub")
            return butterfly.apply(x, y, Arithmetic(add, sub, mulmod))

        if _all_ones(factors):
            return with_product(a, b, lambda x: x)
        if w := multiplier.power_of_two(factors):
            # A negative twiddle exchanges the two values on the side away from the multiplication.
            inputs = (b, a) if w < 0 and not butterfly.multiplies_first else (a, b)
            x, y = with_product(
                *inputs, lambda x: self.steps.value("shift_left", x, w.bit_length() - 1)
            )
            return (y, x) if w < 0 and butterfly.multiplies_first else (x, y)
        if multiplier.takes_addend and butterfly.multiplies_first:
            total = self._multiply(b, factors, multiplier, a)
            return total, self.steps.value("reflect", a, total)
        return with_product(a, b, lambda x: self._multiply(x, factors, multiplier))

    def _update_ranges(self, a: int, b: int, arithmetic: Arithmetic[Interval]) -> None:
        pairs = list(zip(self._coefficients(a), self._coefficients(b), strict=True))
        inputs = [(self._ranges[i], self._ranges[j]) for i, j in pairs]
        outputs = {both: self._rules.butterfly.apply(*both, arithmetic) for both in set(inputs)}
        for (i, j), both in zip(pairs, inputs, strict=True):
            self._ranges[i], self._ranges[j] = outputs[both]

    def _reduce(self, vector: int, limit: Interval | None = None) -> bool:
        """Reduces a vector if that is allowed and shrinks it: to within `limit`, if it can."""
        rules, before = self._rules, self._range(vector)
        ones = self._factors(vector, lambda _: 1)
        reducer = limit and cheapest(rules.reducers, before, limit)
        reducer = reducer or next(iter(rules.reducers), None)
        if not reducer and not rules.scaler.takes(before, ones):
            return False
        after = reducer.range(before) if reducer else rules.scaler.range(before, ones)
        if not rules.may_reduce or after.high - after.low >= before.high - before.low:
            return False
        if reducer:
            self._registers[vector] = reducer.apply(self.steps, self._registers[vector])
            self._set_range(vector, after)
        else:
            self._scale(vector, ones, rules.scaler)
        return True

    def _scale(self, vector: int, factors: Factors, multiplier: Multiplier) -> None:
        while not multiplier.takes(self._range(vector), factors) and self._reduce(vector):
            pass
        self._set_range(vector, self._product(multiplier, self._range(vector), factors))
        self._registers[vector] = self._multiply(self._registers[vector], factors, multiplier)

    def _multiply(
        self, value: Register, factors: Factors, multiplier: Multiplier, *addend: Register
    ) -> Register:
        twiddle = self._table.fetch(self.steps, multiplier, factors)
        macro = self._rules.elements.macro(multiplier.macro)
        return self.steps.value(macro, value, twiddle, self._rules.q, *addend)

    def _product(self, multiplier: Multiplier, operand: Interval, factors: Factors) -> Interval:
        if not multiplier.takes(operand, factors):
            raise OverflowAt(operand)
        return self._fitting(multiplier.range(operand, factors))

    def _fitting(self, interval: Interval) -> Interval:
        if not interval.within(self._rules.elements.held):
            raise OverflowAt(interval)
        return interval

    def _place(self, data: Register, vector: int) -> Memory:
        return Memory(data, self._rules.elements.lane_bytes * self._tile.stride * vector)

    def _offsets(self, vector: int) -> list[int]:
        """Of the coefficient in each lane, from the iteration's origin."""
        lanes, stride = self._tile.lanes, self._tile.stride
        if stride > lanes:
            return [vector * stride + lane for lane in range(lanes)]
        half = vector % 2 * lanes
        return [vector * lanes - half + element for element in self._layout[half : half + lanes]]

    def _coefficients(self, vector: int) -> list[int]:
        return [origin + offset for offset in self._offsets(vector) for origin in self._origins]

    def _factors(self, vector: int, factor: Callable[[int], int]) -> Factors:
        offsets = self._offsets(vector)
        return tuple(tuple(factor(origin + o) for o in offsets) for origin in self._origins)

    def _range(self, vector: int) -> Interval:
        return hull([self._ranges[index] for index in self._coefficients(vector)])

    def _set_range(self, vector: int, interval: Interval) -> None:
        for index in self._coefficients(vector):
            self._ranges[index] = interval


def hull(intervals: Sequence[Interval]) -> Interval:
    return reduce(Interval.__or__, set(intervals))


def _all_ones(factors: Factors) -> bool:
    return all(w == 1 for lanes in factors for w in lanes)
