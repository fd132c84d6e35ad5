"""Plans a sum of coefficient-wise products, with one Montgomery reduction at the end."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

from ...contract import Argument, Contract, Interval
from ...describe.kernels import Basemul, Pointwise
from ...formula import centered
from ..operands import Loop, Memory, Register, Steps, argument, constant, scalar
from ..request import LoopPlan, Request
from .basemul import plan_basemul
from .limbs import LimbSums, Pair


def plan_pointwise(kernel: Pointwise, request: Request) -> LoopPlan:
    ring = request.choose("ring", kernel.ring, request.target.settings.rings)
    q, n, terms = ring.q, ring.n, kernel.terms
    if 1 << ring.depth != n:
        if kernel.into == "sum" or not kernel.secret:
            key = "into" if kernel.secret else "secret"
            request.refuse(key, "the ring's NTT is incomplete; leave this key out")
        shared = kernel.model_dump(include=set(Basemul.model_fields))
        return plan_basemul(Basemul(**shared, scale=pow(2, -32, q)), request)
    left = request.interval("left", kernel.left, {"q": q})
    right = request.interval("right", kernel.right, {"q": q})
    adds, summed = kernel.into == "sum", terms + (kernel.into == "sum")
    if kernel.into != "new" and (request.isa.lanes > 1 or terms > 1):
        request.refuse("into", "it needs a single term, and a core with one lane")
    bound = (summed * left.magnitude * right.magnitude + (q << 31) >> 32) + 1
    if bound >= 2**31:
        request.refuse("terms", f"the sum overflows, reaching {bound}; narrow left or right")
    limbs = LimbSums(request, q, summed, left, right) if kernel.products == "limbs" else None
    bound = limbs.bound if limbs else bound

    size, reach = request.isa.vector_bytes, request.isa.reach
    unroll = min(kernel.unroll, 4 * n // size)
    out, setup = argument("out"), Steps("scalar")
    factors = "out" if kernel.into == "left" else "left", "right"
    # Aimed one iteration ahead, a pointer also reaches a last row that starts at the very limit.
    lead = unroll * size if request.isa.lanes == 1 and 4 * n * (terms - 1) == reach else 0
    lefts, rights = (_rows(setup, name, terms, 4 * n, reach, lead) for name in factors)
    steps, odd_lanes = Steps(), cycle(kernel.odd_lanes)
    for offset in range(0, unroll * size, size):
        pairs: list[Pair] = [(a + offset, b + offset) for a, b in zip(lefts, rights, strict=True)]
        if adds:  # as one more product, so that the sum's range never grows
            pairs.append((Memory(out, offset), constant([centered(2**32, q)])))
        if limbs:
            result = limbs.sum_of_products(steps, pairs)
        else:
            sums = steps.fresh(), steps.fresh()
            for term, pair in enumerate(pairs):
                steps.do("multiply_wide", *sums, *pair, term > 0, next(odd_lanes), next(odd_lanes))
            result = steps.value("reduce_wide", *sums, q, pow(q, -1, 2**32))
        steps.do("store", Memory(out, offset), result)

    contract = _contract(kernel, q, n, left, right, Interval(-bound, bound))
    pointers = dict.fromkeys([out, *(row.base for row in (*lefts, *rights))])
    advances = tuple((pointer, unroll * size) for pointer in pointers)
    loop = Loop(4 * n // (unroll * size), advances, kernel.pipeline)
    return LoopPlan("loop", contract, (), loop, steps.take(), setup.take())


def _contract(
    kernel: Pointwise, q: int, n: int, left: Interval, right: Interval, result: Interval
) -> Contract:
    terms, secret, into = kernel.terms, kernel.secret, kernel.into
    first = "out" if into == "left" else "left"
    function = {"kind": "pointwise", "q": q, "n": n, "terms": terms, "scale": pow(2, -32, q)}
    function |= {"left": first, "right": "right", "output": "out"}
    if into == "sum":
        function["addend"] = "out"
    out = Argument("out", "int32", n, "write", secret, output=result)
    factors = [
        Argument(name, "int32", terms * n, "read", secret, given)
        for name, given in ((first, left), ("right", right))
        if name != "out"
    ]
    summary = (
        f"out[i] {'+=' if into == 'sum' else '='} 2^-32 * sum of {first}[{n}j + i]"
        f" * right[{n}j + i] over j < {terms}, mod {q}."
    )
    out = out if into == "new" else replace(out, access="read-write", input=left)
    return Contract((summary,), function, (out, *factors))


def _rows(
    setup: Steps, name: str, count: int, size: int, reach: int, lead: int
) -> Sequence[Memory]:
    """Where each polynomial starts. Those out of an offset's reach get a further pointer."""
    pointers: list[Register] = [argument(name)]
    if lead:
        setup.do("advance", pointers[0], lead)
        return [Memory(pointers[0], at - lead) for at in range(0, count * size, size)]
    for start in range(reach, count * size, reach):
        pointers.append(scalar(f"{name}{start}"))
        setup.do("copy", pointers[-1], pointers[-2])
        setup.do("advance", pointers[-1], reach)
    return [Memory(pointers[at // reach], at % reach) for at in range(0, count * size, size)]
