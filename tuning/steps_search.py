"""One kernel's search for better steps. Those that are cheaper and proved are stored."""

import time

from ..generator.draft import other_steps
from ..generator.errors import InputError
from ..generator.files import locked
from ..generator.pipeline import kernel_files, schedule_kernel, stored_files
from ..generator.schedule import store
from ..generator.target import Target, list_scheduled
from .kernel_search import Accept

_TRIED = 3  # of the steps that search offers, the best so many are scheduled
_LEAST_GAIN = 0.01


def improve_steps(target: Target, name: str, accept: Accept, deadline: float) -> float | None:
    """If it stored other steps, the modelled cycles that the kernel took before."""

    def is_late() -> bool:
        return time.monotonic() > deadline

    try:
        offers = [] if is_late() else other_steps(target, name, is_late)[:_TRIED]
    except InputError:  # such as a formula that only the checker can read; given steps then stay
        return None
    if not offers:
        return None
    quick = list_scheduled(target, name)
    present = schedule_kernel(quick, name)
    if any(schedule.measured for schedule in present.schedules):
        return None
    kernels = [schedule_kernel(quick, name, found=found) for found in offers if not is_late()]
    for kernel in sorted(kernels, key=lambda kernel: kernel.cycles):
        # A lower bound tells new steps from a lucky order of as many instructions.
        gains = 1 - kernel.cycles / present.cycles, 1 - kernel.bound / present.bound
        if min(gains) >= _LEAST_GAIN and not is_late() and accept(kernel_files(target, kernel)):
            with locked(folder := target.workspace.out(target.name)):
                store.write(folder, stored_files(target, kernel))
            return present.cycles
    return None
