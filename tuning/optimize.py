"""Shares a budget among kernels, whose searches take turns here or on a cluster."""

import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import wait
from dataclasses import replace

from ..generator.describe.kernels import SchedulerName
from ..generator.host import require_host
from ..generator.progress import Progress, quiet
from ..generator.provisions import machine_of
from ..generator.schedule.solvers.search import overridden
from ..generator.target import Target
from ..schemes.libraries import select
from ..schemes.table import table_of
from .kernel_search import NO_TURN, Accept, KernelSearch, Outcome
from .steps_search import improve_steps
from .workers import Workers

SHORTEST_TURN, SHORTEST_MEASURED_TURN = 3.0, 8.0  # seconds
LONGEST_TURN = 120.0  # and so the most work that a kill can lose
STEPS_FRACTION = 0.5  # of the budget, at most, for the steps of recipes
ALTERNATIVES_FRACTION = 0.6  # of the budget, at most; ordering gets what they leave
LATE_SECONDS = 3.0  # past the budget, before a cluster's answers are given up


def optimize(
    target: Target,
    wanted: Sequence[str],
    seconds: float,
    accept: Accept,
    *,
    calls: Mapping[str, float] | None = None,
    scheduler: SchedulerName | None = None,
    measure: bool = False,
    cluster: Workers | None = None,
    on_progress: Progress = quiet,
) -> list[Outcome]:
    """`accept` is given a kernel's files, and says whether they are proved.

    With `calls`, a cycle of each kernel counts as often as the kernel is called.
    """
    deadline, machine = time.monotonic() + seconds, machine_of(target)
    names = select(target, wanted)
    if measure:
        require_host(machine)
    searches: dict[str, KernelSearch] = {}
    steps_deadline = deadline - seconds * (1 if measure else 1 - STEPS_FRACTION)
    for name in names:
        if not searches or time.monotonic() < deadline:
            on_progress(f"{name}: reading its schedule")
            before = improve_steps(target, name, accept, steps_deadline)
            chosen = scheduler or _in_place_of_list(target, name)
            searches[name] = search = KernelSearch(target, name, accept, chosen, measure)
            if before:
                search.outcome = replace(
                    search.outcome, cycles_before=before, replaced=True, reason="found better steps"
                )

    shortest = min(SHORTEST_MEASURED_TURN if measure else SHORTEST_TURN, seconds / 2)
    choosing = time.monotonic() + ALTERNATIVES_FRACTION * (deadline - time.monotonic())
    _try_alternatives([*searches.values()], calls or {}, shortest, choosing, on_progress)
    together = cluster.count if cluster else 1
    for group, turn in _turns([*searches.values()], calls or {}, together, shortest, deadline):
        on_progress(f"{', '.join(search.name for search in group)}: searching for {turn:.0f} s")
        if cluster:
            _take_turns_on(cluster, group, turn, deadline)
        else:
            group[0].take_turn(turn)
        for search in group:
            on_progress(f"{search.name}: {search.outcome.reason}")
    unread = (None, None, None, None, None, False, NO_TURN)
    return [
        searches[name].outcome if name in searches else Outcome(name, *unread) for name in names
    ]


def _in_place_of_list(target: Target, name: str) -> SchedulerName | None:
    """Where the list scheduler is only the quick default, it would repeat itself."""
    choices = target.settings.schemes.get(table_of(target, name) or "")
    default = (choices and choices.scheduler) or target.settings.scheduler
    return overridden("cp-sat") if default == "list" else None


def _try_alternatives(
    searches: Sequence[KernelSearch],
    calls: Mapping[str, float],
    shortest: float,
    deadline: float,
    on_progress: Progress,
) -> None:
    """One turn each, the most promising first. They run here, even beside a cluster."""
    promises = {search: search.promise * calls.get(search.name, 1) for search in searches}
    queue = sorted(filter(promises.__getitem__, promises), key=promises.__getitem__, reverse=True)
    for start, search in enumerate(queue):
        if (left := deadline - time.monotonic()) <= shortest:
            return
        fraction = promises[search] / sum(promises[later] for later in queue[start:])
        on_progress(f"{search.name}: choosing among alternatives")
        search.try_alternatives(min(max(left * fraction, shortest), LONGEST_TURN))
        on_progress(f"{search.name}: {search.outcome.reason}")


def _turns(
    searches: Sequence[KernelSearch],
    calls: Mapping[str, float],
    together: int,
    shortest: float,
    deadline: float,
) -> Iterator[tuple[Sequence[KernelSearch], float]]:
    """Shares the time that is left by what there is to gain."""

    def weight(search: KernelSearch) -> float:
        return search.weight * calls.get(search.name, 1)

    while queue := sorted(filter(weight, searches), key=weight, reverse=True):
        weights = [*map(weight, queue)]
        for start in range(0, len(queue), together):
            if (left := deadline - time.monotonic()) <= shortest:
                return
            fraction = sum(weights[start : start + together]) / sum(weights[start:])
            yield queue[start : start + together], min(max(left * fraction, shortest), LONGEST_TURN)


def _take_turns_on(
    cluster: Workers, group: Sequence[KernelSearch], seconds: float, deadline: float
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
