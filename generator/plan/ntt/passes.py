"""One pass of an NTT over memory: a loop that loads some vectors, runs layers and stores them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce

from ...contract import Interval
from ..operands import Memory, Register, Steps
from ..shared.barrett import Reduces, cheapest
from ..shared.corrections import Corrector, OverflowAt, Residue, combined
from ..shared.layout import Layout
from ..shared.modular import Factors, Multiplier, TwiddleTable
from .butterfly import Arithmetic
from .monomial import Monomial
from .rules import Rules
from .steps import Function
from .tile import Move, Tile
from .transform import Stage, Vector

Twiddles = Mapping[Monomial, Factors]  # for each product of a butterfly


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
        self._corrector = Corrector(
            steps=self.steps,
            elements=rules.elements,
            q=rules.q,
            by_sign=rules.request.has("single_element"),
            reduce=self._shrink,
        )

    def load(self, places: Sequence[Memory], vectors: Sequence[int]) -> None:
        for vector in vectors:
            self._registers[vector] = self._rules.elements.load(self.steps, places[vector])

    def store(self, places: Sequence[Memory], vectors: Sequence[int]) -> None:
        for vector in vectors:
            self._rules.elements.store(self.steps, places[vector], self._registers[vector])

    def shuffle(self, moves: Sequence[Move], layout: Layout) -> None:
        registers = self._registers
        for vector in range(self._tile.vectors) if moves else ():
            self._unwrap(vector)  # or one register could hold sums that wrap and others that do not
        for move in moves:
            if move.shuffle is None:
                registers.update({move.traded(vector): x for vector, x in registers.items()})
                continue
            for a in (vector for vector in range(self._tile.vectors) if not vector & move.apart):
                b = a + move.apart
                registers[a], registers[b] = self.steps.pair(
                    move.shuffle, registers[a], registers[b]
                )
        self._layout = layout

    def butterflies(self, stage: Stage, multiplier: Multiplier, vectors: Sequence[int]) -> int:
        """Gives the bound on the results."""
        partners = self._tile.partners(stage.distances, self._layout)
        for first in (vector for vector in vectors if not vector & partners[-1]):
            inputs = [first + partners[place] for place in stage.inputs]
            outputs = [first + partners[place] for place in stage.outputs]
            rows = [[stage.twiddles[index] for index in row] for row in self._indices(first)]
            twiddles = {
                by: tuple(tuple(map(by.at, row)) for row in rows) for by in stage.butterfly.factors
            }
            results = self._butterfly(inputs, outputs, twiddles, multiplier)
            self._registers.update(zip(outputs, results, strict=True))
        return max(self._range(vector).magnitude for vector in vectors)

    def weigh(self, weights: Vector, scaler: Multiplier, vectors: Sequence[int]) -> None:
        for vector in vectors:
            factors = tuple(tuple(weights[index] for index in row) for row in self._indices(vector))
            if not _all_ones(factors):
                self._unwrap(vector)
                while not scaler.takes(self._range(vector), factors) and self._reduce(vector):
                    pass
                self._set_range(vector, self._product(scaler, self._range(vector), factors))
                self._registers[vector] = self._multiply(self._registers[vector], factors, scaler)

    def confine(self, limit: Interval, vectors: Sequence[int]) -> None:
        """By reductions if they get there, and else by corrections."""
        rules = self._rules
        may_correct = rules.may_correct and limit.high - limit.low + 1 >= rules.q
        for vector in vectors:
            if Interval(-rules.q, rules.q - 1).within(limit):
                self._unwrap(vector)
            value = self._value(vector)
            if value.range.within(limit):
                continue
            if may_correct and (rules.is_crowded or not self._reductions_reach(value.range, limit)):
                self._corrector.confine(value, limit)
            while not value.range.within(limit):
                if not self._shrink(value, limit):
                    raise OverflowAt(value.range)
            self._set(vector, value)

    def make_room(self, limit: Interval, stage: Stage, multiplier: Multiplier) -> None:
        """Before a last layer that multiplies first: one reduction may serve both its results."""
        _, apart = self._tile.partners(stage.distances, self._layout)
        for a in (vector for vector in range(self._tile.vectors) if not vector & apart):
            product = multiplier.range(self._range(a + apart), ((self._rules.q // 2,),)).magnitude
            room, before = Interval(limit.low + product, limit.high - product), self._range(a)
            if not before.within(room) and cheapest(self._rules.reducers, before, room):
                self._reduce(a, room)

    def _butterfly(
        self, inputs: list[int], outputs: list[int], twiddles: Twiddles, multiplier: Multiplier
    ) -> Sequence[Register]:
        """With lazy sums if they fit, after as few reductions as will do."""
        rules = self._rules
        while not (rules.is_crowded and rules.may_correct):
            try:
                self._update_ranges(inputs, outputs, twiddles, multiplier)
                return self._lazy([self._registers[x] for x in inputs], twiddles, multiplier)
            except OverflowAt:
                larger_first = sorted(inputs, key=lambda vector: -self._range(vector).magnitude)
                if any(self._reduce(vector) for vector in larger_first):
                    continue
                if rules.butterfly.has_functions and rules.may_correct:
                    break  # they may be meant for values in [0, q)
                raise
        results = self._corrected([*map(self._value, inputs)], twiddles, multiplier)
        for vector, result in zip(outputs, results, strict=True):
            self._set_range(vector, result.range)
        return [result.register for result in results]

    def _update_ranges(
        self, inputs: list[int], outputs: list[int], twiddles: Twiddles, multiplier: Multiplier
    ) -> None:
        def mulmod(x: Interval, by: Monomial) -> Interval:
            return x if _all_ones(twiddles[by]) else self._product(multiplier, x, twiddles[by])

        def function(x: Interval, function: Function) -> Interval:
            if not (result := function.range(x)):
                raise OverflowAt(x)
            return self._fitting(result)

        ranges = Arithmetic(lambda *given: self._fitting(combined(*given)), mulmod, function)
        read = ([self._ranges[index] for index in self._coefficients(x)] for x in inputs)
        before = list(zip(*read, strict=True))
        after = {given: self._rules.butterfly.apply(given, ranges) for given in set(before)}
        for place, vector in enumerate(outputs):
            for index, given in zip(self._coefficients(vector), before, strict=True):
                self._ranges[index] = after[given][place]

    def _lazy(
        self, inputs: list[Register], twiddles: Twiddles, multiplier: Multiplier
    ) -> Sequence[Register]:
        butterfly, steps = self._rules.butterfly, self.steps

        def mulmod(x: Register, by: Monomial) -> Register:
            return x if _all_ones(twiddles[by]) else self._multiply(x, twiddles[by], multiplier)

        combine = partial(self._rules.elements.combine, steps)
        registers = Arithmetic(combine, mulmod, self._function)
        factors = next(iter(twiddles.values()), ())
        if not butterfly.is_plain or _all_ones(factors):
            return butterfly.apply(inputs, registers)
        if w := multiplier.power_of_two(factors):
            # A negative twiddle exchanges the two values on the side away from the multiplication.
            count, first = w.bit_length() - 1, butterfly.multiplies_first
            shifts = replace(registers, mulmod=lambda x, _: steps.value("shift_left", x, count))
            results = butterfly.apply(inputs[::-1] if w < 0 and not first else inputs, shifts)
            return results[::-1] if w < 0 and first else results
        if multiplier.takes_addend and butterfly.multiplies_first:
            a, b = inputs
            total = self._multiply(b, factors, multiplier, a)
            return total, steps.value("reflect", a, total)
        return butterfly.apply(inputs, registers)

    def _corrected(
        self, inputs: list[Residue], twiddles: Twiddles, multiplier: Multiplier
    ) -> list[Residue]:
        corrector = self._corrector

        def mulmod(x: Residue, by: Monomial) -> Residue:
            if _all_ones(factors := twiddles[by]):
                return x
            corrector.unwrap(x)
            result = self._product(multiplier, x.range, factors)
            return Residue(self._multiply(x.register, factors, multiplier), result)

        def function(x: Residue, function: Function) -> Residue:
            for mend in (corrector.unwrap, corrector.make_canonical):
                if not corrector.can_hold(function.range(x.range)):
                    mend(x)
            if not (result := function.range(x.range)):
                raise OverflowAt(x.range)
            return Residue(self._function(x.register, function), result)

        return self._rules.butterfly.apply(inputs, Arithmetic(corrector.combine, mulmod, function))

    def _function(self, value: Register, function: Function) -> Register:
        return function.unary.emit(self._rules.expander(self.steps), value)

    def _unwrap(self, vector: int) -> None:
        if not (value := self._value(vector)).range.within(self._rules.elements.held):
            self._corrector.unwrap(value)
            self._set(vector, value)

    def _reduce(self, vector: int, limit: Interval | None = None) -> bool:
        if shrunk := self._shrink(value := self._value(vector), limit):
            self._set(vector, value)
        return shrunk

    def _shrink(self, value: Residue, limit: Interval | None = None) -> bool:
        """Reduces a value if that is allowed and shrinks it: to within `limit`, if it can."""
        if not (after := self._reduced(value.range, limit)):
            return False
        if reducer := self._reducer(value.range, limit):
            value.register = reducer.apply(self.steps, value.register)
        else:
            ones = ((1,) * self._tile.lanes,) * len(self._origins)
            value.register = self._multiply(value.register, ones, self._rules.scaler)
        value.range = self._fitting(after)
        return True

    def _reducer(self, before: Interval, limit: Interval | None) -> Reduces | None:
        fitting = limit and cheapest(self._rules.reducers, before, limit)
        return fitting or next(iter(self._rules.reducers), None)

    def _reduced(self, before: Interval, limit: Interval | None) -> Interval | None:
        rules, reducer, one = self._rules, self._reducer(before, limit), ((1,),)
        if not rules.may_reduce or not (reducer or rules.scaler.takes(before, one)):
            return None
        after = reducer.range(before) if reducer else rules.scaler.range(before, one)
        return after if after.high - after.low < before.high - before.low else None

    def _reductions_reach(self, start: Interval, limit: Interval) -> bool:
        reached: Interval | None = start
        while reached and not reached.within(limit):
            reached = self._reduced(reached, limit)
        return reached is not None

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

    def _indices(self, vector: int) -> list[list[int]]:
        """For each iteration, the coefficient in each lane."""
        offsets = self._tile.offsets(vector, self._layout)
        return [[origin + offset for offset in offsets] for origin in self._origins]

    def _coefficients(self, vector: int) -> list[int]:
        return [index for row in self._indices(vector) for index in row]

    def _value(self, vector: int) -> Residue:
        return Residue(self._registers[vector], self._range(vector))

    def _set(self, vector: int, value: Residue) -> None:
        self._registers[vector] = value.register
        self._set_range(vector, value.range)

    def _range(self, vector: int) -> Interval:
        return hull([self._ranges[index] for index in self._coefficients(vector)])

    def _set_range(self, vector: int, interval: Interval) -> None:
        for index in self._coefficients(vector):
            self._ranges[index] = interval


def hull(intervals: Sequence[Interval]) -> Interval:
    return reduce(Interval.__or__, set(intervals))


def _all_ones(factors: Factors) -> bool:
    return all(w == 1 for lanes in factors for w in lanes)
