"""Plans the separation of interleaved Keccak states: word i of every state is one vector."""

from ..contract import Argument, Contract
from ..describe.kernels import Transpose
from .layout import natural, route
from .operands import Loop, Memory, Steps, argument
from .request import LoopPlan, Request


def plan_transpose(kernel: Transpose, request: Request) -> LoopPlan:
    isa, rows = request.isa, kernel.rows
    size, ways = isa.vector_bytes, isa.vector_bytes // 8
    if rows % ways:
        request.refuse("rows", f"make it a multiple of {ways}, the words in a vector")
    source, result = argument("source"), argument("out")

    # Each stage exchanges one bit of the row number with the same bit of the column number.
    steps = Steps()
    for first_row in range(0, rows, ways):
        tile = [steps.value("load", Memory(source, size * (first_row + r))) for r in range(ways)]
        for apart in (1 << bit for bit in range(ways.bit_length() - 1)):
            start, both = natural(isa.lanes), isa.lanes | 2 * apart
            goal = tuple(i if i & both in (0, both) else i ^ both for i in start)
            ((shuffles, _),) = route(start, [goal.__eq__], isa.shuffles)
            for row in (row for row in range(ways) if not row & apart):
                for name in shuffles:
                    outputs = steps.fresh(), steps.fresh()
                    steps.do(name, *outputs, tile[row], tile[row + apart])
                    tile[row], tile[row + apart] = outputs
        for column, vector in enumerate(tile):
            steps.do("store", Memory(result, 8 * (rows * column + first_row)), vector)

    contract = Contract(
        (f"out[{rows}c + r] = source[{ways}r + c].",),
        {"kind": "transpose", "input": "source", "output": "out", "rows": rows, "columns": ways},
        (
            Argument("out", "uint64", rows * ways, "write"),
            Argument("source", "uint64", rows * ways, "read"),
        ),
    )
    return LoopPlan("loop", contract, (), Loop(1), steps.take())
