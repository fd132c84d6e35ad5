"""Plans a sum of coefficient-wise products, with one Montgomery reduction at the end."""

from itertools import cycle

from ..contract import Argument, Contract, Interval
from ..describe.kernels import Pointwise
from .operands import Loop, Memory, Steps, argument
from .request import LoopPlan, Request


def plan_pointwise(kernel: Pointwise, request: Request) -> LoopPlan:
    ring = request.choose("ring", kernel.ring, request.target.settings.rings)
    q, n, terms = ring.q, ring.n, kernel.terms
    if 1 << ring.depth != n:
        request.refuse("ring", "its NTT is incomplete, so products are not pointwise")
    left = request.interval("left", kernel.left, {"q": q})
    right = request.interval("right", kernel.right, {"q": q})
    bound = (terms * left.magnitude * right.magnitude + (q << 31) >> 32) + 1
    if bound >= 2**31:
        request.refuse("terms", f"the sum overflows, reaching {bound}; narrow left or right")

    size = request.isa.vector_bytes
    unroll = min(kernel.unroll, 4 * n // size)
    pointers = [argument(name) for name in ("out", "left", "right")]
    steps, odd_lanes = Steps(), cycle(kernel.odd_lanes)
    for offset in range(0, unroll * size, size):
        out, a, b = (Memory(pointer, offset) for pointer in pointers)
        sums = steps.fresh(), steps.fresh()
        for term in range(terms):
            factors = a + 4 * n * term, b + 4 * n * term
            steps.do("multiply_wide", *sums, *factors, term > 0, next(odd_lanes), next(odd_lanes))
        steps.do("store", out, steps.value("reduce_wide", *sums, q, pow(q, -1, 2**32)))

    contract = Contract(
        (f"out[i] = 2^-32 * sum of left[{n}j + i] * right[{n}j + i] over j < {terms}, mod {q}.",),
        {"kind": "pointwise", "q": q, "n": n, "terms": terms, "scale": pow(2, -32, q)}
        | {"left": "left", "right": "right", "output": "out"},
        (
            Argument("out", "int32", n, "write", output=Interval(-bound, bound)),
            Argument("left", "int32", terms * n, "read", input=left),
            Argument("right", "int32", terms * n, "read", input=right),
        ),
    )
    loop = Loop(4 * n // (unroll * size), tuple((pointer, unroll * size) for pointer in pointers))
    return LoopPlan("loop", contract, (), loop, steps.take()).pipelined(kernel.pipeline)
