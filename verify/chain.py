"""Checks that each kernel's output range fits whatever the library feeds it to."""

import tomllib
from collections.abc import Collection, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import ValidationError

from .contract import Contract
from .report import VerifyError
from .schema import Argument, Table, suggestion


class _Link(Table):
    range: tuple[int, int]
    sources: tuple[str, ...] = ()
    sinks: tuple[str, ...] = ()


class _Chain(Table):
    links: dict[str, _Link]


def broken_links(
    path: Path, contracts: Mapping[str, Contract], arguments: Collection[str]
) -> list[str]:
    """Of a chain.toml, given contracts by file stem. Those are proved separately.

    `arguments` names each KERNEL.ARGUMENT that any configuration of the library has.
    """
    try:
        chain = _Chain.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (OSError, RecursionError, ValueError, ValidationError) as error:
        raise VerifyError(f"{path}: not a chain of ranges; export it again ({error})") from None
    broken = []
    for name, link in chain.links.items():
        for pattern in (*link.sources, *link.sinks):
            if not any(fnmatchcase(argument, pattern) for argument in arguments):
                mend = suggestion(pattern, list(arguments), otherwise="export it again")
                raise VerifyError(f"{path}: link {name!r}: no kernel has {pattern!r}; {mend}")
        low, high = link.range
        where = f"[{low}, {high}], the range of link {name!r}"
        for label, source in _matching(link.sources, contracts):
            if not low <= source.output_range[0] <= source.output_range[1] <= high:
                broken.append(f"{label} gives {list(source.output_range)}, outside {where}")
        for label, sink in _matching(link.sinks, contracts):
            if not sink.input_range[0] <= low <= high <= sink.input_range[1]:
                broken.append(f"{label} accepts {list(sink.input_range)}, not all of {where}")
    return broken


def _matching(
    patterns: tuple[str, ...], contracts: Mapping[str, Contract]
) -> Iterator[tuple[str, Argument]]:
    for stem, contract in contracts.items():
        kernel = stem.rpartition("-")[2]  # a variant's files are named VARIANT-KERNEL
        for argument in contract.arguments:
            if any(fnmatchcase(f"{kernel}.{argument.name}", pattern) for pattern in patterns):
                yield f"{stem}.{argument.name}", argument
