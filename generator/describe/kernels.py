"""The values that the tables of several kinds of kernel take."""

from typing import Annotated, Literal

from pydantic import Field

from .arithmetic import Formula

MAX_UNROLL = 64
Unroll = Literal[1, 2, 4, 8, 16]
SchedulerName = Literal["none", "list", "cp-sat", "slothy"]
# The fraction of a loop that runs an iteration early, or the solver that picks those instructions.
Pipeline = Annotated[float, Field(ge=0, lt=1)] | Literal["slothy"]
Range = tuple[Formula, Formula]
