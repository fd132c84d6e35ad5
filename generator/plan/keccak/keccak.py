"""Plans Keccak-f[1600] in place, on vectors, on scalars, or on both at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

from ...contract import Argument, Contract
from ..kind import Axis, axis, register_budgets
from ..operands import DataTable, Memory, Register, Step, Steps, argument, scalar
from ..request import Plan, Request
from .constants import ROUNDS
from .halves import CONTRACT, Halves
from .keys import KeccakKeys, KeccakStream, LazyRounds
from .memory import MemoryStream, twisted_constants
from .resident import ResidentStream
from .steps import Eager, Lazy
from .ternary import TernaryStream

CONSTANTS = scalar("round_constants")


@dataclass(frozen=True)
class KeccakPlan(Plan):
    before: tuple[Step, ...]
    rounds: tuple[tuple[Step, ...], ...]
    after: tuple[Step, ...]
    iterations: int
    stride: int  # through the round constants, for each iteration
    constants: Register = CONSTANTS


class Keccak(KeccakKeys):
    def plan(self, request: Request) -> KeccakPlan:
        if len(set(self.units)) < len(self.units):
            request.refuse("units", "name each unit once")
        for part in sorted({"half", "lane"} & {*self.units}):
            if len(self.units) > 1 or part not in request.isa.views:
                reason = f'a {part} runs alone, and only where models/isa has a "{part}" view'
                request.refuse("units", reason)
        if not request.isa.has("rotate", lane_bits=64):
            return _plan_halves(self, request)
        words = request.isa.vector_bytes // 8
        ways = {unit: {"vector": words, "half": words // 2}.get(unit, 1) for unit in self.units}
        names = {unit: "states" if count > 1 else "state" for unit, count in ways.items()}
        streams = [
            _stream(self, request, unit, argument(names[unit]), 8 * ways[unit]) for unit in ways
        ]
        widest = max(ways.values())
        before = _merged([stream.start() for stream in streams])
        rounds = tuple(
            _merged([stream.round(r, Memory(CONSTANTS, 8 * widest * r)) for stream in streams])
            for r in range(self.rounds_per_loop)
        )
        after = _merged([stream.finish() for stream in streams])
        # A zero ends the table, and so the loop: no register is left for a counter.
        values = (*(value for value in twisted_constants(self.twist) for _ in range(widest)), 0)
        summary = ["Keccak-f[1600] on each state."]
        if widest > 1:
            summary.append(f"Word i of state s is states[{widest}i + s].")
        contract = Contract(
            tuple(summary),
            {"kind": "keccak", "states": [names[unit] for unit in ways]},
            tuple(Argument(names[unit], "uint64", 25 * ways[unit], "read-write") for unit in ways),
            chained=True,
        )
        tables = (DataTable("round_constants", 64, values),)
        return KeccakPlan(
            "keccak",
            contract,
            tables,
            before=before,
            rounds=rounds,
            after=after,
            iterations=ROUNDS // len(rounds),
            stride=8 * widest * len(rounds),
        )

    def choices(self, request: Request) -> Iterator[Axis]:
        if not request.isa.has("rotate", lane_bits=64):
            yield axis("lazy_rounds", get_args(LazyRounds))
            yield from super().choices(request)
            return
        ways = ("memory", "eager"), ("registers", "eager"), ("registers", "lazy")
        for unit in self.units:
            yield [{f"{unit}.state": state, f"{unit}.rotation": turn} for state, turn in ways]
        yield axis("rounds_per_loop", (1, 2, 4))
        yield register_budgets(request, view=self.units[0])


def _plan_halves(kernel: Keccak, request: Request) -> KeccakPlan:
    if kernel.units != ("scalar",):
        request.refuse("units", 'a 32-bit core has only ["scalar"]; or set portable = true')
    halves = Halves(kernel)
    count = len(halves.rounds)
    return KeccakPlan(
        "keccak",
        CONTRACT,
        (halves.table,),
        before=halves.before,
        rounds=halves.rounds,
        after=halves.after,
        iterations=ROUNDS // count,
        stride=8 * count,
    )


def _stream(
    kernel: Keccak, request: Request, unit: str, state: Register, lane_bytes: int
) -> ResidentStream | MemoryStream:
    options: KeccakStream = getattr(kernel, unit)
    if options.state == "registers":
        if kernel.twist:
            request.refuse("twist", "it needs every state in memory; leave it out")
        algebra = Lazy if options.rotation == "lazy" else Eager
        if options.logic == "binary":
            return ResidentStream(algebra(Steps(unit)), state, lane_bytes)
        if algebra is Lazy:
            request.refuse(unit, "lazy rotation and ternary logic do not mix; choose one")
        return TernaryStream(algebra(Steps(unit)), state, lane_bytes)
    if unit == "lane":
        request.refuse(unit, 'a lane keeps its state in registers; set lane.state = "registers"')
    if options.rotation == "lazy" or options.logic == "ternary":
        request.refuse(unit, 'lazy rotation and ternary logic need state = "registers"')
    if kernel.rounds_per_loop % 2:
        request.refuse("rounds_per_loop", "a state in memory needs an even number")
    return MemoryStream(unit, state, lane_bytes, options, kernel.twist)


def _merged(streams: list[tuple[Step, ...]]) -> tuple[Step, ...]:
    """Merges the streams evenly, keeping each one's order."""
    placed = [(i / len(steps), step) for steps in streams for i, step in enumerate(steps)]
    return tuple(step for _, step in sorted(placed, key=lambda pair: pair[0]))
