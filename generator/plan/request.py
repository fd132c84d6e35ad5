"""What every planner takes, and what every plan has."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NoReturn

from ..contract import Contract, Interval
from ..describe.document import Entry
from ..describe.kernels import Range
from ..describe.machine import Isa
from ..describe.target import Target
from ..formula import integer
from .operands import DataTable, Loop, Step


@dataclass(frozen=True)
class Request:
    """A kernel's surroundings, and the means to blame one of its keys."""

    name: str
    target: Target
    isa: Isa

    def refuse(self, key: str, reason: str) -> NoReturn:
        self.target.document.refuse(("kernels", self.name, key), reason)

    def choose(self, key: str, name: str, known: Mapping[str, Entry]) -> Entry:
        return self.target.document.choose(("kernels", self.name, key), name, known)

    def blame(self, key: str) -> AbstractContextManager[None]:
        return self.target.document.blame(("kernels", self.name, key))

    def interval(self, key: str, formulas: Range, names: Mapping[str, int]) -> Interval:
        with self.blame(key):
            interval = Interval(*(integer(formula, names) for formula in formulas))
        if interval.low >= interval.high or not interval.within(Interval.of_type(32)):
            self.refuse(key, f"{interval} is not a range of int32; write [low, higher]")
        return interval


@dataclass(frozen=True)
class Plan:
    template: str
    contract: Contract
    tables: tuple[DataTable, ...]


@dataclass(frozen=True)
class LoopPlan(Plan):
    """A kernel that is one loop, with steps before and after it."""

    loop: Loop
    body: tuple[Step, ...]
    before: tuple[Step, ...] = ()
    after: tuple[Step, ...] = ()
