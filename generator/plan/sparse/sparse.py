"""Plans a product with a sparse ternary polynomial (PSPM), as a sum of windows of a table.

The table holds -s, s, -s, so multiplying s by +-x^k is choosing a window of it. A word is either
one signed coefficient ("lanes") or a biased field for each of several polynomials ("fields").
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from pydantic import Field, PositiveInt

from ...contract import Argument, Contract, Interval
from ...describe.kernels import MAX_UNROLL
from ..kind import Axis, Kernel, axis
from ..operands import Loop, Memory, Register, Step, Steps, argument, constant, scalar
from ..request import Plan, Request

OUT, TABLE, CURSOR = argument("out"), argument("table"), scalar("cursor")


@dataclass(frozen=True)
class Chunk:
    """As many windows as the accumulators can sum without overflow."""

    terms: int
    before: tuple[Step, ...]
    windows: Loop
    body: tuple[Step, ...]
    after: tuple[Step, ...]


@dataclass(frozen=True)
class SparsePlan(Plan):
    tiles: Loop
    chunks: tuple[Chunk, ...]
    cursor: Register = CURSOR


class Sparse(Kernel):
    n: Literal[64, 128, 256, 512, 1024] = 256
    terms: int = Field(ge=1, le=256)
    bound: PositiveInt
    output_bits: Literal[16, 32] = 32
    packing: Literal["lanes", "fields"] = "lanes"
    word_bits: Literal[8, 16, 32, 64] = 32
    fields: int = Field(default=8, ge=1, le=8)
    accumulators: Literal[2, 4, 8, 16] = 8
    unroll: int = Field(default=1, ge=1, le=MAX_UNROLL)  # windows in an iteration

    def plan(self, request: Request) -> SparsePlan:
        n, terms, bound, word = self.n, self.terms, self.bound, self.word_bits
        product = Interval(-terms * bound, terms * bound)
        if not product.within(Interval.of_type(self.output_bits)):
            request.refuse(
                "output_bits", f"products reach {product.high}; widen it or lower the bound"
            )
        function: dict[str, object] = {"kind": "sparse", "n": n, "table": "table"}
        function |= {"windows": "windows", "output": "out"}

        if self.packing == "fields":
            field_bits = (2 * product.high).bit_length()
            if word < 32 or field_bits > 31:
                request.refuse("word_bits", f"fields of {field_bits} bits need words of 32 or 64")
            fields, capacity = min(self.fields, word // field_bits), terms
            function |= {"fields": fields, "field_bits": field_bits, "bias": bound}
            table = Argument("table", f"uint{word}", 3 * n, "read", input=Interval(0, 2 * bound))
            term = f"(field f of table[w + i], {field_bits} bits wide, - {bound})"
        else:
            fields, field_bits, capacity = 1, 0, Interval.of_type(word).high // bound
            if word == 64 or capacity == 0:
                request.refuse("word_bits", f"choose lanes of 8, 16 or 32 bits that hold {bound}")
            table = Argument("table", f"int{word}", 3 * n, "read", input=Interval(-bound, bound))
            term = "table[w + i]"

        size = request.isa.vector_bytes
        if word > 8 * size:
            request.refuse("word_bits", f"this core's registers have {8 * size} bits; use no more")
        count = min(self.accumulators, n * word // (8 * size))
        if word > count * self.output_bits:
            request.refuse("accumulators", f"one output vector takes {word // self.output_bits}")
        tile = _Tile(self, request, count, fields, field_bits)
        parts = -(-terms // capacity)
        chunks = tuple(
            tile.chunk((terms + part) // parts, first=part == 0) for part in range(parts)
        )
        columns = 8 * size * count // word
        tiles = Loop(n // columns, ((TABLE, size * count), (OUT, columns * self.output_bits // 8)))

        element = f"out[{n}f + i]" if self.packing == "fields" else "out[i]"
        contract = Contract(
            (f"{element} = sum of {term} over w in windows.",),
            function,
            (
                Argument("out", f"int{self.output_bits}", fields * n, "write", output=product),
                table,
                Argument(
                    "windows", "uint16", terms, "read", secret=False, input=Interval(0, 2 * n)
                ),
            ),
        )
        return SparsePlan("sparse", contract, (), tiles, chunks)

    def choices(self, request: Request) -> Iterator[Axis]:
        words = ("lanes", 8), ("lanes", 16), ("lanes", 32), ("fields", 32), ("fields", 64)
        yield [{"packing": packing, "word_bits": bits} for packing, bits in words]
        yield axis("accumulators", (4, 8, 16))
        yield from super().choices(request)


class _Tile:
    """The columns whose sums stay in registers."""

    def __init__(
        self, kernel: Sparse, request: Request, count: int, fields: int, field_bits: int
    ) -> None:
        self._kernel, self._size = kernel, request.isa.vector_bytes
        self._stores_elements = request.has("single_element")
        self._fields, self._field_bits = fields, field_bits
        self._sums = [Register(f"sum{number}") for number in range(count)]
        self._steps = Steps()

    def chunk(self, terms: int, first: bool) -> Chunk:
        steps = self._steps
        for total in self._sums:
            steps.do("zero", total)
        # A loop that ran once would not advance the cursor for the next chunk.
        unroll = self._kernel.unroll if terms >= 2 * self._kernel.unroll else 0
        iterations, odd = divmod(terms, unroll) if unroll else (1, terms)
        before = steps.take() + self._windows(odd)
        if odd:
            before += (Step("advance", (CURSOR, 2 * odd), "scalar"),)
        body = self._windows(unroll)
        for field in range(self._fields):
            self._write(field, first)
        return Chunk(terms, before, Loop(iterations, ((CURSOR, 2 * unroll),)), body, steps.take())

    def _windows(self, count: int) -> tuple[Step, ...]:
        sums = tuple((total, number * self._size) for number, total in enumerate(self._sums))
        for offset in range(0, 2 * count, 2):
            window = Memory(CURSOR, offset)
            self._steps.do("add_window", sums, TABLE, window, self._kernel.word_bits)
        return self._steps.take()

    def _write(self, field: int, first: bool) -> None:
        steps, word, bits = self._steps, self._kernel.word_bits, self._kernel.output_bits
        place = Memory(OUT, field * self._kernel.n * bits // 8)
        if self._stores_elements and word > bits and first:
            for number, total in enumerate(self._sums):
                (value,) = self._extract([total], field)
                steps.do("store_narrowed", place + number * bits // 8, value, bits)
            return
        group = max(1, word // bits)
        for start in range(0, len(self._sums), group):
            sums = self._sums[start : start + group]
            for part in range(max(1, bits // word)):
                if word < bits:
                    value = steps.value("widen", sums[0], word, bits, part)
                else:
                    values = self._extract(sums, field)
                    value = steps.value("narrow", values, True) if len(values) > 1 else values[0]
                if not first:
                    value = steps.value("add", value, steps.value("load", place), bits)
                steps.do("store", place, value)
                place += self._size

    def _extract(self, sums: list[Register], field: int) -> tuple[Register, ...]:
        """One field of each word, without its bias, in 32-bit lanes."""
        steps, kernel, width = self._steps, self._kernel, self._field_bits
        if not width:
            return tuple(sums)
        if field:
            shift = field * width, kernel.word_bits
            sums = [steps.value("shift_right_unsigned", total, *shift) for total in sums]
        if kernel.word_bits == 64:
            pairs = zip(sums[::2], sums[1::2], strict=True)
            sums = [steps.value("low_halves", *pair) for pair in pairs]
        if field < self._fields - 1:
            sums = [steps.value("bit_and", total, constant([(1 << width) - 1])) for total in sums]
        bias = constant([kernel.terms * kernel.bound])
        return tuple(steps.value("sub", total, bias) for total in sums)
