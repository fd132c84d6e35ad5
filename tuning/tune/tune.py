"""`tune` from start to end."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

from ...generator.errors import InputError
from ...generator.pipeline import kernel_files
from ...generator.progress import Progress
from ...generator.target import Target
from ...generator.tools import tools_for
from ...schemes.table import DEFAULT
from ..editing import Changes, own_file, write_changes
from ..explore.evaluate import Faults, assembled_sizes, stack_bytes
from ..explore.sweep import default_folder
from ..optimize import optimize
from ..workers import Workers, local_workers
from .judges import Judge, Method, judge_for
from .keeper import Gain, Keeper, Limits
from .library import Libraries, Library
from .points import Points
from .tuner import Tuner, repairs

FOLDER = "whole-library"  # beside the kernels' sweeps, and no kernel's name
SCHEDULING_FRACTION = 0.2  # of the budget, at least
CLOSING_JUDGEMENTS = 2  # for which time is kept back


@dataclass(frozen=True)
class Size:
    code_bytes: int  # of all the library's objects, with their tables
    stack_bytes: int | None  # of its deepest operation


@dataclass(frozen=True)
class Tuning:
    target: str
    file: str  # which holds the changes
    method: Method
    time: float  # relative to the start: the geometric mean over every set's operations
    before: Size
    after: Size
    within_limits: bool
    gains: tuple[Gain, ...]
    rescheduled: tuple[str, ...]


def tune(
    base: Target,
    schemes: tuple[str, ...],
    deadline: float,
    limits: Limits,
    faults: Faults,
    *,
    measure: bool,
    jobs: int | None,
    cluster: Workers | None,
    on_progress: Progress,
) -> Tuning:
    """`base` is the target as its file has it. A cluster plans and solves; this machine judges."""
    tools_for(base)
    folder, budget = default_folder(base, FOLDER), deadline - monotonic()
    with TemporaryDirectory(prefix="asmloom-") as scratch, local_workers(jobs) as here:
        points = Points(base, folder / "points", cluster or here, deadline)
        libraries = Libraries(base, schemes, points, Path(scratch))
        judge = judge_for(base, measure, here)
        first = _first(libraries, points, _joining(base, schemes), faults, on_progress)
        keeper = Keeper(first, judge, limits, faults, folder, on_progress)
        keeper.store(first, (name for name, kernel in first.kernels.items() if not kernel.replayed))
        if first.changes:
            write_changes(first.target, first.changes)
            keeper.gains.append(Gain(dict(first.changes), 1))

        on_progress("finding where the time goes")
        began = monotonic()
        judge.shares(first)
        before = _size(first, judge)
        if limits.stack_bytes is not None and before.stack_bytes is None:
            raise InputError(f"--max-stack: this machine cannot run or trace {base.name}")
        end = deadline - CLOSING_JUDGEMENTS * (monotonic() - began)

        Tuner(libraries, points, keeper, on_progress).run(end - SCHEDULING_FRACTION * budget)
        rescheduled = _reschedule(keeper, end, faults, cluster, on_progress)
        libraries.forget_schedules()
        on_progress("judging the result")
        if rescheduled and not keeper.confirm(libraries.library(keeper.best.changes), rescheduled):
            rescheduled = ()
        last = keeper.best
        return Tuning(
            target=base.name,
            file=str(own_file(base)),
            method=judge.method,
            time=1 if last.digest == first.digest else judge.ratio(first, last),
            before=before,
            after=_size(last, judge),
            within_limits=not any(keeper.excess(last)),
            gains=tuple(keeper.gains),
            rescheduled=rescheduled,
        )


def _joining(base: Target, schemes: tuple[str, ...]) -> Changes:
    """A target that has no table for a further scheme leaves it all to C."""
    lacking = (name for name in schemes if name not in (DEFAULT.folder, *base.settings.schemes))
    return {f"schemes.{name}.scheduler": "list" for name in lacking}


def _first(
    libraries: Libraries, points: Points, changes: Changes, faults: Faults, on_progress: Progress
) -> Library:
    on_progress("generating the library as it stands")
    library = libraries.library(repairs(libraries, points, changes, on_progress))
    on_progress("proving it")
    if found := faults(library.sources):
        raise InputError(f"{library.target.name} is not proved as it stands: {found[0]}")
    return library


def _size(library: Library, judge: Judge) -> Size:
    return Size(library.code_bytes, judge.stack_bytes(library))


def _reschedule(
    keeper: Keeper, end: float, faults: Faults, cluster: Workers | None, on_progress: Progress
) -> tuple[str, ...]:
    """The kernels that got better schedules. Under a limit, none may grow."""
    best, judge = keeper.best, keeper.judge
    target, shares = best.target, judge.shares(best)
    calls = {name: share / best.kernels[name].cycles for name, share in shares.items()}

    def footprint(assembly: str) -> tuple[int, int]:
        return sum(assembled_sizes(target, assembly)), stack_bytes(assembly)

    def accept(files: dict[str, str]) -> bool:
        file = next(name for name in files if name.endswith(".S"))
        if keeper.limits != Limits():
            old = kernel_files(target, best.kernels[file.removesuffix(".S")])[file]
            if any(a > b for a, b in zip(footprint(files[file]), footprint(old), strict=True)):
                return False
        return not faults(files)

    if not calls or end <= monotonic():
        return ()
    measure = judge.method == "measured"
    outcomes = optimize(
        target,
        sorted(calls, key=lambda name: -shares[name]),
        end - monotonic(),
        accept,
        calls=calls,
        measure=measure,
        cluster=None if measure else cluster,
        on_progress=on_progress,
    )
    return tuple(outcome.kernel for outcome in outcomes if outcome.replaced)
