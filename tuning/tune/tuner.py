"""Spends a budget on a library: on its kernels' plans, on its driver, and last on schedules."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from math import sqrt
from time import monotonic

from ...generator.errors import InputError
from ...generator.pipeline import PREFIX, kernel_files
from ...generator.progress import Progress, quiet
from ...generator.target import Target
from ...schemes.libraries import generated_kernels
from ..editing import Changes, kernel_changes
from ..explore.evaluate import figures_of
from .drivers import driver_changes
from .keeper import Keeper, described
from .library import Libraries, Library
from .plans import Found, PlanSearch, changed, workable
from .points import Points

# What a byte must gain, as a fraction of the library's time. A processor's caches charge more: on
# Zen 3 an NTT of twice the size is 10% faster alone, and yet slower in the library.
MODELLED_PRICE, MEASURED_PRICE, HIGHEST_PRICE = 1e-7, 5e-6, 1e-2
SHORTEST_ROUND = 120  # seconds; else a round takes half of what is left
PLANS_FRACTION = 0.6  # of a round
SMALLEST_SHARE = 2e-4  # of the time, for a kernel to be worth a search
HOPED_GAIN = 0.4  # of their time, from tuning the kernels that a new driver brings
RISE = 2  # in a kernel's share


@dataclass(frozen=True)
class _Proposal:
    search: PlanSearch
    found: Found
    gain: float  # expected, as a fraction of the library's time


def repairs(
    libraries: Libraries, points: Points, changes: Changes, on_progress: Progress
) -> Changes:
    """The changes, and with them other choices for each kernel whose own do not suit the core.

    A kernel for which none are found is left to C.
    """
    target = libraries.target(changes)
    for name in generated_kernels(target):
        try:
            libraries.kernel(target, name)
        except InputError:
            on_progress(f"{name}: looking for choices that suit the core")
            point = workable(target, name, points)
            choices = changed(target, name, point.choices) if point else {"portable": True}
            changes = {**changes, **kernel_changes(target, name, choices)}
    return changes


class Tuner:
    def __init__(
        self, libraries: Libraries, points: Points, keeper: Keeper, on_progress: Progress
    ) -> None:
        self._libraries, self._points, self._keeper = libraries, points, keeper
        self._on_progress = on_progress
        self._searches: dict[object, PlanSearch] = {}
        self._misses: dict[str, list[float]] = {}  # the ratios at which a driver's change lost

    def run(self, deadline: float) -> None:
        """In rounds, until one has tried everything and gained nothing."""
        while (left := deadline - monotonic()) > 0:
            best, gains = self._keeper.best, len(self._keeper.gains)
            seconds = max(left / 2, min(left, SHORTEST_ROUND))
            end = monotonic() + seconds
            finished = self._search(best, best.kernels, monotonic() + PLANS_FRACTION * seconds)
            self._offer(self._proposals(best, best.kernels), deadline)
            finished &= self._try_drivers(end, deadline)
            if finished and gains == len(self._keeper.gains):
                return

    def _search(self, library: Library, names: Collection[str], end: float) -> bool:
        """Whether every search ended. Time goes by the root of a share, since gains run out."""
        shares, shrinking = self._shares(library, names), any(self._keeper.excess(library))
        open_searches = [self._search_of(library, name) for name in shares]
        while open_searches and monotonic() < end:
            search = min(open_searches, key=lambda s: (s.seconds + 1) / sqrt(shares[s.name]))
            price, share = self._price / shares[search.name], shares[search.name]
            self._on_progress(f"{search.name} ({share:.1%} of the time): trying other plans")
            before = search.best(price, shrinking)
            if not search.step(self._points, price, shrinking):
                open_searches.remove(search)
            elif (found := search.best(price, shrinking)) and found != before:
                self._suggest(library.target, found, open_searches)
        return not open_searches

    def _suggest(self, target: Target, found: Found, searches: Sequence[PlanSearch]) -> None:
        name = found.point.kernel
        for search in searches:
            if (
                search.name != name
                and target.kernels[search.name].kind == target.kernels[name].kind
            ):
                search.suggest(found.point.choices)

    def _shares(self, library: Library, names: Collection[str]) -> dict[str, float]:
        """Only a measurement overrules what was chosen by one. Over a limit, all count."""
        judge, least = self._keeper.judge, SMALLEST_SHARE
        shares, shrinking = judge.shares(library), any(self._keeper.excess(library))
        return {
            name: max(shares.get(name, 0), least)
            for name in names
            if library.kernels[name].cycles
            if shrinking or shares.get(name, 0) >= least
            if judge.method == "measured"
            or not any(schedule.measured for schedule in library.kernels[name].schedules)
        }

    @property
    def _price(self) -> float:
        return MEASURED_PRICE if self._keeper.judge.method == "measured" else MODELLED_PRICE

    def _search_of(self, library: Library, name: str) -> PlanSearch:
        target, kernel = library.target, library.kernels[name]
        if (key := self._points.folder_of(target, name)) not in self._searches:
            assembly = kernel_files(target, kernel)[f"{name}.S"]
            timed = self._keeper.judge.method == "measured"
            reference = (kernel.plan.contract, PREFIX + name, assembly) if timed else None
            own = figures_of(target, kernel, assembly)
            self._searches[key] = PlanSearch(target, name, own, reference)
        return self._searches[key]

    def _proposals(self, library: Library, names: Collection[str]) -> list[_Proposal]:
        """The best of each search. Bytes get dearer until the code would fit its limit."""
        shares, shrinking = self._shares(library, names), any(self._keeper.excess(library))
        limit, price = self._keeper.limits.code_bytes, self._price

        def best_at(price: float) -> Iterator[_Proposal]:
            for name, share in shares.items():
                search = self._search_of(library, name)
                if found := search.best(price / share, shrinking):
                    yield _Proposal(search, found, share * (1 - found.time))

        while True:
            proposals = sorted(best_at(price), key=lambda proposal: -proposal.gain)
            size = library.code_bytes + sum(proposal.found.growth for proposal in proposals)
            if limit is None or size <= limit or price > HIGHEST_PRICE:
                return proposals
            price *= 1.5

    def _with(self, library: Library, proposals: Sequence[_Proposal]) -> Library:
        changes, target = dict(library.changes), library.target
        for point in (proposal.found.point for proposal in proposals):
            choices = changed(target, point.kernel, point.choices)
            changes |= kernel_changes(target, point.kernel, choices)
        return self._libraries.library(changes)

    def _offer(self, proposals: Sequence[_Proposal], deadline: float, depth: int = 2) -> None:
        """All at once, since one kernel's gain is lost in the whole. Failing that, in halves."""
        if not proposals or monotonic() > deadline:
            return
        names = ", ".join(proposal.search.name for proposal in proposals)
        self._on_progress(f"judging the library with new plans for {names}")
        if self._keeper.offer(self._with(self._keeper.best, proposals)):
            return
        if len(proposals) == 1:
            proposals[0].search.forget(proposals[0].found)
        elif depth:
            for half in proposals[: len(proposals) // 2], proposals[len(proposals) // 2 :]:
                self._offer(half, deadline, depth - 1)

    def _try_drivers(self, end: float, deadline: float) -> bool:
        """Whether nothing is left to try. Without the C's time, there is no judging them."""
        if self._keeper.judge.method == "modelled kernels":
            return True
        finished = True
        for change in sorted(driver_changes(self._keeper.best.target), key=self._turn):
            if monotonic() > end:
                return False
            finished &= self._try_driver(change, end, deadline)
        return finished

    def _turn(self, change: Changes) -> tuple[int, float]:
        """The least tried go first, so that short rounds reach all; then the nearest misses."""
        misses = self._misses.get(described(change), [])
        return len(misses), min(misses, default=0)

    def _try_driver(self, change: Changes, end: float, deadline: float) -> bool:
        """Whether it is settled. Its new kernels are tuned only from its second turn."""
        keeper, misses = self._keeper, self._misses.setdefault(described(change), [])
        if not (library := self._driven(change)):
            return True
        if not keeper.rejected_at(library):
            self._on_progress(f"judging the library with {described(change)}")
            if keeper.offer(library):
                return True
        misses.append(keeper.rejected_at(library) or 1)
        if monotonic() > deadline:
            return False
        risen = self._risen(library)
        if not risen or misses[-1] * (1 - HOPED_GAIN * sum(risen.values())) >= 1:
            return True
        if len(misses) == 1:
            return False
        finished = self._search(library, risen, monotonic() + max(end - monotonic(), 60) / 3)
        keeper.offer(self._with(library, self._proposals(library, risen)))
        return finished

    def _risen(self, library: Library) -> dict[str, float]:
        """The shares of kernels that matter much more to it, and so are less well tuned."""
        before, after = (self._keeper.judge.shares(one) for one in (self._keeper.best, library))
        return {n: share for n, share in after.items() if share > RISE * before.get(n, 0) + 0.001}

    def _driven(self, change: Changes) -> Library | None:
        """None if the core or the driver cannot have the change."""
        best = self._keeper.best
        try:
            changes = repairs(self._libraries, self._points, {**best.changes, **change}, quiet)
            if any(changes[key] != value for key, value in change.items()):
                return None
            library = self._libraries.library(changes)
            return library if _runs_other_code(best, library) else None
        except InputError:
            return None


def _runs_other_code(old: Library, new: Library) -> bool:
    """A kernel that the C never calls changes nothing."""
    return any(old.sources.get(n) != text for n, text in new.sources.items() if n.endswith(".c"))
