"""Finds the kernels that several variants of a library have in common."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..emit import Scheduled
from ..generate import Generated
from ..pipeline import kernel_files
from ..provisions import machine_of
from ..target import Target

# These name the target and give its modelled cycles.
_COMMENT = re.compile(r"(?m)^ *//.*\n")


@dataclass
class Shared:
    """One kernel, and the variants that run it. It is written for the last, its owner."""

    kernel: Scheduled
    users: list[Target]

    @property
    def owner(self) -> Target:
        return self.users[-1]


def shared_kernels(parts: Sequence[Generated]) -> list[Shared]:
    """The later variants, which ask less of a processor, lend their kernels to the earlier."""
    by_name: dict[str, list[Shared]] = {}
    for part in reversed(parts):
        for kernel in part.kernels:
            others = by_name.setdefault(kernel.name, [])
            if same := next((one for one in others if _serves(one, part.target, kernel)), None):
                same.users.insert(0, part.target)
            else:
                others.append(Shared(kernel, [part.target]))
    return [one for others in by_name.values() for one in others]


def _serves(shared: Shared, target: Target, kernel: Scheduled) -> bool:
    """Whether it is the same code, proved to the same contract on a core that has no more."""
    lender, borrower = machine_of(shared.owner).core, machine_of(target).core
    return (
        [s.steps for s in shared.kernel.schedules] == [s.steps for s in kernel.schedules]
        and shared.kernel.plan.contract == kernel.plan.contract
        and lender.variable_time == borrower.variable_time
        and _within(lender.extensions, borrower.extensions)
        and _code(shared.owner, shared.kernel) == _code(target, kernel)
    )


def _within(some: Sequence[str] | None, others: Sequence[str] | None) -> bool:
    """None stands for every extension."""
    return others is None or (some is not None and set(some) <= set(others))


def _code(target: Target, kernel: Scheduled) -> str:
    return _COMMENT.sub("", kernel_files(target, kernel, dispatched=True)[f"{kernel.name}.S"])
