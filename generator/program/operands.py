"""What stands between an instruction's commas. Each keeps its spelling, to be written out again."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..describe.machine import HasRole, Role


@dataclass(frozen=True, kw_only=True)
class Mention(HasRole):
    """A register, where an instruction names it."""

    view: str
    name: str
    role: Role

    def __str__(self) -> str:
        return f"{self.view}<{self.name}>"


@dataclass(frozen=True, kw_only=True)
class Operand:
    spelling: str  # a format string, with {} for each register
    registers: tuple[Mention, ...] = ()

    def renamed(self, names: Iterator[str]) -> "Operand":
        """Takes a name for each of its registers."""
        return replace(self, registers=tuple(replace(r, name=next(names)) for r in self.registers))


class Direct(Operand):
    """A register, perhaps with a lane or a mask, or a list of registers."""


class Immediate(Operand):
    """A number."""


@dataclass(frozen=True, kw_only=True)
class Modifier(Operand):
    """A shift, an extension or a condition."""

    name: str


@dataclass(frozen=True, kw_only=True)
class Label(Operand):
    """A place in the code or among the tables."""

    label: str


@dataclass(frozen=True, kw_only=True)
class Address(Operand):
    """Memory, in brackets. Its first register, if it has any, is the base."""

    role: Role  # of the memory; "address" if the instruction only computes where it is
    brackets: str  # their part of the spelling
    region: str | None  # None for a table that is addressed by its label, which nothing writes
    offset: int | None  # from the base; None if there is no base, or an index too
    label: str | None = None
    size: int = 0  # in bytes, at most
    writeback: bool = False  # the base is advanced too
    advance: int | None = None  # by this much, unless a register says

    @property
    def loads(self) -> bool:
        return self.role != "write"

    @property
    def stores(self) -> bool:
        return self.role != "read"

    def at(self, offset: int, pattern: str) -> "Address":
        """The same base with another offset. `pattern` is the instruction set's `address`."""
        brackets = spell_address(pattern, "{}", offset)
        spelling = self.spelling.replace(self.brackets, brackets)
        return replace(self, spelling=spelling, brackets=brackets, offset=offset)


def spell_address(pattern: str, base: object, offset: int) -> str:
    return pattern.format(base=base, offset=offset).replace(" + 0]", "]").replace("+ -", "- ")
