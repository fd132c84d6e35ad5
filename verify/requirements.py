"""Checks that a kernel's contract is at least as good as the one that its caller relies on."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .contract import Contract
from .schema import Argument

# The first two are compared in detail. The rest say where the kernel lies and runs, and how long
# its proof may take.
_KNOWN_KEYS = {"function", "arguments", "format", "symbol", "isa", "extensions", "variable_time"}
_KNOWN_KEYS |= {"budget"}
_FORMULAS = {"returns_any", "accept", "value"}


@dataclass(frozen=True)
class Shortfall:
    text: str
    of_range: bool = False  # the kernel computes the right thing, but within other bounds


def shortfalls(kernel: str, found: Contract, needed: Contract) -> list[Shortfall]:
    """Closed: a key that no rule here knows how to weigh must be the same in both."""
    whole = _differences(kernel, _keys(found, _KNOWN_KEYS), _keys(needed, _KNOWN_KEYS))
    names = ({"arguments": [a.name for a in contract.arguments]} for contract in (found, needed))
    function = _differences(kernel, _function(found), _function(needed))
    if different := [*whole, *function, *_differences(kernel, *names)]:
        return different
    return [
        shortfall
        for have, want in zip(found.arguments, needed.arguments, strict=True)
        for shortfall in _argument_shortfalls(f"{kernel}.{have.name}", found, have, needed, want)
    ]


def _argument_shortfalls(
    name: str, found: Contract, have: Argument, needed: Contract, want: Argument
) -> Iterator[Shortfall]:
    weighed = {"align", "secret", "input", "output"}
    if different := list(_differences(name, _keys(have, weighed), _keys(want, weighed))):
        yield from different
        return
    if have.align > want.align:
        yield Shortfall(f"{name}: the library aligns it to {want.align} bytes, not {have.align}")
    if want.secret and not have.secret:
        yield Shortfall(f"{name}: the library needs secret = True, not False")
    (_, accepted), (_, passed) = found.fields(have)[0], needed.fields(want)[0]
    if not _within(passed, accepted):
        text = f"{name} accepts {list(accepted)}, not all of the library's {list(passed)}"
        yield Shortfall(text, of_range=True)
    if not _within(given := have.output_range, expected := want.output_range):
        text = f"{name} gives {list(given)}, outside the library's {list(expected)}"
        yield Shortfall(text, of_range=True)


def _within(inner: tuple[int, int], outer: tuple[int, int]) -> bool:
    return outer[0] <= inner[0] <= inner[1] <= outer[1]


def _keys(table: Contract | Argument, without: set[str]) -> dict[str, Any]:
    return table.model_dump(exclude=without)


def _differences(name: str, found: dict[str, Any], needed: dict[str, Any]) -> Iterator[Shortfall]:
    """The first only, since a wrong kind or size makes much else differ."""
    for key in dict.fromkeys([*needed, *found]):
        if found.get(key) != needed.get(key):
            wanted, given = (_brief(keys.get(key)) for keys in (needed, found))
            yield Shortfall(f"{name}: the library needs {key} = {wanted}, not {given}")
            return


def _brief(value: object) -> str:
    text = str(list(value) if isinstance(value, tuple) else value)
    return text if len(text) <= 200 else text[:197] + "..."


def _function(contract: Contract) -> dict[str, Any]:
    """With each thing that can be spelt in several ways spelt in one."""
    keys = contract.function.model_dump()
    for key in _FORMULAS & keys.keys():
        keys[key] = keys[key] and _formula(keys[key])
    if "outputs" in keys:
        keys["outputs"] = {name: _formula(text) for name, text in keys["outputs"].items()}
    for key in {"root", "scale"} & keys.keys():
        keys[key] %= keys["q"]
    if keys["kind"] == "ntt":
        keys["layers"] = keys["layers"] or keys["n"].bit_length() - 1
        is_standard = keys["order"] in (None, tuple(range(keys["n"])))
        keys["order"] = "standard" if is_standard else keys["order"]
    return keys


def _formula(text: str) -> str:
    return ast.unparse(ast.parse(text.strip(), mode="eval"))
