"""Plans products after an incomplete NTT, which leaves pairs modulo x^2 - zeta.

Multiplying by b0 + b1 x is the matrix with rows (b0, zeta b1) and (b1, b0). An asymmetric product
reads these rows from memory, where a `matrices` kernel has put them once for many products.
"""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from ...contract import Argument, Contract, Interval
from ...describe.arithmetic import Formula
from ...describe.kernels import MAX_UNROLL, Range, Unroll
from ...formula import bit_reversed, integer
from ..operands import DataTable, Loop, Memory, Register, Step, Steps, argument, constant, scalar
from ..request import LoopPlan, Request
from ..shared.elements import Modular, elements_of, stored_range
from ..shared.layout import exactly, natural, pairs_at, route
from ..shared.modular import Factors, Multiplier, TwiddleTable

ZETAS = scalar("zetas")
Pair = tuple[Register, ...]  # a vector for each coefficient or, packed, one for both


class Matrices(Modular):
    input: Range = ("1 - q", "q - 1")
    unroll: Unroll = 1

    def plan(self, request: Request) -> LoopPlan:
        pairs = _Pairs(self, request)
        ring, given = pairs.ring, pairs.range("input", self.input)
        for start in pairs.starts:
            for number, row in enumerate(pairs.rows(pairs.load("a", start), start)):
                pairs.store("matrices", number * ring.n + start, row)
        summary = (
            f"For each pair (a0, a1) modulo x^2 - zeta: (a0, zeta a1) mod {ring.q} in its place,"
            f" and (a1, a0) {ring.n} further on."
        )
        entries = given | pairs.times_zeta("input", given)
        arguments = (
            Argument("matrices", pairs.elements.type, 2 * ring.n, "write", output=entries),
            Argument("a", pairs.elements.type, ring.n, "read", input=given),
        )
        return pairs.plan(
            summary, {"kind": "matrices", "input": "a", "output": "matrices"}, arguments
        )


class Basemul(Modular):
    terms: int = Field(default=1, ge=1, le=MAX_UNROLL)
    left: Range = ("1 - q", "q - 1")
    right: Range = ("1 - q", "q - 1")
    asymmetric: bool = False  # `right` is the output of a `matrices` kernel
    into: Literal["new", "left"] = "new"
    scale: Formula = 1
    unroll: Unroll = 1

    def plan(self, request: Request) -> LoopPlan:
        pairs = _Pairs(self, request)
        q, n, terms, element = pairs.ring.q, pairs.ring.n, self.terms, pairs.elements.type
        left, right = pairs.range("left", self.left), pairs.range("right", self.right)
        with request.blame("scale"):
            scale = integer(self.scale, {"q": q, "n": n}) % q
        entries = right if self.asymmetric else right | pairs.times_zeta("right", right)
        bound = terms * left.magnitude * (right.magnitude + entries.magnitude)
        result = pairs.product("right", Interval(-bound, bound), ((scale,),))
        if self.into == "left" and terms > 1:
            request.refuse(
                "into", "a sum of several products cannot replace its factors; leave it out"
            )
        output = "out" if self.into == "new" else "left"

        for start in pairs.starts:
            sums: list[Register | None] = [None, None]
            for term in range(terms):
                a = pairs.load("left", term * n + start)
                if self.asymmetric:
                    rows = [pairs.load("right", (2 * term + row) * n + start) for row in range(2)]
                else:
                    rows = pairs.rows(pairs.load("right", term * n + start), start)
                sums = [pairs.dot(a, row, total) for row, total in zip(rows, sums, strict=True)]
            pairs.store(output, start, pairs.reduce([*filter(None, sums)], scale))

        first = Argument("left", element, terms * n, "read", input=left)
        second = Argument("right", element, terms * n * (1 + self.asymmetric), "read", input=right)
        arguments: tuple[Argument, ...] = (
            replace(first, access="read-write", output=result),
            second,
        )
        if self.into == "new":
            arguments = (Argument("out", element, n, "write", output=result), first, second)
        function: dict[str, object] = {"kind": "basemul", "terms": terms, "scale": scale}
        function |= {"asymmetric": self.asymmetric, "left": "left", "right": "right"}
        summary = (
            f"{output} = {scale} * left * right mod {q}, each pair modulo its x^2 - zeta"
            f"{f', summed over {terms} polynomials' if terms > 1 else ''}"
            f"{'; right is given as matrices' if self.asymmetric else ''}."
        )
        return pairs.plan(summary, function | {"output": output}, arguments)


class _Pairs:
    """One loop over the pairs of some polynomials."""

    def __init__(self, kernel: Basemul | Matrices, request: Request) -> None:
        self.ring = ring = request.choose("ring", kernel.ring, request.definitions.rings)
        if (degree := ring.n >> ring.depth) != 2:
            mend = 'use kind = "pointwise"' if degree == 1 else "choose a ring that splits further"
            request.refuse("ring", f"its NTT leaves blocks of {degree}, not pairs; {mend}")
        if kernel.order != "standard":
            request.refuse("order", "base products take the standard order; leave it out")
        self.elements = elements_of(kernel, ring, request)
        self._request, self._steps = request, Steps()
        self._multiplier = Multiplier(request, "mulmod", kernel.mulmod, ring.q)
        self._table = TwiddleTable(ZETAS, request)
        self._span = min(ring.n, 2 * request.lanes * kernel.unroll)
        self.starts = range(0, self._span, 2 * request.lanes)  # of each Pair in an iteration
        start = natural(request.lanes)
        parting, joining = route(start, [pairs_at(1), exactly(start)], request.shuffles)
        self._part, self._join = parting.shuffles, joining.shuffles
        self._blocks = [element // 2 for element in parting.layout[: request.lanes]]

    def range(self, key: str, formulas: tuple[int | str, int | str]) -> Interval:
        interval = self._request.interval(key, formulas, {"q": self.ring.q})
        return stored_range(key, interval, self.elements, self._request)

    def times_zeta(self, key: str, operand: Interval) -> Interval:
        return self.product(key, operand, ((*map(self._zeta, range(self.ring.n // 2)),),))

    def product(self, key: str, operand: Interval, factors: Factors) -> Interval:
        if not self._multiplier.takes(operand, factors):
            self._request.refuse(
                key, f"products reach {operand.magnitude}, too much for this mulmod; narrow it"
            )
        result = self._multiplier.range(operand, factors)
        return stored_range("mulmod", result, self.elements, self._request)

    def load(self, name: str, start: int) -> Pair:
        pair = tuple(self.elements.load(self._steps, at) for at in self._places(name, start))
        return self._shuffled(self._part, pair)

    def store(self, name: str, start: int, pair: Pair) -> None:
        values = self._shuffled(self._join, pair)
        for place, value in zip(self._places(name, start), values, strict=True):
            self.elements.store(self._steps, place, value)

    def rows(self, b: Pair, start: int) -> list[Pair]:
        steps, macro, q = self._steps, self._multiplier.macro, self.ring.q
        origins = range(start // 2, self.ring.n // 2, self._span // 2)
        zetas = tuple(tuple(self._zeta(at + block) for block in self._blocks) for at in origins)
        zeta = self._table.fetch(steps, self._multiplier, zetas)
        if self.elements.packed:
            return [(steps.value(f"{macro}_top", *b, zeta, q),), (steps.value("swap_halves", *b),)]
        return [(b[0], steps.value(macro, b[1], zeta, q)), (b[1], b[0])]

    def dot(self, a: Pair, b: Pair, total: Register | None) -> Register:
        for x, y in zip(a, b, strict=True):
            product = self._steps.value("dot_halves" if self.elements.packed else "mul", x, y)
            total = self._steps.value("add", total, product) if total else product
        assert total
        return total

    def reduce(self, sums: list[Register], scale: int) -> Pair:
        steps, macro, q = self._steps, self._multiplier.macro, self.ring.q
        words = self._multiplier.constants(scale).items()
        constants = {name: constant([word], self._request.lane_bits) for name, word in words}
        factor = self._multiplier.derive(steps, {**constants, "paired": True})
        if self.elements.packed:
            return (steps.value(f"{macro}_pair", *sums, factor, q),)
        return tuple(steps.value(macro, total, factor, q) for total in sums)

    def plan(
        self, summary: str, function: dict[str, object], arguments: tuple[Argument, ...]
    ) -> LoopPlan:
        ring, count = self.ring, self.ring.n // self._span
        blocks = {"q": ring.q, "n": ring.n, "layers": ring.depth, "root": ring.zeta}
        contract = Contract((summary,), function | blocks, arguments)
        advances = [(argument(a.name), self._span * self.elements.bits // 8) for a in arguments]
        words = tuple(word for iteration in range(count) for word in self._table.row(iteration))
        before: tuple[Step, ...] = ()
        if words:
            advances.append((ZETAS, self._table.word_bytes * len(words) // count))
            before = (Step("table_address", (ZETAS, "zetas", self._table.start), "scalar"),)
        loop = Loop(count, tuple(advances))
        table = DataTable("zetas", self._request.lane_bits, words)
        return LoopPlan("loop", contract, (table,), loop, self._steps.take(), before)

    def _zeta(self, block: int) -> int:
        ring = self.ring
        return pow(ring.zeta, 2 * bit_reversed(block, ring.depth) + 1, ring.q)

    def _places(self, name: str, start: int) -> list[Memory]:
        first = Memory(argument(name), start * self.elements.bits // 8)
        size = self._request.lanes * self.elements.lane_bytes
        return [first] if self.elements.packed else [first, first + size]

    def _shuffled(self, names: tuple[str, ...], pair: Pair) -> Pair:
        for name in names:
            pair = self._steps.pair(name, *pair)
        return pair
