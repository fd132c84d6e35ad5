"""Plans a sum of coefficient-wise products, with one Montgomery reduction at the end."""

from collections.abc import Sequence
from itertools import cycle

from ..contract import Argument, Contract, Interval
from ..describe.kernels import Basemul, Pointwise
from .basemul import plan_basemul
from .limbs import LimbSums
from .operands import Loop, Memory, Register, Steps, argument, scalar
from .request import LoopPlan, Request


def plan_pointwise(kernel: Pointwise, request: Request) -> LoopPlan:
    ring = request.choose("ring", kernel.ring, request.target.settings.rings)
    q, n, terms = ring.q, ring.n, kernel.terms
    if 1 << ring.depth != n:
        shared = kernel.model_dump(include={"kind", "ring", "terms", "left", "right", "unroll"})
        return plan_basemul(Basemul(**shared, scale=pow(2, -32, q)), request)
    left = request.interval("left", kernel.left, {"q": q})
    right = request.interval("right", kernel.right, {"q": q})
    bound = (terms * left.magnitude * right.magnitude + (q << 31) >> 32) + 1
    if bound >= 2**31:
        request.refuse("terms", f"the sum overflows, reaching {bound}; narrow left or right")
    limbs = LimbSums(request, q, terms, left, right) if kernel.products == "limbs" else None
    bound = limbs.bound if limbs else bound

    size, reach = request.isa.vector_bytes, request.isa.reach
    unroll = min(kernel.unroll, 4 * n // size)
    out, setup = argument("out"), Steps("scalar")
    lefts, rights = (_rows(setup, name, terms, 4 * n, reach) for name in ("left", "right"))
    steps, odd_lanes = Steps(), cycle(kernel.odd_lanes)
    for offset in range(0, unroll * size, size):
        pairs = [(a + offset, b + offset) for a, b in zip(lefts, rights, strict=True)]
        if limbs:
            result = limbs.sum_of_products(steps, pairs)
        else:
            sums = steps.fresh(), steps.fresh()
            for term, pair in enumerate(pairs):
                steps.do("multiply_wide", *sums, *pair, term > 0, next(odd_lanes), next(odd_lanes))
            result = steps.value("reduce_wide", *sums, q, pow(q, -1, 2**32))
        steps.do("store", Memory(out, offset), result)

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
    pointers = dict.fromkeys([out, *(row.base for row in (*lefts, *rights))])
    loop = Loop(4 * n // (unroll * size), tuple((pointer, unroll * size) for pointer in pointers))
    return LoopPlan("loop", contract, (), loop, steps.take(), setup.take()).pipelined(
        kernel.pipeline
    )


def _rows(setup: Steps, name: str, count: int, size: int, reach: int) -> Sequence[Memory]:
    """Where each polynomial starts. Those out of an offset's reach get a further pointer."""
    pointers: list[Register] = [argument(name)]
    for start in range(reach, count * size, reach):
        pointers.append(scalar(f"{name}{start}"))
        setup.do("copy", pointers[-1], pointers[-2])
        setup.do("advance", pointers[-1], reach)
    return [Memory(pointers[at // reach], at % reach) for at in range(0, count * size, size)]
