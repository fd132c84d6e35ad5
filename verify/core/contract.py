"""What one assembly function promises (see docs/contracts.md)."""

from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, StrictInt, StringConstraints, model_validator

from ..functions import Buffers, Function, Ntt, Sparse
from ..fusion import Fused
from ..schema import Argument, Table, require

_MOST_ARGUMENTS = 64
_LONG_PROOF = 4  # times the usual limits
Name = Annotated[str, StringConstraints(to_lower=True)]
Inputs = dict[str, list[int]]
"""The elements of each readable buffer on entry."""


class Contract(Table):
    format: Literal[1] = 1
    symbol: str
    isa: str
    extensions: tuple[Name, ...] | None = None  # None allows all that are modelled
    variable_time: tuple[Name, ...] = ()
    vzeroupper: StrictBool = True
    budget: Annotated[StrictInt, Field(ge=1, le=1024)] = 1
    function: Function | Fused = Field(discriminator="kind")
    arguments: tuple[Argument, ...]

    def argument(self, name: str) -> Argument:
        return next(argument for argument in self.arguments if argument.name == name)

    @property
    def core_function(self) -> Function:
        return self.function.core if isinstance(self.function, Fused) else self.function

    @property
    def core(self) -> "Contract":
        """That of a fused kernel's core, as if all its inputs and outputs lay in buffers."""
        if not isinstance(self.function, Fused):
            return self
        arguments = self.function.seen_by_core({x.name: x for x in self.arguments}).values()
        return self.model_copy(update={"function": self.core_function, "arguments": (*arguments,)})

    @property
    def effort(self) -> int:
        """The multiple of the checker's usual limits that a proof may use."""
        f = self.core_function
        is_long = isinstance(f, Sparse) or (isinstance(f, Ntt) and f.n > 1024)
        runs = 2 if isinstance(self.function, Fused) else 1  # each adds values to the graph
        return self.budget * runs * (_LONG_PROOF if is_long else 1)

    def has_borrows(self, argument: Argument) -> bool:
        """Whether its fields are signed, each taking what it borrows from those above."""
        f = self.core_function
        return isinstance(f, Sparse) and f.borrows and argument.name == f.table

    def fields(self, argument: Argument) -> list[tuple[int, tuple[int, int]]]:
        """The width and range on entry of each part of an element, from the low bits up."""
        function = self.core_function
        if isinstance(function, Sparse) and function.field_bits and argument.name == function.table:
            bounds = argument.input or (0, (1 << function.field_bits) - 1)
            return [(function.field_bits, bounds)] * function.fields
        return [(argument.bits, argument.input_range)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(len(self.arguments) <= _MOST_ARGUMENTS, f"over {_MOST_ARGUMENTS} arguments")
        names = [argument.name for argument in self.arguments]
        require(len(set(names)) == len(names), f"arguments share a name: {names}")
        buffers = Buffers(dict(zip(names, self.arguments, strict=True)))
        self.function.check(buffers)
        for argument in self.arguments:
            require(
                argument.name in buffers.written or not argument.output,
                f"{argument.name!r} has an 'output' range, but [function] does not write it",
            )
        return self
