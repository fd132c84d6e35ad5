"""Checks that each kernel's output range fits whatever the library feeds it to."""

import tomllib
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import ValidationError

from .contract import SUFFIX, Contract, load_contract
from .report import VerifyError
from .schema import Argument, Table


class _Link(Table):
    range: tuple[int, int]
    sources: tuple[str, ...] = ()
    sinks: tuple[str, ...]


class _Chain(Table):
    links: dict[str, _Link]


def broken_links(folder: Path) -> list[str]:
    """Of the folder's chain.toml, given its contracts. Those are proved separately."""
    path = folder / "chain.toml"
    try:
        chain = _Chain.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError, ValidationError) as error:
        raise VerifyError(f"{path}: not a chain of ranges; export it again ({error})") from None
    contracts = {
        file.name.removesuffix(SUFFIX): load_contract(file)
        for file in sorted(folder.glob(f"*{SUFFIX}"))
    }
    broken = []
    for name, link in chain.links.items():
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
