"""The points of a sweep: every combination of the user's values, or of sensible ones."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, product
from math import prod
from pathlib import Path
from typing import Any, get_args

from ...generator.describe.document import Document
from ...generator.describe.kernels import SchedulerName
from ...generator.draft import render_kernel
from ...generator.errors import InputError, UnknownName
from ...generator.plan import default_axes
from ...generator.plan.kind import Axis, axis
from ...generator.progress import Progress
from ...generator.provisions import machine_of
from ...generator.reading import parse_toml
from ...generator.schedule.solvers.search import OVERRIDE, overridden
from ...generator.target import Target
from .variants import Choices, completed, varied

MOST_POINTS = 10_000
_BARE_WORD = re.compile(r"""(["']).*?\1|(?<![\w.-])(?!(?:true|false)\b)[A-Za-z][\w./-]*+(?! *=)""")


def read_ranges(path: Path | None, flags: Sequence[str]) -> dict[str, list[Any]]:
    """Flags win over the file."""
    listed = dict(_flattened(Document.read(path).data, str(path))) if path else {}
    if path and not listed:
        raise InputError(f"{path} has no ranges; write a list for each key, as in unroll = [1, 2]")
    given: dict[str, list[Any]] = {}
    for key, values in map(_parse_flag, flags):
        given.setdefault(key, []).extend(values)
    return listed | given


def _parse_flag(flag: str) -> tuple[str, list[Any]]:
    """KEY=VALUE,VALUE. Values are TOML, but words need no quotes."""
    key, _, values = flag.partition("=")
    quoted = _BARE_WORD.sub(lambda word: word[0] if word[1] else f'"{word[0]}"', values)
    try:
        return key.strip(), parse_toml(f"values = [{quoted}]")["values"]
    except ValueError:
        raise InputError(
            f"--vary {flag!r:.80}: write KEY=VALUE,VALUE, as in unroll=1,2 or 'merge=[3,5],[4,4]'"
        ) from None


def given_points(target: Target, name: str, ranges: Mapping[str, Any]) -> list[Choices]:
    """A value that no kernel could have is refused here. One that this kernel cannot is a row."""
    origin = "the ranges"
    axes = [axis(key, values) for key, values in _flattened(ranges, origin)]
    _require_few_enough(axes)
    for choices in chain(*axes):
        if "kind" in choices:
            raise InputError(f"{origin}: a kernel's kind cannot vary; leave it out")
        scheduler = varied(target, name, choices, origin).kernels[name].scheduler or "list"
        if overridden(scheduler) != scheduler:
            raise InputError(f"${OVERRIDE} would overrule the scheduler {scheduler}; unset it")
    named = (c for one in axes for c in one if c is one[0] or str in map(type, c.values()))
    for choices in named:
        _require_known_names(varied(target, name, completed(target, name, choices), origin), name)
    return _product(target, name, axes)


def default_points(target: Target, name: str, on_progress: Progress) -> list[Choices]:
    """Values that the planner or the templates refuse even alone are left out."""

    def renders(choices: Choices) -> bool:
        tried = ", ".join(f"{key} = {value}" for key, value in choices.items())
        on_progress(f"{name}: trying {tried}")
        try:
            render_kernel(varied(target, name, completed(target, name, choices)), name)
        except InputError:
            return False
        return True

    offered = default_axes(target, machine_of(target), name)
    axes = [usable for one in offered if (usable := [*filter(renders, one)])]
    _require_few_enough(axes)
    schedulers = [{"scheduler": s} for s in get_args(SchedulerName) if overridden(s) == s]
    return [*_product(target, name, axes), *schedulers]


def _flattened(ranges: Mapping[str, Any], origin: str) -> Iterator[tuple[str, list[Any]]]:
    for key, values in ranges.items():
        if isinstance(values, Mapping):
            yield from _flattened({f"{key}.{k}": v for k, v in values.items()}, origin)
        elif isinstance(values, list | tuple) and values:
            yield key, [list(value) if isinstance(value, tuple) else value for value in values]
        else:
            raise InputError(f"{origin}: {key} = {values!r}: give a list of the values to try")


def _require_known_names(variant: Target, name: str) -> None:
    try:
        render_kernel(variant, name)
    except InputError as error:
        if isinstance(error, UnknownName):
            raise


def _require_few_enough(axes: Sequence[Axis]) -> None:
    if (count := prod(map(len, axes))) > MOST_POINTS:
        raise InputError(f"these ranges make {count:,} points, over {MOST_POINTS:,}; narrow them")


def _product(target: Target, name: str, axes: Sequence[Axis]) -> list[Choices]:
    merged = ({k: v for part in parts for k, v in part.items()} for parts in product(*axes))
    return [completed(target, name, choices) for choices in merged]
