"""Makes a sweep's point the target's own: its keys in the target's file, its schedule in out/."""

from dataclasses import replace
from pathlib import Path

from ...generator.emit import Scheduled
from ...generator.errors import InputError
from ...generator.files import locked
from ...generator.pipeline import schedule_kernel, stored_files
from ...generator.provisions import schedule_files
from ...generator.schedule import store
from ...generator.target import Target
from ..editing import kernel_changes, write_changes
from .evaluate import Faults, why_unfit
from .results import read_results
from .variants import varied


def adopt(target: Target, name: str, number: int, folder: Path, faults: Faults) -> Path:
    """Returns the file that it changed. A shipped target gets one in the user's folder."""
    sweep = read_results(folder)
    if (sweep.target, sweep.kernel) != (target.name, name):
        raise InputError(f"{folder} holds a sweep of {sweep.target}'s {sweep.kernel}; name those")
    if not 0 <= number < len(sweep.points):
        raise InputError(f"there is no point {number}; choose from 0 to {len(sweep.points) - 1}")
    if (point := sweep.points[number]).status != "proved":
        raise InputError(f"point {number} is {point.status} ({point.reason}); choose another")

    # An earlier adoption may have changed keys that this point leaves as they were.
    choices = sweep.points[0].choices | point.choices
    variant = varied(target, name, choices)
    kernel = schedule_kernel(variant, name, [folder / point.folder / (name + store.SUFFIX)])
    if not kernel.replayed:
        raise InputError(f"{target.name} has changed since that sweep; run it again")

    out = target.workspace.out(target.name)
    with locked(out):
        kernel = _with_better_blocks(variant, kernel)
        if reason := why_unfit(variant, kernel, faults):
            raise InputError(f"point {number} is no longer proved ({reason}); run the sweep again")
        store.write(out, stored_files(variant, kernel))
        return write_changes(target, kernel_changes(target, name, choices))


def _with_better_blocks(target: Target, kernel: Scheduled) -> Scheduled:
    """A point may share blocks with the present plan, and `optimize` may have improved those."""
    stored = store.find(schedule_files(target, kernel.name), kernel.problems)
    pairs = zip(kernel.problems, kernel.schedules, strict=True)
    better = (store.preferred(problem, stored.get(problem.key, s), s) for problem, s in pairs)
    return replace(kernel, schedules=tuple(better))
