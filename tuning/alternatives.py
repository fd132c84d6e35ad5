"""Searches a kernel's alternatives: CP-SAT proposes sites, and the list scheduler prices them."""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING

from ..generator.alternatives.sites import Site
from ..generator.draft import draft_of
from ..generator.emit import Scheduled
from ..generator.errors import InputError
from ..generator.provisions import schedule_files
from ..generator.schedule import store
from ..generator.schedule.problem import Schedule
from ..generator.schedule.solvers.quick import quick_schedule
from ..generator.target import Target

if TYPE_CHECKING:
    from ..generator.alternatives.balance import Balance

# How much of the way to the lowest bound each proposal goes. Latency can eat the last part.
AMBITIONS = 6 * (1, 0.7, 1, 0.4, 0.85)
NEGLIGIBLE = 0.002  # of a kernel's cycles


@dataclass(frozen=True)
class _Prospect:
    """A block whose bound alternatives can lower."""

    block: int
    balance: "Balance"
    plain: float
    lowest: float
    gain: float  # in one call


class Alternatives:
    def __init__(self, target: Target, kernel: Scheduled) -> None:
        self._draft, self._kernel = draft_of(target, kernel.name), kernel
        self._sites = sorted(self._draft.sites(), key=lambda site: site.block)
        self._files = list(schedule_files(target, kernel.name))
        self._quick: dict[str, Schedule] = {}
        self._prospects = self._survey()

    @property
    def promise(self) -> float:
        return sum(prospect.gain for prospect in self._prospects)

    def best(self, deadline: float) -> Scheduled | None:
        """A choice that beats the stored one when both are list-scheduled. Stops at the deadline,
        and until then always makes the same proposals.
        """
        chosen = [site for site in self._sites if site.label in self._kernel.choices.sites]
        best, source = self._priced(self._kernel), random.Random(repr(self._kernel.choices))
        for ambition in AMBITIONS:
            for prospect in self._prospects:
                goal = prospect.plain - ambition * (prospect.plain - prospect.lowest)
                sites = [site for site in chosen if site.block != prospect.block]
                sites += prospect.balance.proposal(goal, source)
                if (candidate := self._with(sites)) and candidate.cycles < best.cycles:
                    best, chosen = candidate, sites
            if time.monotonic() > deadline:
                break
        if best.choices == self._kernel.choices:
            return None
        # Blocks that have not changed keep what earlier searches found for them.
        stored = store.find(self._files, best.problems)
        pairs = zip(best.problems, best.schedules, strict=True)
        schedules = tuple(store.preferred(p, stored.get(p.key, s), s) for p, s in pairs)
        return replace(best, schedules=schedules)

    def drop_unproved(self, refused: Scheduled, proved: Callable[[Scheduled], bool]) -> list[str]:
        """Gives up the alternatives that fail on their own, or else all that the kernel took."""
        taken = [site for site in self._sites if site.label in refused.choices.sites]
        names = sorted({site.alternative for site in taken})

        def fails(name: str) -> bool:
            alone = self._with([site for site in taken if site.alternative == name])
            return alone is None or not proved(alone)

        culprits = [name for name in names if len(names) > 1 and fails(name)] or names
        self._sites = [site for site in self._sites if names and site.alternative not in culprits]
        self._prospects = self._survey()
        return culprits

    def _survey(self) -> list[_Prospect]:
        found = (self._prospect([*own]) for _, own in groupby(self._sites, lambda s: s.block))
        worthwhile = (one for one in found if one.gain > NEGLIGIBLE * self._kernel.cycles)
        return sorted(worthwhile, key=lambda prospect: -prospect.gain)

    def _prospect(self, sites: Sequence[Site]) -> _Prospect:
        from ..generator.alternatives.balance import Balance  # only now is the solver loaded

        program, block = self._draft.program, sites[0].block
        balance = Balance(program, sites, self._draft.machine)
        plain, lowest = balance.bound(with_sites=False), balance.bound(with_sites=True)
        gain = program.blocks[block].repeats * (plain - lowest) if lowest else 0
        return _Prospect(block, balance, plain, lowest, gain)

    def _with(self, sites: Sequence[Site]) -> Scheduled | None:
        """None if the machine cannot take them, for want of registers perhaps."""
        try:
            kernel = self._draft.unscheduled(self._files, sites)
        except InputError:
            return None
        labels = tuple(site.label for site in sorted(sites, key=lambda s: (s.block, s.matched)))
        return self._priced(replace(kernel, choices=replace(self._kernel.choices, sites=labels)))

    def _priced(self, kernel: Scheduled) -> Scheduled:
        for problem in kernel.problems:
            if problem.key not in self._quick:
                self._quick[problem.key] = quick_schedule(problem)
        return replace(kernel, schedules=tuple(self._quick[p.key] for p in kernel.problems))
