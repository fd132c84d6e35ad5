"""Reads a contract file, and says what is wrong with a bad one."""

import re
import tomllib
from collections.abc import Sequence
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from .core.contract import Contract
from .core.isa import Isa
from .core.tables import Tables
from .isa import PACKAGES, load_isa
from .report import VerifyError
from .schema import Argument, Table, require, suggestion

__all__ = ["SUFFIX", "Contract", "load_contract"]

SUFFIX = ".contract.toml"
_MOST_BYTES, _DEEPEST, _WIDEST_NUMBER = 8 << 20, 16, 1024
_TOO_DEEP = f"nested more than {_DEEPEST} deep"
_TOO_WIDE = f"holds a number of more than {_WIDEST_NUMBER} bits"
# The parser takes quadratic time over the parts of a dotted key, so they are counted first.
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+{_KEY_PART}[ \t]*+){{{4 * _DEEPEST}}}")


def load_contract(
    path: Path | str, flags: Sequence[str] = (), content: bytes | None = None
) -> Contract:
    """`flags` are for compiling its tables. `content` stands in for the file's."""
    try:
        data = _parse(_read(Path(path)) if content is None else content)
        _take_tables(data, Path(path).parent, flags)
        contract = Contract.model_validate(data)
        _check_names(contract)
    except OSError as error:
        raise VerifyError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise VerifyError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except ValidationError as error:
        raise VerifyError(f"{path}: {_first_complaint(error)}") from None
    except ValueError as error:
        raise VerifyError(f"{path}: {error}") from None
    return contract


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_MOST_BYTES + 1)


def _parse(content: bytes) -> dict[str, Any]:
    require(len(content) <= _MOST_BYTES, f"larger than {_MOST_BYTES >> 20} MiB")
    text = TextIOWrapper(BytesIO(content), encoding="utf-8-sig").read()  # any line endings
    require(not _DEEP_KEY.search(text), _TOO_DEEP)
    try:
        data = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"not valid TOML: {error}{_line_at_fault(text, str(error))}") from None
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except ValueError:  # Python's own limit on digits
        raise ValueError(_TOO_WIDE) from None
    _check_limits(data, depth=0)
    if isinstance(version := data.get("format"), int) and version > 1:
        raise ValueError(f"format = {version}: this asmloom reads format 1; upgrade it")
    return data


def _line_at_fault(text: str, complaint: str) -> str:
    """With escapes, since the cause may be a character that cannot be seen."""
    place = re.search(r"\(at line (\d+),[^(]*$", complaint)
    return ": " + repr(text.split("\n")[int(place[1]) - 1][:80]) if place else ""


def _check_limits(value: object, depth: int) -> None:
    require(depth <= _DEEPEST, _TOO_DEEP)
    if isinstance(value, int):
        require(value.bit_length() <= _WIDEST_NUMBER, _TOO_WIDE)
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            _check_limits(inner, depth + 1)


class _Sources(Table):
    """The keys that must be read before the rest of a contract can be."""

    isa: str
    tables_from: tuple[str, ...] = ()
    assume_constant: tuple[str, ...] = ()
    arguments: tuple[dict[str, Any], ...]


def _take_tables(data: dict[str, Any], folder: Path, flags: Sequence[str]) -> None:
    """Puts numbers where `values` names a symbol. Files are found from the contract's folder."""
    if "tables_from" not in data:
        return
    given = _Sources.model_validate({k: v for k, v in data.items() if k in _Sources.model_fields})
    files = [(folder / name).absolute() for name in given.tables_from]
    tables = Tables(files, _isa(given.isa).objects, flags, given.assume_constant)
    data["tables_from"] = [*map(str, files)]
    for argument in data["arguments"]:
        if not isinstance(symbol := argument.get("values"), str):
            continue
        content = tables.contents(symbol).data
        shape = Argument.model_validate({"count": 8, **argument, "values": None})
        count = argument.setdefault("count", 8 * len(content) // shape.bits)
        shape = Argument.model_validate(argument | {"values": None})
        require(shape.size <= len(content), f"{symbol!r} holds fewer than {count} {shape.type}")
        argument["values"] = shape.unpack(content[: shape.size])


def _isa(name: str) -> Isa:
    require(name in PACKAGES, f"isa = {name!r}; {suggestion(name, list(PACKAGES))}")
    return load_isa(name)


def _check_names(contract: Contract) -> None:
    """A misspelt name would silently forbid nothing, or everything."""
    name, isa = contract.isa, _isa(contract.isa)
    for extension in contract.extensions or ():
        if extension not in isa.extensions:
            mend = suggestion(extension, list(isa.extensions))
            raise ValueError(f"extensions: {name} has no extension {extension!r}; {mend}")
    for mnemonic in contract.variable_time:
        if mnemonic not in isa.mnemonics:
            mend = suggestion(mnemonic, sorted(isa.mnemonics), "spell it as a disassembler does")
            raise ValueError(f"variable_time: {name} has no instruction {mnemonic!r}; {mend}")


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
        case "tuple_type" if error["loc"][-1] == "values" and isinstance(given, str):
            return f"name the file that defines {given!r} in `tables_from`"
        case "union_tag_invalid":
            kind = str(context["tag"])
            return f"unknown kind {kind!r}; {suggestion(kind, _quoted(context['expected_tags']))}"
        case "literal_error" if choices := _quoted(context["expected"]):
            return f"unknown choice {given!r}; {suggestion(str(given), choices)}"
    return error["msg"] if isinstance(given, dict) else f"{error['msg']}, not {given!r}"


def _quoted(listing: str) -> list[str]:
    return re.findall(r"'(.*?)'", listing)
