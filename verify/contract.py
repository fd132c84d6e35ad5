"""Reads a contract: what one assembly function promises (see docs/contracts.md)."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, StringConstraints, ValidationError, model_validator
from pydantic_core import ErrorDetails

from .functions import Buffers, Function, Sparse
from .isa import PACKAGES, load_isa
from .report import VerifyError
from .schema import Argument, Table, require, suggestion

SUFFIX = ".contract.toml"
Inputs = dict[str, list[int]]
"""The elements of each readable buffer on entry."""


class Contract(Table):
    format: Literal[1] = 1
    symbol: str
    isa: str
    variable_time: tuple[Annotated[str, StringConstraints(to_lower=True)], ...] = ()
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
        require(self.isa in PACKAGES, f"isa = {self.isa!r}; {suggestion(self.isa, list(PACKAGES))}")
        for name in self.variable_time:  # a misspelt one would silently forbid nothing
            if name not in (known := load_isa(self.isa).mnemonics()):
                mend = suggestion(name, known, otherwise="spell it as a disassembler does")
                raise ValueError(f"variable_time: {self.isa} has no instruction {name!r}; {mend}")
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


def load_contract(path: Path | str) -> Contract:
    try:
        data = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        if isinstance(version := data.get("format"), int) and version > 1:
            raise VerifyError(
                f"{path}: format = {version}: this asmloom reads format 1; upgrade it"
            )
        return Contract.model_validate(data)
    except OSError as error:
        raise VerifyError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise VerifyError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise VerifyError(f"{path}: not valid TOML: {error}") from None
    except ValidationError as error:
        raise VerifyError(f"{path}: {_first_complaint(error)}") from None


def _first_complaint(error: ValidationError) -> str:
    first = error.errors()[0]
    steps = list(first["loc"])
    if steps[:1] == ["function"]:
        del steps[1:2]  # pydantic names the kind here
    key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    return f"{key[1:]}: {_explain(first)}" if key else _explain(first)


def _explain(error: ErrorDetails) -> str:
    given, context = error["input"], error.get("ctx", {})
    match error["type"]:
        case "value_error":
            return str(context["error"])
        case "union_tag_invalid":
            kind = str(context["tag"])
            return f"unknown kind {kind!r}; {suggestion(kind, _quoted(context['expected_tags']))}"
        case "literal_error" if choices := _quoted(context["expected"]):
            return f"unknown choice {given!r}; {suggestion(str(given), choices)}"
    return error["msg"] if isinstance(given, dict) else f"{error['msg']}, not {given!r}"


def _quoted(listing: str) -> list[str]:
    return re.findall(r"'(.*?)'", listing)
