"""The former names of `quick`."""

from .quick import quick_schedule as list_schedule
from .quick import unscheduled

__all__ = ["list_schedule", "unscheduled"]
