"""From a draft to a kernel's files: takes its stored alternatives, schedules it, and emits it."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from .alternatives.sites import labelled
from .draft import Draft, Offer, draft_of
from .emit import Choices, Scheduled, emit
from .errors import Unsuited
from .provisions import machine_of, schedule_files, scheduler_of, templates_of
from .schedule import store
from .schedule.lending import Lender
from .schedule.problem import Schedule
from .schedule.solvers.search import overridden, solve
from .search import store as found_steps
from .target import Target, base_cores

PREFIX = "asmloom_"


def schedule_kernel(
    target: Target,
    name: str,
    stored: Iterable[Path] | None = None,
    found: Offer | None = None,
) -> Scheduled:
    """Replays the stored schedule of each block, and solves only those that have none.

    `stored` names the schedule files to read in place of the target's own.
    """
    files = list(schedule_files(target, name) if stored is None else stored)
    try:
        kernel = _with_stored_alternatives(draft := draft_of(target, name, files, found), files)
    except Unsuited:
        # Steps that search found for another target may need what this one lacks.
        kernel = _with_stored_alternatives(draft := draft_of(target, name, (), found), files)
    known = store.find(files, problems := kernel.problems)
    lender = Lender(kernel.program, draft.machine, problems, files)
    if any(problem.key not in known for problem in problems):
        known = lender.superseded() | known
    unsolved = {problem.key: problem for problem in problems if problem.key not in known}
    known |= (solved := solve(unsolved, scheduler_of(target, name)))
    if solved and files and scheduler_of(target, name) == "list" == overridden("list"):
        known |= lender.inherited(solved, base_cores(target))
    schedules = tuple(known[problem.key] for problem in problems)
    return replace(kernel, schedules=schedules, replayed=kernel.replayed and not unsolved)


def stored_choices(target: Target, kernel: Scheduled) -> tuple[str, ...]:
    """The sites that the target's files hold for this kernel now."""
    files, choices = schedule_files(target, kernel.name), kernel.choices
    return store.find_alternatives(files, choices.key, choices.plain)


def _with_stored_alternatives(draft: Draft, files: Sequence[Path]) -> Scheduled:
    plain = draft.unscheduled(files)
    keys = tuple(problem.key for problem in plain.problems)
    key = hashlib.sha256(repr((keys, plain.program.constants)).encode()).hexdigest()[:16]
    labels = store.find_alternatives(files, key, keys)
    if sites := labelled(draft.program, draft.machine.isa, draft.templates, labels):
        return replace(draft.unscheduled(files, sites), choices=Choices(key, keys, labels))
    return replace(plain, choices=Choices(key, keys))


def kernel_files(
    target: Target, kernel: Scheduled, prefix: str = PREFIX, dispatched: bool = False
) -> dict[str, str]:
    """The assembly and its contract, by file name.

    A `dispatched` kernel runs only once the processor has been asked for its features.
    """
    machine, symbol = machine_of(target), prefix + kernel.name
    templates = templates_of(target, kernel.name)
    contract = kernel.plan.contract.toml(symbol, machine)
    return {
        f"{kernel.name}.S": emit(kernel, symbol, target.name, machine, templates, dispatched),
        f"{kernel.name}.contract.toml": contract,
    }


def stored_files(target: Target, kernel: Scheduled) -> dict[str, str]:
    """All that `out/TARGET/` holds for a kernel."""
    files = {kernel.name + store.SUFFIX: schedule_text(kernel), **kernel_files(target, kernel)}
    if kernel.found:
        files[kernel.name + found_steps.SUFFIX] = found_steps.dumps(kernel.found)
    return files


def schedule_text(kernel: Scheduled) -> str:
    pairs = zip(kernel.problems, kernel.schedules, strict=True)
    key, sites = kernel.choices.key, kernel.choices.sites
    chosen = {key: Schedule((), "cp-sat", 0, alternatives=sites)} if sites else {}
    return store.dumps({**chosen, **kernel.overlaps, **{p.key: schedule for p, schedule in pairs}})
