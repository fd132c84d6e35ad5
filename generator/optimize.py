"""Searches for better schedules within a budget, and stores those that are better and proved."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import wait
from dataclasses import dataclass, replace
from functools import partial

from .describe.kernels import SchedulerName
from .describe.target import Target
from .emit import Scheduled
from .errors import InputError, suggest
from .files import locked, write_files
from .host import require_host
from .measure.significance import Verdict
from .measure.tournament import confirm, fastest, hot_blocks
from .pipeline import kernel_files, machine_of, schedule_kernel, stored_files
from .schedule import store
from .schedule.cost import cycles, lower_bound
from .schedule.listing import list_schedule, rank
from .schedule.problem import MEASURED, Schedule
from .schedule.search import Job, Result, improve, overridden
from .workers import Workers

Accept = Callable[[dict[str, str]], bool]
SHORTEST_TURN, SHORTEST_MEASURED_TURN = 3.0, 8.0  # seconds
LONGEST_TURN = 120.0  # and so the most work that a kill can lose
SOLVER_SHARE = 0.15  # of a measured turn
CONFIRMING_SECONDS = 1.0
LATE_SECONDS = 3.0  # past the budget, before a cluster's answers are given up
NO_TURN = "the budget ran out before its turn"


@dataclass(frozen=True)
class Outcome:
    kernel: str
    cycles_before: float | None  # modelled, for one call
    cycles_after: float | None
    bound: float | None
    ticks_before: float | None  # measured
    ticks_after: float | None
    replaced: bool
    reason: str


def optimize(
    target: Target,
    names: Sequence[str],
    seconds: float,
    accept: Accept,
    *,
    scheduler: SchedulerName | None = None,
    measure: bool = False,
    cluster: Workers | None = None,
    on_progress: Callable[[str], None] | None = None,
) -> list[Outcome]:
    """`accept` is given a kernel's files, and says whether they are proved."""
    deadline, machine = time.monotonic() + seconds, machine_of(target)
    for name in names:
        if name not in target.kernels:
            raise InputError(f"unknown kernel {name!r}; {suggest(name, target.kernels)}")
    if measure:
        require_host(machine)
    tell = on_progress or (lambda _: None)
    searches: dict[str, _Search] = {}
    for name in dict.fromkeys(names):
        if not searches or time.monotonic() < deadline:
            tell(f"{name}: reading its schedule")
            searches[name] = _Search(target, name, accept, scheduler, measure)

    shortest = min(SHORTEST_MEASURED_TURN if measure else SHORTEST_TURN, seconds / 2)
    together = cluster.count if cluster else 1
    for group, turn in _turns([*searches.values()], together, shortest, deadline):
        tell(f"{', '.join(search.name for search in group)}: searching for {turn:.0f} s")
        if cluster:
            _take_turns_on(cluster, group, turn, deadline)
        else:
            group[0].take_turn(turn)
        for search in group:
            tell(f"{search.name}: {search.outcome.reason}")
    unread = (None, None, None, None, None, False, NO_TURN)
    return [
        searches[name].outcome if name in searches else Outcome(name, *unread)
        for name in dict.fromkeys(names)
    ]


def _turns(
    searches: Sequence["_Search"], together: int, shortest: float, deadline: float
) -> Iterator[tuple[Sequence["_Search"], float]]:
    """Shares the time that is left by what there is to gain."""
    while queue := sorted((s for s in searches if s.weight), key=lambda s: -s.weight):
        weights = [search.weight for search in queue]
        for start in range(0, len(queue), together):
            if (left := deadline - time.monotonic()) <= shortest:
                return
            share = sum(weights[start : start + together]) / sum(weights[start:])
            yield queue[start : start + together], min(max(left * share, shortest), LONGEST_TURN)


def _take_turns_on(
    cluster: Workers, group: Sequence["_Search"], seconds: float, deadline: float
) -> None:
    """The cluster only solves. What it finds is proved and stored here."""
    seconds -= min(seconds / 2, sum(search.proving_seconds for search in group) or seconds / 10)
    began, futures = time.monotonic(), [cluster.submit(search.solver(seconds)) for search in group]
    wait(futures, deadline + LATE_SECONDS - time.monotonic())
    gave_up = time.monotonic() - began < seconds * 0.9
    for search, future in zip(group, futures, strict=True):
        if future.done() and not future.cancelled() and not future.exception():
            search.conclude(future.result(), gave_up)
        else:
            search.abandon("the cluster gave no answer")


class _Search:
    """One kernel's progress."""

    def __init__(
        self,
        target: Target,
        name: str,
        accept: Accept,
        scheduler: SchedulerName | None,
        measure: bool,
    ) -> None:
        self.name, self._target, self._accept, self._measure = name, target, accept, measure
        own = target.kernels[name]
        self._scheduler = scheduler or overridden(own.scheduler or target.settings.scheduler)
        # Blocks without a schedule get their solver's time from the budget, like the others.
        quick = replace(target, kernels={name: own.model_copy(update={"scheduler": "list"})})
        self._kernel = _rescored(schedule_kernel(quick, name))
        self._bounds = [lower_bound(problem) for problem in self._kernel.problems]
        self._finished, self.proving_seconds = False, 0.0
        before = self._kernel.cycles
        self.outcome = Outcome(name, before, before, self._kernel.bound, None, None, False, "")
        if self.weight:
            self._note(NO_TURN)
        elif any(schedule.measured for schedule in self._kernel.schedules):
            self._note("chosen by measurement, which only a measurement can overrule")
        else:
            self._note("nothing to gain: at its lower bound, or too short to reorder")

    @property
    def weight(self) -> float:
        """The cycles to gain. A processor can be far from its model, so timing counts them all."""
        if self._finished:
            return 0
        if self._measure:
            return self._kernel.cycles
        return sum(job.weight for job in self._jobs())

    def take_turn(self, seconds: float) -> None:
        began = time.monotonic()
        seconds -= min(seconds / 2, self.proving_seconds or seconds / 10)
        if self._measure:
            solved = self._solved(self.solver(seconds * SOLVER_SHARE)())
            deadline = began + seconds - CONFIRMING_SECONDS
            self._offer(fastest(self._target, [self._kernel, solved], deadline))
        else:
            results = self.solver(seconds)()
            self.conclude(results, gave_up=time.monotonic() - began < seconds * 0.9)

    def solver(self, seconds: float) -> Callable[[], list[Result]]:
        """A call that can run anywhere."""
        return partial(_solve, self._jobs(), self._scheduler, seconds)

    def conclude(self, results: Sequence[Result], gave_up: bool) -> None:
        self._finished = gave_up
        self._offer(self._solved(results))

    def abandon(self, reason: str) -> None:
        self._finished = True
        self._note(reason)

    def _jobs(self) -> list[Job]:
        """A block that was chosen by measurement counts for nothing in a run that only models."""
        kernel = self._kernel
        blocks = zip(kernel.problems, kernel.schedules, kernel.program.blocks, strict=True)
        return [
            Job(problem, start, 0 if start.measured and not self._measure else block.repeats)
            for problem, start, block in blocks
        ]

    def _solved(self, results: Sequence[Result]) -> Scheduled:
        self._bounds = [max(b, r.bound) for b, r in zip(self._bounds, results, strict=True)]
        return _with(self._kernel, (result.schedule for result in results))

    def _offer(self, found: Scheduled) -> None:
        """Judges against what is stored now, and again if another run stores more meanwhile."""
        folder = self._target.workspace.out(self._target.name)
        while True:
            seen = self._stored()
            pairs = zip(self._kernel.problems, self._kernel.schedules, strict=True)
            self._kernel = _rescored(_with(self._kernel, (seen.get(p.key, s) for p, s in pairs)))
            winner = self._if_faster(found) if self._measure else self._if_cheaper(found)
            if winner is None or not self._proved(winner.kernel):
                return
            with locked(folder):
                if self._stored() == seen:
                    write_files(folder, stored_files(self._target, winner.kernel))
                    break
        self._kernel = winner.kernel
        self._record(winner.verdict)

    def _stored(self) -> Mapping[str, Schedule]:
        path = self._target.workspace.out(self._target.name) / (self.name + store.SUFFIX)
        return store.find([path], self._kernel.problems)

    def _if_cheaper(self, found: Scheduled) -> "_Winner | None":
        pairs = zip(self._kernel.schedules, found.schedules, strict=True)
        merged = _with(
            found, (old if old.measured else min(old, new, key=rank) for old, new in pairs)
        )
        if merged.schedules != self._kernel.schedules:
            return _Winner(merged, None)
        self._note("found nothing cheaper")
        return None

    def _if_faster(self, found: Scheduled) -> "_Winner | None":
        verdict = confirm(self._target, self._kernel, found)
        if self.outcome.ticks_before is None:
            self.outcome = replace(
                self.outcome, ticks_before=verdict.before, ticks_after=verdict.before
            )
        if not verdict.faster:
            self._note(f"found nothing clearly faster ({_evidence(verdict)})")
            return None
        timed = {found.problems[block].key for block in hot_blocks(self._kernel)}
        labelled = (
            replace(s, scheduler=s.scheduler + MEASURED) if p.key in timed and not s.measured else s
            for p, s in zip(found.problems, found.schedules, strict=True)
        )
        return _Winner(_with(found, labelled), verdict)

    def _proved(self, kernel: Scheduled) -> bool:
        began = time.monotonic()
        accepted = self._accept(kernel_files(self._target, kernel))
        self.proving_seconds = time.monotonic() - began
        if not accepted:
            self._finished = True
            self._note("a better schedule was not accepted by the check", always=True)
        return accepted

    def _record(self, verdict: Verdict | None) -> None:
        ticks = self.outcome.ticks_after
        if verdict and ticks:
            ticks *= 1 - verdict.gain  # ratios carry over between runs; the clock's speed does not
        self.outcome = replace(self.outcome, ticks_after=ticks, replaced=True)
        reason = f"measured faster ({_evidence(verdict)})" if verdict else "cheaper in the model"
        self._note(reason, always=True)

    def _note(self, reason: str, always: bool = False) -> None:
        """A fruitless turn does not hide why an earlier one replaced the schedule."""
        blocks = zip(self._kernel.program.blocks, self._bounds, strict=True)
        self.outcome = replace(
            self.outcome,
            cycles_after=self._kernel.cycles,
            bound=sum(block.repeats * bound for block, bound in blocks),
            reason=reason if always or not self.outcome.replaced else self.outcome.reason,
        )


@dataclass(frozen=True)
class _Winner:
    kernel: Scheduled
    verdict: Verdict | None


def _solve(jobs: Sequence[Job], scheduler: SchedulerName, seconds: float) -> list[Result]:
    deadline = time.monotonic() + seconds
    jobs = [replace(j, start=min(j.start, list_schedule(j.problem), key=rank)) for j in jobs]
    return improve(jobs, scheduler, deadline - time.monotonic())


def _with(kernel: Scheduled, schedules: Iterable[Schedule]) -> Scheduled:
    return replace(kernel, schedules=tuple(schedules))


def _rescored(kernel: Scheduled) -> Scheduled:
    """A stored figure is only a claim."""
    pairs = zip(kernel.problems, kernel.schedules, strict=True)
    return _with(kernel, (replace(s, cycles=cycles(p, s.slots)) for p, s in pairs))


def _evidence(verdict: Verdict) -> str:
    return f"gain {verdict.gain:.1%}, p = {verdict.p_value:.1g}"
