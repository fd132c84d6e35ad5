"""What one assembly function promises (see docs/contracts.md)."""

from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, StringConstraints, model_validator

from ..functions import Buffers, Function, Sparse
from ..schema import Argument, Table, require

_MOST_ARGUMENTS = 64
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
    function: Function = Field(discriminator="kind")
    arguments: tuple[Argument, ...]

    def argument(self, name: str) -> Argument:
        return next(argument for argument in self.arguments if argument.name == name)

    def fields(self, argument: Argument) -> list[tuple[int, tuple[int, int]]]:
        """The width and range on entry of each part of an element, from the low bits up."""
        function = self.function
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
