"""One pass of an NTT over memory: a loop that loads some vectors, runs layers and stores them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

from ..contract import Interval
from .butterfly import Arithmetic, ButterflyProgram
from .layout import Layout
from .modular import Factors, Multiplier, Reducer, TwiddleTable
from .operands import Memory, Register, Steps

LANE = Interval.of_type(32)
Visit = tuple[int, Sequence[int]]  # a layer of the pass, and the slots that go through it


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
        """How many slots lie between the two vectors of a butterfly."""
        return max(1, distance // self.stride)

    def depth_first(self, distances: Sequence[int], splits_first: bool) -> Iterator[Visit]:
        """Finishes each half of the tile before the next, so that few values are live at once.

        The first layer leaves two independent halves, or else the last layer joins two. Splitting
        on the side of the multiplication keeps the butterflies that share a twiddle together.
        """

        def visits(layers: range, slots: Sequence[int]) -> Iterator[Visit]:
            if not layers:
                return
            layer, rest = (layers[0], layers[1:]) if splits_first else (layers[-1], layers[:-1])
            apart = self.apart(distances[layer])
            lower = [slot for slot in slots if not slot & apart]
            pairs = [(layer, (slot, slot + apart)) for slot in lower]
            halves = [*visits(rest, lower), *visits(rest, [slot + apart for slot in lower])]
            yield from pairs + halves if splits_first else halves + pairs

        return visits(range(len(distances)), range(self.vectors))


@dataclass(frozen=True)
class Rules:
    q: int
    butterfly: ButterflyProgram
    multiplier: Multiplier
    reducer: Reducer | None  # else multiply by one
    may_reduce: bool


class PassBuilder:
    """Follows each vector's register, coefficients and range through the pass."""

    def __init__(
        self, tile: Tile, rules: Rules, table: TwiddleTable, ranges: list[Interval], layout: Layout
    ) -> None:
        self.steps = Steps()
        self._tile, self._rules, self._table = tile, rules, table
        self._ranges = ranges  # of every coefficient; shared by all passes
        self._origins = tile.origins
        self._layout = layout
        self._registers: dict[int, Register] = {}

    def load(self, data: Register, slots: Sequence[int]) -> None:
        for slot in slots:
            self._registers[slot] = self.steps.value("load", self._place(data, slot))

    def store(self, data: Register, slots: Sequence[int]) -> None:
        for slot in slots:
            self.steps.do("store", self._place(data, slot), self._registers[slot])

    def shuffle(self, names: Sequence[str], layout: Layout) -> None:
        for name in names:
            for slot in range(0, self._tile.vectors, 2):
                inputs = self._registers[slot], self._registers[slot + 1]
                outputs = self.steps.fresh(), self.steps.fresh()
                self.steps.do(name, *outputs, *inputs)
                self._registers[slot], self._registers[slot + 1] = outputs
        self._layout = layout

    def butterflies(
        self,
        distance: int,
        twiddle: Callable[[int], int],
        multiplier: Multiplier,
        slots: Sequence[int],
    ) -> int:
        """Gives the bound on the results."""
        apart = self._tile.apart(distance)
        for a in slots:
            if not a & apart:
                self._butterfly(a, a + apart, self._factors(a, twiddle), multiplier)
        return max(self._range(slot).magnitude for slot in slots)

    def twist(self, factor: Callable[[int], int], slots: Sequence[int]) -> None:
        for slot in slots:
            factors = self._factors(slot, factor)
            if not _all_ones(factors):
                self._scale(slot, factors)

    def confine(self, limit: Interval, slots: Sequence[int]) -> None:
        for slot in slots:
            while not self._range(slot).within(limit):
                if not self._reduce(slot):
                    raise OverflowAt(self._range(slot))

    def _butterfly(self, a: int, b: int, factors: Factors, multiplier: Multiplier) -> None:
        trivial = _all_ones(factors)
        ranges = Arithmetic[Interval](
            add=lambda x, y: _fitting(Interval(x.low + y.low, x.high + y.high)),
            sub=lambda x, y: _fitting(Interval(x.low - y.high, x.high - y.low)),
            mulmod=lambda x: x if trivial else _product(multiplier, x, factors),
        )
        while True:
            try:
                self._update_ranges(a, b, ranges)
                break
            except OverflowAt:
                larger_first = sorted((a, b), key=lambda slot: -self._range(slot).magnitude)
                if not any(self._reduce(slot) for slot in larger_first):
                    raise
        if multiplier.takes_addend and self._rules.butterfly.multiplies_first and not trivial:
            first = self._registers[a]
            self._registers[a] = self._multiply(self._registers[b], factors, multiplier, first)
            self._registers[b] = self.steps.value("reflect", first, self._registers[a])
            return
        registers = Arithmetic[Register](
            add=lambda x, y: self.steps.value("add", x, y),
            sub=lambda x, y: self.steps.value("sub", x, y),
            mulmod=lambda x: x if trivial else self._multiply(x, factors, multiplier),
        )
        self._registers[a], self._registers[b] = self._rules.butterfly.run(
            self._registers[a], self._registers[b], registers
        )

    def _update_ranges(self, a: int, b: int, arithmetic: Arithmetic[Interval]) -> None:
        pairs = list(zip(self._coefficients(a), self._coefficients(b), strict=True))
        inputs = [(self._ranges[i], self._ranges[j]) for i, j in pairs]
        outputs = {both: self._rules.butterfly.run(*both, arithmetic) for both in set(inputs)}
        for (i, j), both in zip(pairs, inputs, strict=True):
            self._ranges[i], self._ranges[j] = outputs[both]

    def _reduce(self, slot: int) -> bool:
        """Reduces a vector if that is allowed and shrinks it."""
        rules, before = self._rules, self._range(slot)
        ones = self._factors(slot, lambda _: 1)
        after = (
            rules.reducer.range(before) if rules.reducer else rules.multiplier.range(before, ones)
        )
        if not rules.may_reduce or after.high - after.low >= before.high - before.low:
            return False
        if rules.reducer:
            self._registers[slot] = rules.reducer.apply(self.steps, self._registers[slot])
            self._set_range(slot, after)
        else:
            self._scale(slot, ones)
        return True

    def _scale(self, slot: int, factors: Factors) -> None:
        multiplier = self._rules.multiplier
        while self._range(slot).magnitude > multiplier.largest and self._rules.reducer:
            if not self._reduce(slot):
                break
        self._set_range(slot, _product(multiplier, self._range(slot), factors))
        self._registers[slot] = self._multiply(self._registers[slot], factors, multiplier)

    def _multiply(
        self, value: Register, factors: Factors, multiplier: Multiplier, *addend: Register
    ) -> Register:
        twiddle = self._table.fetch(self.steps, multiplier, factors)
        return self.steps.value(multiplier.macro, value, twiddle, self._rules.q, *addend)

    def _place(self, data: Register, slot: int) -> Memory:
        return Memory(data, 4 * self._tile.stride * slot)

    def _offsets(self, slot: int) -> list[int]:
        """Of the coefficient in each lane, from the iteration's origin."""
        lanes, stride = self._tile.lanes, self._tile.stride
        if stride > lanes:
            return [slot * stride + lane for lane in range(lanes)]
        half = slot % 2 * lanes
        return [slot * lanes - half + element for element in self._layout[half : half + lanes]]

    def _coefficients(self, slot: int) -> list[int]:
        return [origin + offset for offset in self._offsets(slot) for origin in self._origins]

    def _factors(self, slot: int, factor: Callable[[int], int]) -> Factors:
        offsets = self._offsets(slot)
        return tuple(tuple(factor(origin + o) for o in offsets) for origin in self._origins)

    def _range(self, slot: int) -> Interval:
        return hull([self._ranges[index] for index in self._coefficients(slot)])

    def _set_range(self, slot: int, interval: Interval) -> None:
        for index in self._coefficients(slot):
            self._ranges[index] = interval


def hull(intervals: Sequence[Interval]) -> Interval:
    return reduce(Interval.__or__, set(intervals))


def _fitting(interval: Interval) -> Interval:
    if not interval.within(LANE):
        raise OverflowAt(interval)
    return interval


def _product(multiplier: Multiplier, operand: Interval, factors: Factors) -> Interval:
    if operand.magnitude > multiplier.largest:
        raise OverflowAt(operand)
    return _fitting(multiplier.range(operand, factors))


def _all_ones(factors: Factors) -> bool:
    return all(w == 1 for lanes in factors for w in lanes)
