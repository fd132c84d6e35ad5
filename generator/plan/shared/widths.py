"""Chooses between narrow lanes, which 16-bit elements fill, and wide ones."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from ...contract import Interval
from ...describe.arithmetic import Ring
from ...errors import InputError
from ..request import Plan, Request
from .elements import NARROW_BITS, Modular

Planned = TypeVar("Planned", bound=Plan)


def obstacle_to_narrow_lanes(kernel: Modular, ring: Ring, request: Request) -> str | None:
    if kernel.element_bits != NARROW_BITS:
        return "the elements do not fit them; add element_bits = 16"
    if not request.isa.has("mulmod", NARROW_BITS):
        return f"{request.machine.name} has no products in such lanes; leave it out"
    if ring.q >= 1 << NARROW_BITS - 1:
        return f"q = {ring.q} does not fit them; leave it out"
    return None


def in_narrowest_lanes(
    kernel: Modular, request: Request, plan: Callable[[Request, Interval | None], Planned]
) -> Planned:
    """`plan` is also given a range that its output must keep to, if there is one.

    Narrow lanes leave larger values. A description that does not ask for them gets them only with
    bounds as tight as those of wide lanes, so that its callers cannot tell.
    """
    ring = request.choose("ring", kernel.ring, request.definitions.rings)
    obstacle = obstacle_to_narrow_lanes(kernel, ring, request)
    if obstacle and kernel.lane_bits == NARROW_BITS:
        request.refuse("lane_bits", obstacle)
    if obstacle or kernel.lane_bits == request.lane_bits:
        return plan(request, None)
    narrow = replace(request, lane_bits=NARROW_BITS)
    if kernel.lane_bits or kernel.order == "unshuffled":
        return plan(narrow, None)
    try:
        wide = plan(request, None)
    except InputError:
        with suppress(InputError):
            return plan(narrow, None)
        raise
    with suppress(InputError):
        return plan(narrow, next(a.output for a in wide.contract.arguments if a.output))
    return wide
