"""The steps from a kernel's choices to those beside them. They go by key, so serve every kind."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import product
from typing import Any

from ...generator.errors import InputError
from ...generator.plan import default_axes
from ...generator.plan.kind import Axis, axis
from ...generator.provisions import machine_of
from ...generator.target import Target
from ..explore.variants import Choices, completed, present

Table = dict[str, Any]  # a kernel's, with its defaults
UNROLLS, SHARES = (1, 2, 3, 4, 7, 8, 13, 14, 16), (0, 0.15, 0.3, 0.5)


def moves(target: Target, name: str) -> list[Axis]:
    """Each changes something. The planner refuses those that do not suit the kernel."""
    table = target.kernels[name].model_dump(mode="json")
    axes = [one for key, make in _BY_KEY.items() if key in table for one in make(target, table)]
    with suppress(InputError):  # a kernel that has no plan yet may have no such choices either
        covered = {key for one in axes for move in one for key in move}
        offered = default_axes(target, machine_of(target), name)
        axes += [[m for m in one if _is_plan(m) and not m.keys() & covered] for one in offered]
    whole = ([completed(target, name, move) for move in one] for one in axes)
    return [[move for move in one if move != present(target, name, move)] for one in whole]


def _is_plan(move: Choices) -> bool:
    """A smaller budget of registers is a limit, and no way to gain."""
    return not any(key.startswith("registers.") for key in move)


def _merges(_target: Target, table: Table) -> Iterator[Axis]:
    """Moves a layer to the next pass, joins two passes, or splits one."""
    plan, plans = table["merge"], []
    for n, layers in enumerate(plan):
        before, after = plan[:n], plan[n + 1 :]
        if after:
            plans += [[*before, layers + d, after[0] - d, *after[1:]] for d in (1, -1)]
            plans.append([*before, layers + after[0], *after[1:]])
        plans += [[*before, cut, layers - cut, *after] for cut in {layers // 2, -(-layers // 2)}]
    yield axis("merge", (plan for plan in plans if all(plan)))


def _for_each_pass(key: str, values: tuple[Any, ...]) -> Callable[[Target, Table], Iterator[Axis]]:
    def make(_target: Target, table: Table) -> Iterator[Axis]:
        passes = len(table.get("merge", ()))
        if passes < 2:
            yield axis(key, values)
            return
        now = table[key] if isinstance(table[key], list) else [table[key]] * passes
        for n in range(passes):
            others = (value for value in values if value != now[n])
            yield axis(key, ([*now[:n], value, *now[n + 1 :]] for value in others))

    return make


def _unrolls(target: Target, table: Table) -> Iterator[Axis]:
    yield from _for_each_pass("unroll", (1, 2, 4) if "merge" in table else UNROLLS)(target, table)


def _multiplications(key: str) -> Callable[[Target, Table], Iterator[Axis]]:
    return lambda target, _table: iter([axis(key, target.settings.multiplications)])


def _units(target: Target, table: Table) -> Iterator[Axis]:
    """Where each unit of a permutation keeps its state, and how it computes."""
    in_registers = ("eager", "binary"), ("lazy", "binary"), ("eager", "ternary")
    for unit in table["units"]:
        yield [
            {f"{unit}.state": "registers", f"{unit}.rotation": turn, f"{unit}.logic": logic}
            for turn, logic in in_registers
        ] + [{f"{unit}.state": "memory", f"{unit}.rotation": "eager", f"{unit}.logic": "binary"}]
        if table[unit]["state"] == "memory":
            ways = product(("running", "reload"), range(3))
            yield [{f"{unit}.parity": parity, f"{unit}.kept": kept} for parity, kept in ways]
    if table["units"] == ["scalar"] and "lane" in machine_of(target).isa.views:
        yield [{"units": ["lane"], "lane.state": "registers", "lane.logic": "ternary"}]


def _idioms(target: Target, table: Table) -> Iterator[Axis]:
    now = table["idioms"]
    for idiom in machine_of(target).isa.optional_templates:
        yield axis("idioms", [[i for i in now if i != idiom] if idiom in now else [*now, idiom]])


def _values(key: str, *values: Any) -> Callable[[Target, Table], Iterator[Axis]]:
    return lambda _target, _table: iter([axis(key, values)])


# Those that tend to gain most come first.
_BY_KEY: dict[str, Callable[[Target, Table], Iterator[Axis]]] = {
    "units": _units,
    "packed": _values("packed", True, False),
    "mulmod": _multiplications("mulmod"),
    "simplify": _values("simplify", True, False),
    "idioms": _idioms,
    "merge": _merges,
    "unroll": _unrolls,
    "rounds_per_loop": _values("rounds_per_loop", 1, 2, 4, 6),
    "pipeline": _for_each_pass("pipeline", SHARES),
    "lane_bits": _values("lane_bits", 16, 32),
    "reduction": lambda target, _table: iter(
        [axis("reduction", ["mulmod", *target.settings.reductions, "montgomery"])]
    ),
    "first_mulmod": _multiplications("first_mulmod"),
    "odd_lanes": _values("odd_lanes", ["load"], ["shuffle"], ["shuffle", "load"]),
    "products": _values("products", "long", "limbs"),
    "twist": _values("twist", 0, 14, 28, 44),
}
