"""The mathematics of an NTT: which coefficients meet, by which twiddles, and what is left to scale.

Each coefficient is held as its true value times a known factor. A butterfly fits where its matrix
is the transform's up to such factors, and that fixes its twiddles. One that multiplies first takes
whatever factors come, and one that multiplies last gives whatever are wanted. Where the two do not
meet, the coefficients are weighted.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby, permutations, product
from typing import NamedTuple

from ...describe.arithmetic import Ring
from .butterfly import ButterflyProgram
from .monomial import TWIDDLES, Monomial

Vector = Sequence[int]  # mod q, for each coefficient
Places = tuple[int, ...]  # of a butterfly's values, in steps of its least distance


class Misfit(Exception):
    """No twiddles make this stage's butterfly compute its layers."""

    def __init__(self, stage: "Stage") -> None:
        self.stage = stage


@dataclass
class Stage:
    """The layer or two of one butterfly. `Transform` fills in all but the first three fields."""

    butterfly: ButterflyProgram
    number: int  # of its first layer, counting from 1 in the order that they run
    distances: tuple[int, ...]  # in that order
    inputs: Places = ()
    outputs: Places = ()
    twiddles: dict[int, Vector] = field(default_factory=dict)  # by a butterfly's first coefficient
    weights: Vector | None = None  # to multiply by beforehand


class Transform:
    def __init__(self, ring: Ring, inverse: bool) -> None:
        self._ring, self._inverse = ring, inverse
        self._matrix = cache(self._true_matrix)

    def distance(self, number: int) -> int:
        return self._ring.n >> (self._ring.depth + 1 - number if self._inverse else number)

    def fit(self, stages: Sequence[Stage], scale: int) -> Vector | None:
        """Gives each stage its twiddles, and returns any weights that the output needs."""
        runs = [[*run] for _, run in groupby(stages, lambda s: s.butterfly.multiplies_first)]
        held: Vector = [1] * self._ring.n
        for run in runs:
            if run[0].butterfly.multiplies_first:
                held = self._through(run, held, forwards=True)
            else:
                held = self._multiplying_last(run, held, is_final=run is runs[-1], scale=scale)
        weights = self._ratios([scale] * len(held), held)
        if len(set(weights)) == 1 and not self._inverse and stages[0].weights is None:
            stages[0].weights = weights  # a product with the input is the smaller
            return None
        return weights

    def _multiplying_last(
        self, run: list[Stage], held: Vector, is_final: bool, scale: int
    ) -> Vector:
        """The factors that the run leaves, which are `scale` unless that costs more products."""
        q, wanted = self._ring.q, [scale or 1] * len(held)
        weights = self._ratios(self._through(run, wanted, forwards=False), held)
        if len(set(weights)) > 1:
            run[0].weights = weights
            return wanted
        short = wanted[0] * pow(weights[0], -1, q) % q
        if is_final and short != wanted[0]:
            # The last twiddles take the factor at no cost. Only the sums have no twiddle.
            sums, period = min(run[-1].distances), 2 * max(run[-1].distances)
            mostly = [short if i % period < sums else wanted[0] for i in range(len(held))]
            try:
                if self._through(run, mostly, forwards=False) == held:
                    return mostly
            except Misfit:
                pass
            self._through(run, wanted, forwards=False)
        return [short] * len(held)

    def _ratios(self, wanted: Vector, held: Vector) -> list[int]:
        q = self._ring.q
        inverses = {factor: pow(factor, -1, q) for factor in set(held)}
        return [x * inverses[y] % q for x, y in zip(wanted, held, strict=True)]

    def _through(self, run: Sequence[Stage], factors: Vector, forwards: bool) -> Vector:
        """The factors at the other end of some stages."""
        for stage in run if forwards else reversed(run):
            orders = [(0, *rest) for rest in permutations(range(1, stage.butterfly.size))]
            for inputs, outputs in product(orders, orders):
                stage.inputs, stage.outputs = inputs, outputs
                if found := self._across(stage, factors, forwards):
                    factors = found
                    break
            else:
                raise Misfit(stage)
        return factors

    def _across(self, stage: Stage, factors: Vector, forwards: bool) -> Vector | None:
        size, step = stage.butterfly.size, min(stage.distances)
        given, sought = (stage.inputs, stage.outputs)[:: 1 if forwards else -1]
        equations, found = _Equations(stage.butterfly, forwards), list(factors)

        @cache
        def solve(start: int, known: tuple[int, ...]) -> tuple[Vector, Vector] | None:
            true = self._matrix(start, step, size)
            return equations.solve(
                [[true[r][c] for c in stage.inputs] for r in stage.outputs], known
            )

        for start in range(0, len(factors), size * step):
            for first in range(start, start + step):
                solved = solve(start, tuple(factors[first + step * place] for place in given))
                if not solved:
                    return None
                stage.twiddles[first], others = solved
                for place, factor in zip(sought, others, strict=True):
                    found[first + step * place] = factor
        return found

    def _true_matrix(self, start: int, step: int, size: int) -> list[list[int]]:
        """Between the block at `start` and its residues modulo each x^step - point."""
        ring, q = self._ring, self._ring.q
        degree = ring.n >> ring.depth
        firsts = range(start, start + size * step, step)
        points = [pow(ring.point(first // degree), step // degree, q) for first in firsts]
        if self._inverse:
            return [[pow(size * p**row, -1, q) for p in points] for row in range(size)]
        return [[pow(p, column, q) for column in range(size)] for p in points]


class _Equation(NamedTuple):
    row: int
    column: int
    powers: Monomial  # over the twiddles, and then the factors sought
    unknown: int | None  # that it determines; otherwise it is a check


class _Equations:
    """matrix[r][c] * before[c] = after[r] * true[r][c], for the twiddles and one side's factors."""

    def __init__(self, butterfly: ButterflyProgram, forwards: bool) -> None:
        self._forwards, self._size = forwards, butterfly.size
        pending = []
        for row, column in product(range(butterfly.size), repeat=2):
            entry, sought = butterfly.matrix[row][column], [0] * butterfly.size
            sought[row if forwards else column] = -1 if forwards else 1
            powers = Monomial(entry.q, entry.factor, (*entry.powers, *sought))
            pending.append(_Equation(row, column, powers, None))
        self._equations: list[_Equation] = []
        unknowns = list(range(len(TWIDDLES) + butterfly.size))
        while unknowns:
            for equation in pending:
                powers_of = {x: p for x in unknowns if (p := equation.powers.powers[x])}
                if [*powers_of.values()] in ([1], [-1]):
                    (unknown,) = powers_of
                    pending.remove(equation)
                    self._equations.append(equation._replace(unknown=unknown))
                    unknowns.remove(unknown)
                    break
            else:
                unknowns.pop(0)  # a twiddle that nothing needs stays 1
        self._equations += pending

    def solve(self, true: Sequence[Vector], known: Vector) -> tuple[Vector, Vector] | None:
        values = [1] * (len(TWIDDLES) + self._size)
        for row, column, powers, unknown in self._equations:
            q, left, right = powers.q, powers.at(values), true[row][column]
            if self._forwards:
                left = left * known[column] % q
            else:
                right = right * known[row] % q
            if unknown is not None:
                top, bottom = (right, left) if powers.powers[unknown] == 1 else (left, right)
                values[unknown] = top * pow(bottom, -1, q) % q
            elif left != right:
                return None
        return values[: len(TWIDDLES)], values[len(TWIDDLES) :]
