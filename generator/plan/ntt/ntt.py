"""The `ntt` kind: how it is planned, and what `explore` varies."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, combinations, pairwise

from ...errors import InputError
from ..kind import Axis, axis
from ..request import Request
from ..shared.widths import in_narrowest_lanes
from .fused import fused
from .keys import NttKeys
from .loops import NttPlan
from .planner import Planner
from .rules import read_butterfly

EXPLORED_PASSES, EXPLORED_MERGE_PLANS = 4, 4  # at most


class Ntt(NttKeys):
    def plan(self, request: Request) -> NttPlan:
        if self.load or self.store:
            return fused(self, request)
        return in_narrowest_lanes(self, request, lambda *given: Planner(self, *given).plan())

    def choices(self, request: Request) -> Iterator[Axis]:
        yield axis("merge", _merge_plans(self, request))
        yield axis("butterfly", _plain_butterflies(self, request))
        yield axis("mulmod", request.definitions.multiplications)
        yield axis("unroll", (1, 2))
        yield from super().choices(request)


def _merge_plans(kernel: Ntt, request: Request) -> list[list[int]]:
    """The kernel's own, and those with the fewest passes whose vectors fit in registers."""
    ring = request.choose("ring", kernel.ring, request.definitions.rings)
    offered = len(request.machine.registers[request.isa.views["vector"].file])
    across = (ring.n // request.lanes).bit_length() - 1  # layers that pair whole vectors

    def vectors(plan: list[int]) -> int:
        ends = [min(end, across) for end in accumulate(plan, initial=0)]
        return 1 << max(end - start for start, end in pairwise(ends))

    plans = (
        [end - start for start, end in pairwise((0, *cuts, ring.depth))]
        for passes in range(EXPLORED_PASSES)
        for cuts in combinations(range(1, ring.depth), passes)
    )
    fitting = [plan for plan in plans if vectors(plan) <= offered]
    fitting.sort(key=lambda plan: (len(plan), vectors(plan)))
    own = list(kernel.merge)
    others = [plan[::-1] if kernel.inverse else plan for plan in fitting]
    return [own, *(plan for plan in others if plan != own)][:EXPLORED_MERGE_PLANS]


def _plain_butterflies(kernel: Ntt, request: Request) -> Iterator[str]:
    """The others suit only some rings, directions and merging plans."""
    ring = request.choose("ring", kernel.ring, request.definitions.rings)
    for name in request.definitions.butterflies:
        with suppress(InputError):
            if read_butterfly(request, ring, name).is_plain:
                yield name
