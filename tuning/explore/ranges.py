"""The points of a sweep: every combination of the user's values, or of sensible ones."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, combinations, pairwise, product
from math import prod
from pathlib import Path
from typing import Any, get_args

from ...generator.describe.document import Document
from ...generator.describe.kernels import SchedulerName
from ...generator.describe.target import Target
from ...generator.errors import InputError, UnknownName
from ...generator.pipeline import machine_of, render_kernel
from ...generator.plan.keccak.keccak import Keccak
from ...generator.plan.lanewise.lanewise import Lanewise
from ...generator.plan.ntt.ntt import Ntt
from ...generator.plan.products.pointwise import Pointwise
from ...generator.plan.sparse.sparse import Sparse
from ...generator.progress import Progress
from ...generator.schedule.solvers.search import OVERRIDE, overridden
from .variants import Choices, completed, varied

Axis = list[Choices]  # each value may set several keys that only make sense together
MOST_POINTS = 10_000
MOST_PASSES, MERGE_PLANS = 4, 4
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
        return key.strip(), tomllib.loads(f"values = [{quoted}]")["values"]
    except tomllib.TOMLDecodeError:
        raise InputError(
            f"--vary {flag!r}: write KEY=VALUE,VALUE, as in unroll=1,2 or 'merge=[3,5],[4,4]'"
        ) from None


def given_points(target: Target, name: str, ranges: Mapping[str, Any]) -> list[Choices]:
    """A value that no kernel could have is refused here. One that this kernel cannot is a row."""
    origin = "the ranges"
    axes = [_axis(key, values) for key, values in _flattened(ranges, origin)]
    _require_few_enough(axes)
    for choices in (choices for axis in axes for choices in axis):
        if "kind" in choices:
            raise InputError(f"{origin}: a kernel's kind cannot vary; leave it out")
        scheduler = varied(target, name, choices, origin).kernels[name].scheduler or "list"
        if overridden(scheduler) != scheduler:
            raise InputError(f"${OVERRIDE} would overrule the scheduler {scheduler}; unset it")
    named = (c for axis in axes for c in axis if c is axis[0] or str in map(type, c.values()))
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

    axes = [usable for axis in _default_axes(target, name) if (usable := [*filter(renders, axis)])]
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


def _axis(key: str, values: Iterable[Any]) -> Axis:
    return [{key: value} for value in values]


def _default_axes(target: Target, name: str) -> Iterator[Axis]:
    kernel, machine, settings = target.kernels[name], machine_of(target), target.settings
    view = "vector"
    match kernel:
        case Ntt():
            yield _axis("merge", _merge_plans(target, kernel))
            yield _axis("butterfly", settings.butterflies)
            yield _axis("mulmod", settings.multiplications)
            yield _axis("unroll", (1, 2))
        case Keccak() if machine.isa.vector_bytes < 8:
            yield _axis("lazy_rounds", get_args(Keccak.model_fields["lazy_rounds"].annotation))
        case Keccak():
            view = kernel.units[0]
            ways = ("memory", "eager"), ("registers", "eager"), ("registers", "lazy")
            for unit in kernel.units:
                yield [{f"{unit}.state": s, f"{unit}.rotation": r} for s, r in ways]
            yield _axis("rounds_per_loop", (1, 2, 4))
        case Sparse():
            words = ("lanes", 8), ("lanes", 16), ("lanes", 32), ("fields", 32), ("fields", 64)
            yield [{"packing": packing, "word_bits": bits} for packing, bits in words]
            yield _axis("accumulators", (4, 8, 16))
        case Lanewise() | Pointwise():
            yield _axis("unroll", sorted({1, 2, 4, 8, kernel.unroll}))
            yield _axis("pipeline", (0, 0.5))
    file = machine.isa.views[view].file
    offered = len(machine.registers[file])
    yield _axis(f"registers.{file}", (offered, offered * 3 // 4))


def _merge_plans(target: Target, kernel: Ntt) -> list[list[int]]:
    """The target's own, and those with the fewest passes whose vectors fit in registers."""
    machine = machine_of(target)
    ring = target.document.choose(("rings",), kernel.ring, target.settings.rings)
    offered = len(machine.registers[machine.isa.views["vector"].file])
    across = (ring.n // machine.isa.lanes).bit_length() - 1  # layers that pair whole vectors

    def vectors(plan: list[int]) -> int:
        ends = [min(end, across) for end in accumulate(plan, initial=0)]
        return 1 << max(end - start for start, end in pairwise(ends))

    plans = (
        [end - start for start, end in pairwise((0, *cuts, ring.depth))]
        for passes in range(MOST_PASSES)
        for cuts in combinations(range(1, ring.depth), passes)
    )
    fitting = sorted(
        (p for p in plans if vectors(p) <= offered), key=lambda p: (len(p), vectors(p))
    )
    own = list(kernel.merge)
    others = [plan[::-1] if kernel.inverse else plan for plan in fitting]
    return [own, *(plan for plan in others if plan != own)][:MERGE_PLANS]
