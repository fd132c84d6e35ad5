"""TOML files laid over one another, remembering which file set each key."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Annotated, Any, NoReturn, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError
from pydantic_core import ErrorDetails

from ..errors import InputError, UnknownName, suggest
from ..files import require_format
from ..formula import FormulaError
from ..reading import read_toml

Key = tuple[str, ...]
IDENTIFIER = r"^[A-Za-z][A-Za-z0-9_]{0,63}$"  # becomes part of a symbol
NAME = r"^\w[\w .+()-]{0,63}$"  # safe in a path, and in a comment of any language
WORD = r"^[\w+,./:=-]*$"  # make and the shell take it as it is
_MENDS = {
    IDENTIFIER: "is not a name; use a letter, then up to 63 letters, digits and _",
    NAME: "is not a name; use up to 64 letters, digits and -",
    WORD: "is not a plain word; use only letters, digits and + , . / : = - _",
}
Identifier = Annotated[str, StringConstraints(pattern=IDENTIFIER)]
Name = Annotated[str, StringConstraints(pattern=NAME)]
Word = Annotated[str, StringConstraints(pattern=WORD)]


class Table(BaseModel):
    """A TOML table: frozen, and strict about its keys."""

    model_config = ConfigDict(frozen=True, extra="forbid")


AnyTable = TypeVar("AnyTable", bound=Table)
Entry = TypeVar("Entry")


@dataclass(frozen=True)
class Document:
    path: Path
    data: Mapping[str, Any]
    origins: Mapping[Key, Path]

    @staticmethod
    def read(path: Path) -> "Document":
        data = read_toml(path)
        require_format(path, data)
        data.pop("format", None)
        return Document.of(path, data)

    @staticmethod
    def of(path: Path, data: Mapping[str, Any]) -> "Document":
        return Document(path, data, dict.fromkeys(_keys(data), path))

    def over(self, base: "Document") -> "Document":
        return Document(self.path, merge(base.data, self.data), {**base.origins, **self.origins})

    def inside(self, key: Key) -> "Document":
        """One of its tables, as a file of its own."""
        data, depth = reduce(getitem, key, self.data), len(key)
        origins = {k[depth:]: path for k, path in self.origins.items() if k[:depth] == key}
        return Document(self.path, data, origins)

    def refuse(self, key: Key, reason: str, error: type[InputError] = InputError) -> NoReturn:
        value: Any = self.data
        for part in key:
            value = value.get(part) if isinstance(value, Mapping) else None
        shown = "" if value is None or isinstance(value, Mapping) else f" = {_show(value)}"
        dotted = ".".join(part if part.isprintable() else _show(part) for part in key)
        raise error(f"{self.origins.get(key, self.path)}: {dotted}{shown}: {reason}")

    def choose(self, key: Key, name: str, known: Mapping[str, Entry]) -> Entry:
        """The entry that `key` names, whatever its case."""
        for candidate in name, name.lower():
            if candidate in known:
                return known[candidate]
        self.refuse(key, f"unknown name {name!r}; {suggest(name, known)}", UnknownName)

    @contextmanager
    def blame(self, key: Key) -> Iterator[None]:
        """Pins a formula's error on the key that holds it."""
        try:
            yield
        except FormulaError as error:
            self.refuse(key, str(error))

    def validate(self, table: type[AnyTable], key: Key = ()) -> AnyTable:
        data: Any = self.data
        for part in key:
            data = data[part]
        try:
            return table.model_validate(data)
        except ValidationError as error:
            first = max(error.errors(), key=_telling)
            self.refuse((*key, *_locate(data, first)), _explain(table, first))


def stem_of(path: Path) -> str:
    """A file's name is that of its target or core, and so appears in paths and in sources."""
    if not re.fullmatch(NAME, path.stem):
        raise InputError(f"{str(path)!r}: {path.stem!r} {_MENDS[NAME]}, and rename the file")
    return path.stem


def merge(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for name, value in over.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(name), Mapping)
        merged[name] = merge(base[name], value) if nested else value
    return merged


def _keys(data: Mapping[str, Any], prefix: Key = ()) -> Iterator[Key]:
    for name, value in data.items():
        yield (*prefix, name)
        if isinstance(value, Mapping):
            yield from _keys(value, (*prefix, name))


def _show(value: object) -> str:
    text = json.dumps(value, default=str, ensure_ascii=False)
    return text if len(text) <= 80 else text[:77] + "..."


def _telling(error: ErrorDetails) -> tuple[bool, int, bool]:
    """A misspelt key is also a missing one, and each member of a union has its own complaint."""
    misspelt_choice = error["type"] == "literal_error" and isinstance(error["input"], str)
    return error["type"] == "extra_forbidden", len(error["loc"]), misspelt_choice


def _locate(data: Any, error: ErrorDetails) -> Key:
    """Pydantic's location without list positions and the names of union members."""
    key: list[str] = []
    for part in error["loc"]:
        if not isinstance(data, Mapping) or (part not in data and error["type"] != "missing"):
            break
        key.append(str(part))
        data = data.get(part)
    return tuple(key)


def _explain(table: type[Table], error: ErrorDetails) -> str:
    name = str(error["loc"][-1]) if error["loc"] else ""
    match error["type"]:
        case "extra_forbidden":
            return f"unknown key {name!r}; {suggest(name, _fields_at(table, error['loc'][:-1]))}"
        case "missing":
            return f"{name!r} is missing; add it"
        case "string_pattern_mismatch":
            return f"{error['input']!r} {_MENDS[error['ctx']['pattern']]}"
        case "literal_error" if choices := re.findall(r"'(.*?)'", error["ctx"]["expected"]):
            return f"unknown choice {error['input']!r}; {suggest(str(error['input']), choices)}"
        case "too_long":
            return f"should have at most {error['ctx']['max_length']} items"
        case "too_short":
            return "should not be empty"
        case "tuple_type":
            return "should be a list; write it in [ ]"
        case "dict_type" | "model_type":
            return "should be a table of keys"
    message = error["msg"].removeprefix("Value error, ").replace("Input should", "should")
    return message[0].lower() + message[1:]


def _fields_at(table: type[BaseModel], location: Sequence[str | int]) -> list[str]:
    for part in location:
        if isinstance(part, str) and part in table.model_fields:
            table = next(_tables_in(table.model_fields[part].annotation), table)
    return list(table.model_fields)


def _tables_in(annotation: Any) -> Iterator[type[BaseModel]]:
    for inner in get_args(annotation):
        yield from _tables_in(inner)
    if not get_args(annotation) and isinstance(annotation, type) and issubclass(annotation, Table):
        yield annotation
