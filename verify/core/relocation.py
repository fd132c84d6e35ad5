"""How one type of relocation changes the bytes of its field."""

from collections.abc import Callable
from dataclasses import dataclass

from .sections import Role


@dataclass(frozen=True)
class Relocation:
    """A field is read as one little-endian number."""

    role: Role
    relative: bool
    # The field with a value in it. Raises ValueError if the value or the instruction does not fit.
    insert: Callable[[int, int], int]
    size: int = 4
    # What the field holds before linking, in objects that keep their addends there.
    addend: Callable[[int], int] | None = None
    align: int = 1  # that the target must have


def require_fit(condition: object) -> None:
    if not condition:
        raise ValueError("it does not fit its instruction")


def signed_bits(value: int, width: int) -> int:
    """A signed value in two's complement."""
    require_fit(-1 << width - 1 <= value < 1 << width - 1)
    return value % (1 << width)
