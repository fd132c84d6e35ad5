"""Plans the separation of interleaved Keccak states: word i of every state lies together."""

from pydantic import Field

from ...contract import Argument, Contract
from ...describe.kernels import MAX_UNROLL
from ..kind import Kernel
from ..operands import ONCE, Memory, Register, Steps, argument
from ..request import LoopPlan, Request
from ..shared.layout import exactly, natural, route


class Transpose(Kernel):
    rows: int = Field(ge=1, le=MAX_UNROLL)
    pitch: int | None = Field(default=None, ge=1, le=4096)  # words between the states' outputs
    half: bool = False  # the states fill half a vector

    def plan(self, request: Request) -> LoopPlan:
        isa, rows, pitch = request.isa, self.rows, self.pitch or self.rows
        size, words = isa.vector_bytes, isa.vector_bytes // 8
        if not words:
            request.refuse(
                "kind", "a transpose needs vectors; leave it out, or set portable = true"
            )
        if rows % words:
            request.refuse("rows", f"make it a multiple of {words}, the words in a vector")
        if pitch < rows:
            request.refuse("pitch", f"make it at least {rows}, the number of rows")
        if self.half and "half" not in isa.views:
            request.refuse("half", 'it needs a "half" view in models/isa; leave it out')
        ways, separate = (words // 2, _unzipped) if self.half else (words, _exchanged)
        source, result = argument("source"), argument("out")

        steps = Steps()
        for first_row in range(0, rows, words):
            start = Memory(source, 8 * ways * first_row)
            tile = [steps.value("load", start + size * number) for number in range(ways)]
            for column, vector in enumerate(separate(steps, tile, request)):
                steps.do("store", Memory(result, 8 * (pitch * column + first_row)), vector)

        summary = [f"out[{pitch}c + r] = source[{ways}r + c]."]
        function = {"kind": "transpose", "input": "source", "output": "out"}
        shape = {"rows": rows, "columns": ways}
        if has_gaps := pitch > rows:
            summary.append(f"That is for r < {rows}; the rest of out is left alone.")
            shape["pitch"] = pitch
        arguments = (
            Argument(
                "out", "uint64", pitch * (ways - 1) + rows, "read-write" if has_gaps else "write"
            ),
            Argument("source", "uint64", rows * ways, "read"),
        )
        contract = Contract(tuple(summary), {**function, **shape}, arguments)
        return LoopPlan("loop", contract, (), ONCE, steps.take())


def _exchanged(steps: Steps, rows: list[Register], request: Request) -> list[Register]:
    """Each stage exchanges one bit of the row number with the same bit of the column number."""
    tile = list(rows)
    for apart in (1 << bit for bit in range(len(tile).bit_length() - 1)):
        start, both = natural(request.lanes), request.lanes | 64 // request.lane_bits * apart
        goal = tuple(i if i & both in (0, both) else i ^ both for i in start)
        (leg,) = route(start, [exactly(goal)], request.shuffles)
        for row in (row for row in range(len(tile)) if not row & apart):
            for name in leg.shuffles:
                tile[row], tile[row + apart] = steps.pair(name, tile[row], tile[row + apart])
    return tile


def _unzipped(steps: Steps, tile: list[Register], request: Request) -> list[Register]:
    """Where a vector holds two rows: each stage puts the even words before the odd ones."""
    per_word = 64 // request.lane_bits
    picks = [tuple(i for i in natural(request.lanes) if i // per_word % 2 == odd) for odd in (0, 1)]
    for _ in range(len(tile).bit_length() - 1):
        pairs = list(zip(tile[::2], tile[1::2], strict=True))
        tile = [steps.value("permute_two", *pair, lanes) for lanes in picks for pair in pairs]
    return tile
