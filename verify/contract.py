"""Reads a contract file, and says what is wrong with a bad one."""

import re
import tomllib
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from .core.contract import Contract
from .isa import PACKAGES, load_isa
from .report import VerifyError
from .schema import require, suggestion

__all__ = ["SUFFIX", "Contract", "load_contract"]

SUFFIX = ".contract.toml"
_MOST_BYTES, _DEEPEST, _WIDEST_NUMBER = 8 << 20, 16, 1024
_TOO_DEEP = f"nested more than {_DEEPEST} deep"
_TOO_WIDE = f"holds a number of more than {_WIDEST_NUMBER} bits"
# The parser takes quadratic time over the parts of a dotted key, so they are counted first.
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+{_KEY_PART}[ \t]*+){{{4 * _DEEPEST}}}")


def load_contract(path: Path | str) -> Contract:
    try:
        contract = Contract.model_validate(_read(Path(path)))
        _check_names(contract)
    except OSError as error:
        raise VerifyError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise VerifyError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise VerifyError(f"{path}: not valid TOML: {error}") from None
    except ValidationError as error:
        raise VerifyError(f"{path}: {_first_complaint(error)}") from None
    except ValueError as error:
        raise VerifyError(f"{path}: {error}") from None
    return contract


def _read(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        content = file.read(_MOST_BYTES + 1)
    require(len(content) <= _MOST_BYTES, f"larger than {_MOST_BYTES >> 20} MiB")
    text = TextIOWrapper(BytesIO(content), encoding="utf-8-sig").read()  # any line endings
    require(not _DEEP_KEY.search(text), _TOO_DEEP)
    try:
        data = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        raise
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except ValueError:  # Python's own limit on digits
        raise ValueError(_TOO_WIDE) from None
    _check_limits(data, depth=0)
    if isinstance(version := data.get("format"), int) and version > 1:
        raise ValueError(f"format = {version}: this asmloom reads format 1; upgrade it")
    return data


def _check_limits(value: object, depth: int) -> None:
    require(depth <= _DEEPEST, _TOO_DEEP)
    if isinstance(value, int):
        require(value.bit_length() <= _WIDEST_NUMBER, _TOO_WIDE)
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            _check_limits(inner, depth + 1)


def _check_names(contract: Contract) -> None:
    """A misspelt name would silently forbid nothing, or everything."""
    name = contract.isa
    require(name in PACKAGES, f"isa = {name!r}; {suggestion(name, list(PACKAGES))}")
    isa = load_isa(name)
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
        case "union_tag_invalid":
            kind = str(context["tag"])
            return f"unknown kind {kind!r}; {suggestion(kind, _quoted(context['expected_tags']))}"
        case "literal_error" if choices := _quoted(context["expected"]):
            return f"unknown choice {given!r}; {suggestion(str(given), choices)}"
    return error["msg"] if isinstance(given, dict) else f"{error['msg']}, not {given!r}"


def _quoted(listing: str) -> list[str]:
    return re.findall(r"'(.*?)'", listing)
