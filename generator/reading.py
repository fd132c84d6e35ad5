"""TOML and JSON within stated limits, so that no later stage meets anything deep or huge."""

import json
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .errors import InputError
from .files import read_text
from .formula import MAX_BITS

MAX_SOURCE_LENGTH = 1_000_000  # characters of a file that people write: TOML or a template
MAX_NESTING = 32
MAX_KEYS = 1000  # in one table of a TOML file
MAX_STRING_LENGTH = 10_000

_TOO_DEEP = f"tables and lists nest more than {MAX_NESTING} deep"
_TOO_LARGE = f"a number exceeds {MAX_BITS} bits"
# The parser's time and memory grow with the square of a dotted key's length.
_KEY_PART = r"""[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+(?:{_KEY_PART})[ \t]*+){{{MAX_NESTING}}}")


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_SOURCE_LENGTH)
    try:
        return parse_toml(text)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def parse_toml(text: str) -> dict[str, Any]:
    """Raises ValueError."""
    if _DEEP_KEY.search(text):
        raise ValueError(_TOO_DEEP)
    try:
        data: dict[str, Any] = _parse(tomllib.loads, text)
    except tomllib.TOMLDecodeError as error:
        # As Python spells it, the line shows a no-break space and the like.
        lines, numbers = text.split("\n"), re.findall(r"at line (\d+), column \d+\)$", str(error))
        line = "".join(f": {lines[int(n) - 1][:80]!r}" for n in numbers)
        raise ValueError(f"not valid TOML: {error}{line}") from None
    _require_limits(data, _require_short)
    return data


def read_json(path: Path) -> Any:
    """Raises ValueError, to which the caller adds the file and how to mend it."""
    try:
        data = _parse(json.loads, read_text(path))
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON: {error}") from None
    _require_limits(data, _require_unicode)
    return data


def _parse(parser: Callable[[str], Any], text: str) -> Any:
    try:
        return parser(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except (tomllib.TOMLDecodeError, json.JSONDecodeError):
        raise
    except ValueError:  # Python's own limit on digits
        raise ValueError(_TOO_LARGE) from None


def _require_limits(data: object, require: Callable[[object], None]) -> None:
    level = [data]
    for _ in range(MAX_NESTING + 1):
        inner: list[object] = []
        for value in level:
            require(value)
            if isinstance(value, int) and value.bit_length() > MAX_BITS:
                raise ValueError(_TOO_LARGE)
            if isinstance(value, dict | list):
                inner += [*value, *value.values()] if isinstance(value, dict) else value
        level = inner
    if level:
        raise ValueError(_TOO_DEEP)


def _require_short(value: object) -> None:
    if isinstance(value, dict) and len(value) > MAX_KEYS:
        raise ValueError(f"a table has more than {MAX_KEYS:,} keys")
    if isinstance(value, str) and len(value) > MAX_STRING_LENGTH:
        raise ValueError(f"{value[:20]!r}... is longer than {MAX_STRING_LENGTH:,} characters")


def _require_unicode(value: object) -> None:
    """JSON can spell half of a surrogate pair, which nothing can print."""
    if isinstance(value, str):
        value.encode()
