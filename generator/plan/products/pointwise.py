"""Plans a sum of coefficient-wise products, with one Montgomery reduction at the end."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from typing import Literal

from pydantic import Field

from ...contract import Argument, Contract, Interval
from ...describe.kernels import MAX_UNROLL, Pipeline, Range, Unroll
from ...formula import centered
from ..kind import Axis, Kernel, loop_choices
from ..operands import Loop, Memory, Register, Steps, argument, constant, scalar
from ..request import LoopPlan, Request
from .basemul import Basemul
from .limbs import LimbSums, Pair


class Pointwise(Kernel):
    ring: str
    terms: int = Field(default=1, ge=1, le=MAX_UNROLL)
    left: Range = ("1 - q", "q - 1")
    right: Range = ("1 - q", "q - 1")
    unroll: Unroll = 1
    pipeline: Pipeline = 0.0
    into: Literal["new", "left", "sum"] = "new"
    secret: bool = True
    products: Literal["long", "limbs"] = "long"
    odd_lanes: tuple[Literal["load", "shuffle"], ...] = Field(default=("load",), min_length=1)

    def plan(self, request: Request) -> LoopPlan:
        ring = request.choose("ring", self.ring, request.definitions.rings)
        q, n, terms = ring.q, ring.n, self.terms
        if 1 << ring.depth != n:
            if self.into == "sum" or not self.secret:
                key = "into" if self.secret else "secret"
                request.refuse(key, "the ring's NTT is incomplete; leave this key out")
            common = self.model_dump(include=set(Basemul.model_fields))
            return Basemul(**common, scale=pow(2, -32, q)).plan(request)
        left = request.interval("left", self.left, {"q": q})
        right = request.interval("right", self.right, {"q": q})
        adds, summed = self.into == "sum", terms + (self.into == "sum")
        if self.into != "new" and (not request.has("single_element") or terms > 1):
            request.refuse("into", "it needs a single term, and a core with one lane")
        bound = (summed * left.magnitude * right.magnitude + (q << 31) >> 32) + 1
        if bound >= 2**31:
            request.refuse("terms", f"the sum overflows, reaching {bound}; narrow left or right")
        limbs = LimbSums(request, q, summed, left, right) if self.products == "limbs" else None
        bound = limbs.bound if limbs else bound

        size, reach = request.isa.vector_bytes, request.isa.reach
        unroll = min(self.unroll, 4 * n // size)
        out, setup = argument("out"), Steps("scalar")
        factors = "out" if self.into == "left" else "left", "right"
        # Aimed an iteration ahead, a pointer also reaches a last row that starts at the limit.
        at_limit = request.has("single_element") and 4 * n * (terms - 1) == reach
        lead = unroll * size if at_limit else 0
        lefts, rights = (_rows(setup, name, terms, 4 * n, reach, lead) for name in factors)
        steps, odd_lanes = Steps(), cycle(self.odd_lanes)
        for offset in range(0, unroll * size, size):
            pairs: list[Pair] = [
                (a + offset, b + offset) for a, b in zip(lefts, rights, strict=True)
            ]
            if adds:  # as one more product, so that the sum's range never grows
                pairs.append((Memory(out, offset), constant([centered(2**32, q)])))
            if limbs:
                result = limbs.sum_of_products(steps, pairs)
            else:
                sums = steps.fresh(), steps.fresh()
                for term, pair in enumerate(pairs):
                    steps.do(
                        "multiply_wide", *sums, *pair, term > 0, next(odd_lanes), next(odd_lanes)
                    )
                result = steps.value("reduce_wide", *sums, q, pow(q, -1, 2**32))
            steps.do("store", Memory(out, offset), result)

        contract = _contract(self, q, n, left, right, Interval(-bound, bound))
        pointers = dict.fromkeys([out, *(row.base for row in (*lefts, *rights))])
        advances = tuple((pointer, unroll * size) for pointer in pointers)
        loop = Loop(4 * n // (unroll * size), advances, self.pipeline)
        return LoopPlan("loop", contract, (), loop, steps.take(), setup.take())

    def choices(self, request: Request) -> Iterator[Axis]:
        yield from loop_choices(self.unroll)
        yield from super().choices(request)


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
