"""The packaged files of library kernels, in which one table stands for a family of kernels.

A table is repeated for each parameter set in `../parameters.toml`, and for each entry of its own
`each`, which may add keys as `also`. Braces in its name and its strings take a formula of those
values, and `{ range = NAME }` takes one of the named ranges.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ..files import PACKAGE
from ..formula import integer
from .document import Document

Values = Mapping[str, Any]
_BRACES = re.compile(r"\{(.*?)\}")


@dataclass(frozen=True)
class Member:
    """One kernel of a family."""

    description: Mapping[str, Any]
    caller: Mapping[str, Any]  # what the library's C relies on, with its braces still to fill
    values: Values


@cache
def family_files() -> dict[str, Path]:
    paths = (*PACKAGE.glob("runtime/kernels/*.toml"), *PACKAGE.glob("schemes/*/kernels/*.toml"))
    return {path.stem: path.resolve() for path in paths}


@cache
def parameter_sets(folder: Path, edition: str | None = None) -> dict[str, Values]:
    """Of the scheme in `folder`, by name. Each has the scheme's named ranges as `ranges`."""
    if not (path := folder / "parameters.toml").exists():
        return {"": {"ranges": {}}}
    data = Document.read(path).data
    changes = data["editions"][edition] if edition else {}
    ranges: dict[str, list[int]] = {}
    sets = {}
    for name, given in data["sets"].items():
        values = {"set": int(name), **given, **changes}
        for key, formula in data["values"].items():
            values.setdefault(key, integer(formula, values))
        for key, ends in data["ranges"].items():
            ranges[filled(key, values)] = [integer(end, values) for end in ends]
        sets[name] = values | {"ranges": ranges}
    return dict(sets)


def filled(template: Any, values: Values) -> Any:
    """A string that is one pair of braces becomes their value, whatever its type."""
    match template:
        case {"range": str(name)}:
            return values["ranges"][filled(name, values)]
        case Mapping():
            return {key: filled(value, values) for key, value in template.items()}
        case list():
            return [filled(value, values) for value in template]
        case str() if whole := re.fullmatch(r"\{([^{}]*)\}", template):
            return _value(whole[1], values)
        case str():
            return _BRACES.sub(lambda found: str(_value(found[1], values)), template)
    return template


def _value(formula: str, values: Values) -> Any:
    return values[formula] if formula in values else integer(formula, values)


@cache
def members(path: Path) -> dict[str, Member]:
    found: dict[str, Member] = {}
    for pattern, table in Document.read(path).data["kernels"].items():
        description = {key: value for key, value in table.items() if key not in ("each", "caller")}
        for values in _variations(path, table):
            name = filled(pattern, values)
            if name not in found:
                keys = filled(description, values) | values.get("also", {})
                found[name] = Member(keys, table["caller"], values)
    return found


def _variations(path: Path, table: Mapping[str, Any]) -> Iterator[Values]:
    for own in table.get("each", [{}]):
        for values in parameter_sets(path.parents[1]).values():
            yield {**values, **filled(own, values)}


@cache
def as_target(path: Path) -> Document:
    """The file as targets extend it: plain, with a table for each kernel."""
    values, *_ = parameter_sets(path.parents[1]).values()
    data = {key: value for key, value in Document.read(path).data.items() if key != "kernels"}
    kernels = {name: member.description for name, member in members(path).items()}
    return Document.of(path, filled(data, values) | {"kernels": kernels})
