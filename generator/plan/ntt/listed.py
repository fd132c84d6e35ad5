"""An order given as a list: by shuffles where they reach it, and else by swaps in memory."""

from collections import Counter
from collections.abc import Sequence

from ...errors import InputError
from ..operands import DataTable, Loop, Memory, Step
from ..request import Request
from ..shared.layout import Layout
from ..shared.order import repeated
from .loops import DATA, TWIDDLES, Pass
from .tile import Router

MAX_SHUFFLED, MAX_GROUP = 64, 8  # coefficients and vectors: the search for shuffles grows fast


def check_order(order: Sequence[int], n: int, request: Request) -> None:
    if len(order) != n:
        request.refuse("order", f"has {len(order)} entries; give one for each of the {n} positions")
    if missing := set(range(n)) - set(order):
        ((commonest, times),) = Counter(order).most_common(1)
        extra = f"{commonest} more than once" if times > 1 else min(set(order) - set(range(n)))
        request.refuse("order", f"has {extra} and lacks {min(missing)}; list each of 0 to {n - 1}")


def as_layout(order: Layout, request: Request) -> Layout | None:
    """Of a few vectors, if the order repeats it and the shuffles can reach it."""
    size = 2 * request.lanes
    while size < len(order) and repeated(order[:size], len(order)) != order:
        size *= 2
    group = size // request.lanes
    if size > MAX_SHUFFLED or group > MAX_GROUP or not request.shuffles:
        return None
    router = Router(request.shuffles, request.lanes, group)
    try:
        router.legs(router.natural, [], order[:size])
    except InputError:
        return None
    return order[:size]


def swapping_pass(order: Sequence[int], bits: int, undo: bool) -> Pass:
    """From the standard order to the listed one, or back."""
    held, places, swaps = list(range(len(order))), list(range(len(order))), []
    for place, wanted in enumerate(order):
        if (other := places[wanted]) != place:
            swaps.append((place, other))
            held[other], places[held[place]] = held[place], other
    offsets = tuple(place * bits // 8 for swap in swaps[:: -1 if undo else 1] for place in swap)
    swap = Step("swap_elements", (DATA, Memory(TWIDDLES), Memory(TWIDDLES, 2), bits), "scalar")
    return Pass(
        table=DataTable("swaps", 16, offsets),
        table_start=0,
        layers=(),
        inner=Loop(len(swaps), ((TWIDDLES, 4),)),
        body=(swap,),
        walks="swaps",
    )
