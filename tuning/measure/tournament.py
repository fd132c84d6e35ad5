"""Breeds a kernel's schedules, and lets the processor choose among them."""

import random
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from statistics import fmean

from ...generator.emit import Scheduled
from ...generator.pipeline import PREFIX, kernel_files
from ...generator.schedule.problem import Schedule
from ...generator.schedule.solvers.quick import in_order, quick_schedule, unscheduled
from ...generator.schedule.solvers.variation import crossed, fresh_order, skewed
from ...generator.target import Target
from .kernels import Samples, time_kernels
from .significance import Verdict, compare, mean_of, quiet, ratios

SURVIVORS, OFFSPRING = 5, 20
HOT_FRACTION = 0.05  # of a kernel's cycles, for a block to be worth timing
CONFIRMING_PROCESSES = 25


def hot_blocks(kernel: Scheduled) -> list[int]:
    pairs = enumerate(zip(kernel.program.blocks, kernel.schedules, strict=True))
    least = HOT_FRACTION * kernel.cycles
    return [n for n, (block, schedule) in pairs if block.repeats * schedule.cycles >= least]


def fastest(target: Target, seeds: Sequence[Scheduled], deadline: float) -> Scheduled:
    """The winner has had luck on its side, so `confirm` it before believing it."""
    source, best = random.Random(), seeds[0]
    blocks = hot_blocks(best)
    pools = {
        n: [*(seed.schedules[n] for seed in seeds), unscheduled(p), quick_schedule(p)]
        for n in blocks
        for p in [best.problems[n]]
    }
    generation, longest = 0, 0.0
    while blocks and (began := time.monotonic()) + longest < deadline:
        block = blocks[generation % len(blocks)]
        young = _offspring(best, block, pools[block], source, first=generation < len(blocks))
        field = _distinct([*pools[block], *islice(young, OFFSPRING)])
        for processes, keep in (2, 2 * SURVIVORS), (4, SURVIVORS):
            kernels = [_with(best, block, schedule) for schedule in field]
            samples = quiet(_time(target, kernels, processes))
            average = mean_of(samples)
            scores = [fmean(ratios(candidate, average)) for candidate in samples]
            field = [field[n] for n in sorted(range(len(field)), key=scores.__getitem__)[:keep]]
        pools[block], best = field, _with(best, block, field[0])
        generation, longest = generation + 1, time.monotonic() - began
    return best


def confirm(target: Target, incumbent: Scheduled, challenger: Scheduled) -> Verdict:
    """A fresh run, with each at two addresses so that its place in memory cannot decide."""
    kernels = [incumbent, challenger, challenger, incumbent]
    old, new, new_again, old_again = _time(target, kernels, CONFIRMING_PROCESSES)
    return compare(mean_of([old, old_again]), mean_of([new, new_again]))


def _offspring(
    kernel: Scheduled, block: int, pool: Sequence[Schedule], source: random.Random, first: bool
) -> Iterator[Schedule]:
    problem = kernel.problems[block]
    most_steps = max(len(schedule.steps) for schedule in pool) + 2
    for _ in range(4 * OFFSPRING):
        parent, other = pool[min(source.choices(range(len(pool)), k=2))], source.choice(pool)
        choice, label = source.random(), "mutation"
        if first:
            order, label = fresh_order(problem, source), "list"
        elif choice < 0.2:
            order = crossed(parent.order, fresh_order(problem, source), source)
        elif choice < 0.5:
            order = crossed(parent.order, other.order, source)
        else:
            order = skewed(problem, parent.order, source)
        if order != parent.order:
            child = in_order(problem, order, label)
            if len(child.steps) <= most_steps:
                yield child


def _distinct(schedules: Iterable[Schedule]) -> list[Schedule]:
    found: dict[object, Schedule] = {}
    for schedule in schedules:
        found.setdefault(schedule.steps, schedule)
    return list(found.values())


def _with(kernel: Scheduled, block: int, schedule: Schedule) -> Scheduled:
    """Blocks that are the same problem are stored as one, and so change together."""
    pairs = zip(kernel.problems, kernel.schedules, strict=True)
    key = kernel.problems[block].key
    return replace(kernel, schedules=tuple(schedule if p.key == key else s for p, s in pairs))


def _time(target: Target, kernels: Sequence[Scheduled], processes: int) -> list[Samples]:
    candidates = [
        (k.plan.contract, PREFIX + k.name, kernel_files(target, k)[f"{k.name}.S"]) for k in kernels
    ]
    return time_kernels(candidates, processes, workspace=target.workspace)
