"""Brings the results of a base product into a range."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from ...contract import Interval
from ..operands import Register, Steps
from ..shared.barrett import cheapest, narrow_reducers
from ..shared.corrections import Corrector, OverflowAt, Residue
from .blocks import BlockLoop


@dataclass(frozen=True, kw_only=True)
class Confinement:
    """By one reduction if that gets there, and else by corrections."""

    loop: BlockLoop
    key: str  # to blame
    found: Interval
    limit: Interval | None

    @property
    def range(self) -> Interval:
        rehearsal = Steps()
        return self._confined(rehearsal, rehearsal.fresh()).range

    def apply(self, value: Register) -> Register:
        return self._confined(self.loop.steps, value).register

    def _confined(self, steps: Steps, value: Register) -> Residue:
        loop, limit, q, x = self.loop, self.limit, self.loop.ring.q, Residue(value, self.found)
        if not limit or x.range.within(limit) or self._reduce(steps, limit, x):
            return x
        if limit.high - limit.low + 1 < q:
            loop.request.refuse(self.key, f"{limit} holds fewer than q numbers; widen it")
        corrector = Corrector(
            steps=steps,
            elements=loop.elements,
            q=q,
            by_sign=loop.request.has("single_element"),
            reduce=partial(self._reduce, steps, Interval(-q, q - 1)),
        )
        if not loop.elements.packed:
            with suppress(OverflowAt):
                corrector.confine(x, limit)
                return x
        loop.request.refuse(self.key, f"the products leave it, reaching {self.found}; widen it")

    def _reduce(self, steps: Steps, limit: Interval, x: Residue) -> bool:
        reducers = narrow_reducers(self.loop.ring.q) if self.loop.elements.narrow else ()
        if reducer := cheapest(reducers, x.range, limit):
            x.register, x.range = reducer.apply(steps, x.register), reducer.range(x.range)
        return reducer is not None
