"""One kernel's search for better instructions and schedules. Proved gains are stored."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ..generator.describe.kernels import SchedulerName
from ..generator.emit import Scheduled
from ..generator.files import locked
from ..generator.pipeline import kernel_files, schedule_kernel, stored_choices, stored_files
from ..generator.provisions import schedule_files, scheduler_of
from ..generator.schedule import store
from ..generator.schedule.problem import MEASURED, Schedule, rank
from ..generator.schedule.solvers.quick import quick_schedule
from ..generator.schedule.solvers.search import Job, Result, improve, overridden
from ..generator.schedule.timing.cost import cycles, lower_bound
from ..generator.target import Target, list_scheduled
from .alternatives import Alternatives
from .measure.significance import Verdict
from .measure.tournament import confirm, fastest, hot_blocks

Accept = Callable[[dict[str, str]], bool]
SOLVER_FRACTION = 0.15  # of a measured turn
ORDERING_FRACTION = 0.4  # of a turn with alternatives
CONFIRMING_SECONDS = 1.0
NO_TURN = "the budget ran out"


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


class KernelSearch:
    def __init__(
        self,
        target: Target,
        name: str,
        accept: Accept,
        scheduler: SchedulerName | None,
        measure: bool,
    ) -> None:
        self.name, self._target, self._accept, self._measure = name, target, accept, measure
        self._scheduler = scheduler or overridden(scheduler_of(target, name))
        # Blocks without a schedule get their solver's time from the budget, like the others.
        self._quick = list_scheduled(target, name)
        self._kernel = _rescored(schedule_kernel(self._quick, name))
        is_settled = self._scheduler == "none" or not self._may_replace()
        self._alternatives = None if is_settled else Alternatives(self._quick, self._kernel)
        self._bounds = [lower_bound(problem) for problem in self._kernel.problems]
        self._finished, self.proving_seconds = False, 0.0
        self._unproved: list[str] = []  # alternatives
        before = self._kernel.cycles
        self.outcome = Outcome(name, before, before, self._kernel.bound, None, None, False, "")
        if self.weight or self.promise:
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
        return sum(job.weight for job in self._jobs(self._kernel))

    @property
    def promise(self) -> float:
        """The cycles that other instructions might take off its bound."""
        return self._alternatives.promise if self._alternatives else 0

    def try_alternatives(self, seconds: float) -> None:
        """The best choice gets a search of its order before it meets the stored kernel."""
        alternatives = self._alternatives
        assert alternatives
        deadline = time.monotonic() + seconds
        while found := alternatives.best(deadline - seconds * ORDERING_FRACTION):
            if self._measure:
                found = fastest(self._target, [found], deadline - CONFIRMING_SECONDS)
            elif found.cycles >= self._kernel.cycles:
                results = improve(self._jobs(found), self._scheduler, deadline - time.monotonic())
                found = _with(found, (result.schedule for result in results))
            if self._offer(found):
                return
            self._unproved += alternatives.drop_unproved(found, self._proved)
        self._note("found nothing cheaper")

    def take_turn(self, seconds: float) -> None:
        began = time.monotonic()
        seconds -= min(seconds / 2, self.proving_seconds or seconds / 10)
        if self._measure:
            solved = self._solved(self.solver(seconds * SOLVER_FRACTION)())
            deadline = began + seconds - CONFIRMING_SECONDS
            self._offer_order(fastest(self._target, [self._kernel, solved], deadline))
        else:
            results = self.solver(seconds)()
            self.conclude(results, gave_up=time.monotonic() - began < seconds * 0.9)

    def solver(self, seconds: float) -> Callable[[], list[Result]]:
        """A call that can run anywhere."""
        return partial(_solve, self._jobs(self._kernel), self._scheduler, seconds)

    def conclude(self, results: Sequence[Result], gave_up: bool) -> None:
        self._finished = gave_up
        self._offer_order(self._solved(results))

    def abandon(self, reason: str) -> None:
        self._finished = True
        self._note(reason)

    def _may_replace(self) -> bool:
        return self._measure or not any(schedule.measured for schedule in self._kernel.schedules)

    def _jobs(self, kernel: Scheduled) -> list[Job]:
        """A block that was chosen by measurement counts for nothing in a run that only models."""
        blocks = zip(kernel.problems, kernel.schedules, kernel.program.blocks, strict=True)
        return [
            Job(problem, start, 0 if start.measured and not self._measure else block.repeats)
            for problem, start, block in blocks
        ]

    def _solved(self, results: Sequence[Result]) -> Scheduled:
        self._bounds = [max(b, r.bound) for b, r in zip(self._bounds, results, strict=True)]
        return _with(self._kernel, (result.schedule for result in results))

    def _offer_order(self, found: Scheduled) -> None:
        if not self._offer(found):
            self._finished = True
            self._note("a better schedule was not accepted by the check", always=True)

    def _offer(self, found: Scheduled) -> bool:
        """Judges against what is stored now, and again if another run stores more meanwhile.

        False if it won and was not proved.
        """
        folder = self._target.workspace.out(self._target.name)
        while True:
            if stored_choices(self._target, self._kernel) != self._kernel.choices.sites:
                self._adopt(schedule_kernel(self._quick, self.name))
            seen = _, blocks = self._stored()
            pairs = zip(self._kernel.problems, self._kernel.schedules, strict=True)
            self._kernel = _rescored(_with(self._kernel, (blocks.get(p.key, s) for p, s in pairs)))
            winner = self._if_faster(found) if self._measure else self._if_cheaper(found)
            if winner is None or not self._proved(winner.kernel):
                return winner is None
            with locked(folder):
                if self._stored() == seen:
                    store.write(folder, stored_files(self._target, winner.kernel))
                    break
        self._adopt(winner.kernel)
        self._record(winner.verdict)
        return True

    def _adopt(self, kernel: Scheduled) -> None:
        if kernel.choices != self._kernel.choices:
            self._bounds = [lower_bound(problem) for problem in kernel.problems]
        self._kernel = kernel

    def _stored(self) -> tuple[tuple[str, ...], Mapping[str, Schedule]]:
        files, kernel = schedule_files(self._target, self.name), self._kernel
        return stored_choices(self._target, kernel), store.find(files, kernel.problems)

    def _if_cheaper(self, found: Scheduled) -> "_Winner | None":
        stored = self._kernel
        if found.choices == stored.choices:
            merged = map(store.preferred, found.problems, stored.schedules, found.schedules)
            if (found := _with(found, merged)).schedules != stored.schedules:
                return _Winner(found, None)
        elif found.cycles < stored.cycles and self._may_replace():
            return _Winner(found, None)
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
        return accepted

    def _record(self, verdict: Verdict | None) -> None:
        ticks = self.outcome.ticks_after
        if verdict and ticks:
            ticks *= 1 - verdict.gain  # ratios carry over between runs; the clock's speed does not
        self.outcome = replace(self.outcome, ticks_after=ticks, replaced=True)
        reason = f"measured faster ({_evidence(verdict)})" if verdict else "cheaper in the model"
        if sites := self._kernel.choices.sites:
            reason += f", with alternatives ({len(sites)})"
        self._note(reason, always=True)

    def _note(self, reason: str, always: bool = False) -> None:
        """A fruitless turn does not hide why an earlier one replaced the schedule."""
        if self._unproved:
            reason += f"; left out what the check did not accept: {', '.join(self._unproved)}"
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
    jobs = [replace(j, start=min(j.start, quick_schedule(j.problem), key=rank)) for j in jobs]
    return improve(jobs, scheduler, deadline - time.monotonic())


def _with(kernel: Scheduled, schedules: Iterable[Schedule]) -> Scheduled:
    return replace(kernel, schedules=tuple(schedules))


def _rescored(kernel: Scheduled) -> Scheduled:
    """A stored figure is only a claim."""
    pairs = zip(kernel.problems, kernel.schedules, strict=True)
    return _with(kernel, (replace(s, cycles=cycles(p, s.steps)) for p, s in pairs))


def _evidence(verdict: Verdict) -> str:
    return f"gain {verdict.gain:.1%}, p = {verdict.p_value:.1g}"
