"""How lifting and proving say no."""

from collections.abc import Mapping, Sequence
from typing import NoReturn

from ..report import Property
from .graph import Variable

UNKNOWN = "unknown instruction"

Witness = Mapping[Variable, int]
"""Values for some inputs; the others may be anything."""


class Violation(Exception):
    """A property that is false or could not be shown.

    `address` is the instruction to blame. `witnesses` are suspected failing inputs, which are
    reported only once a real run confirms them.
    """

    def __init__(
        self,
        property: Property,
        message: str,
        address: int | None = None,
        witnesses: Sequence[Witness] = (),
    ) -> None:
        super().__init__(message)
        self.property: Property = property
        self.address = address
        self.witnesses = witnesses


class LeavesSection(Violation):
    """What the code meets outside a section is up to the linker, so no run here can show it."""


def refuse_instruction() -> NoReturn:
    raise Violation("function", UNKNOWN)
