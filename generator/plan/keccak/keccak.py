"""Plans Keccak-f[1600] in place, on vectors, on scalars, or on both at once."""

from dataclasses import dataclass

from ...contract import Argument, Contract
from ...describe.kernels import Keccak, KeccakStream
from ..operands import DataTable, Memory, Register, Step, Steps, argument, scalar
from ..request import Plan, Request
from .constants import ROUNDS
from .halves import CONTRACT, Halves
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


def plan_keccak(kernel: Keccak, request: Request) -> KeccakPlan:
    if len(set(kernel.units)) < len(kernel.units):
        request.refuse("units", "name each unit once")
    for part in sorted({"half", "lane"} & {*kernel.units}):
        if len(kernel.units) > 1 or part not in request.isa.views:
            reason = f'a {part} runs alone, and only where models/isa has a "{part}" view'
            request.refuse("units", reason)
    if request.isa.lanes == 1:
        return _plan_halves(kernel, request)
    words = request.isa.vector_bytes // 8
    ways = {unit: {"vector": words, "half": words // 2}.get(unit, 1) for unit in kernel.units}
    names = {unit: "states" if count > 1 else "state" for unit, count in ways.items()}
    streams = [
        _stream(kernel, request, unit, argument(names[unit]), 8 * ways[unit]) for unit in ways
    ]
    widest = max(ways.values())
    before = _interleave([stream.start() for stream in streams])
    rounds = tuple(
        _interleave([stream.round(r, Memory(CONSTANTS, 8 * widest * r)) for stream in streams])
        for r in range(kernel.rounds_per_loop)
    )
    after = _interleave([stream.finish() for stream in streams])
    # A zero ends the table, and so the loop: no register is left for a counter.
    values = (*(value for value in twisted_constants(kernel.twist) for _ in range(widest)), 0)
    summary = ["Keccak-f[1600] on each state."]
    if widest > 1:
        summary.append(f"Word i of state s is states[{widest}i + s].")
    contract = Contract(
        tuple(summary),
        {"kind": "keccak", "states": [names[unit] for unit in ways]},
        tuple(Argument(names[unit], "uint64", 25 * ways[unit], "read-write") for unit in ways),
    )
    tables = (DataTable("round_constants", 64, values),)
    iterations, stride = ROUNDS // len(rounds), 8 * widest * len(rounds)
    return KeccakPlan("keccak", contract, tables, before, rounds, after, iterations, stride)


def _plan_halves(kernel: Keccak, request: Request) -> KeccakPlan:
    if kernel.units != ("scalar",):
        request.refuse("units", 'a 32-bit core has only ["scalar"]; or set portable = true')
    halves = Halves(kernel)
    count = len(halves.rounds)
    parts = halves.before, halves.rounds, halves.after
    return KeccakPlan("keccak", CONTRACT, (halves.table,), *parts, ROUNDS // count, 8 * count)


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


def _interleave(streams: list[tuple[Step, ...]]) -> tuple[Step, ...]:
    """Merges the streams evenly, keeping each one's order."""
    placed = [(i / len(steps), step) for steps in streams for i, step in enumerate(steps)]
    return tuple(step for _, step in sorted(placed, key=lambda pair: pair[0]))
