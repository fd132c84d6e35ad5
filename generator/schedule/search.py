"""One interface to every scheduler."""

from collections.abc import Mapping

from ..describe.kernels import SchedulerName
from .listing import list_schedule
from .problem import Problem, Schedule


def solve(problems: Mapping[str, Problem], scheduler: SchedulerName) -> dict[str, Schedule]:
    """First schedules for blocks that have none, by key."""
    return {key: list_schedule(problem) for key, problem in problems.items()}
