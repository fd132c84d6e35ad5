"""The order in which a transformed polynomial lies in memory."""

from dataclasses import replace

from ...describe.arithmetic import Ring
from ...describe.machine import LANE_BITS
from ..request import Request
from .elements import NARROW_BITS, Modular
from .layout import Layout, natural, pairs_at, route
from .widths import obstacle_to_narrow_lanes


def stored_layout(kernel: Modular, ring: Ring, request: Request) -> Layout:
    """Of each two vectors. It does not depend on the lanes that this one kernel ends up in."""
    start = natural(request.lanes)
    if kernel.order == "standard":
        return start
    narrow = kernel.order == "unshuffled" and not obstacle_to_narrow_lanes(kernel, ring, request)
    layout = _after_last_layer(
        ring, replace(request, lane_bits=NARROW_BITS if narrow else LANE_BITS)
    )
    if layout == natural(len(layout) // 2):
        return start
    if len(layout) > len(start):
        request.refuse("order", 'only 16-bit lanes leave this order; choose "native"')
    return repeated(layout, len(start))


def repeated(layout: Layout, count: int) -> Layout:
    size = len(layout)
    return tuple(i - i % size + layout[i % size] for i in range(count))


def _after_last_layer(ring: Ring, request: Request) -> Layout:
    """Where the forward transform leaves coefficients if nothing moves them back."""
    distances = (ring.n >> layer + 1 for layer in range(ring.depth))
    goals = [pairs_at(distance) for distance in distances if distance < request.lanes]
    start = natural(request.lanes)
    return route(start, goals, request.shuffles)[-1].layout if goals else start
