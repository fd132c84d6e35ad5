"""Plans Keccak-f[1600] in place, on vectors, on scalars, or on both at once."""

from dataclasses import dataclass

from ..contract import Argument, Contract
from ..describe.kernels import Keccak, KeccakStream
from .keccak_constants import ROTATIONS, ROUND_CONSTANTS, ROUNDS, source_of
from .keccak_resident import ResidentStream
from .keccak_steps import Eager, Lazy
from .operands import DataTable, Memory, Register, Step, Steps, argument, scalar
from .request import Plan, Request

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
    ways = {unit: request.isa.vector_bytes // 8 if unit == "vector" else 1 for unit in kernel.units}
    names = {"vector": "states", "scalar": "state"}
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
    values = (*(value for value in ROUND_CONSTANTS for _ in range(widest)), 0)
    summary = ["Keccak-f[1600] on each state."]
    if "vector" in ways:
        summary.append(f"Word i of state s is states[{widest}i + s].")
    contract = Contract(
        tuple(summary),
        {"kind": "keccak", "states": [names[unit] for unit in ways]},
        tuple(Argument(names[unit], "uint64", 25 * ways[unit], "read-write") for unit in ways),
    )
    tables = (DataTable("round_constants", 64, values),)
    iterations, stride = ROUNDS // len(rounds), 8 * widest * len(rounds)
    return KeccakPlan("keccak", contract, tables, before, rounds, after, iterations, stride)


def _stream(
    kernel: Keccak, request: Request, unit: str, state: Register, lane_bytes: int
) -> "ResidentStream | _Stream":
    options: KeccakStream = getattr(kernel, unit)
    if options.state == "registers":
        algebra = Lazy if options.rotation == "lazy" else Eager
        return ResidentStream(algebra(Steps(unit)), state, lane_bytes)
    if options.rotation == "lazy":
        request.refuse(unit, 'lazy rotation needs state = "registers"')
    if kernel.rounds_per_loop % 2:
        request.refuse("rounds_per_loop", "a state in memory needs an even number")
    return _Stream(unit, state, lane_bytes, options)


def _interleave(streams: list[tuple[Step, ...]]) -> tuple[Step, ...]:
    """Merges the streams evenly, keeping each one's order."""
    placed = [(i / len(steps), step) for steps in streams for i, step in enumerate(steps)]
    return tuple(step for _, step in sorted(placed, key=lambda pair: pair[0]))


class _Stream:
    """The rounds of one unit's states, in memory.

    Five registers carry each column from round to round: its parity ("running"), or its lane in
    the last row, from which the next round completes the parity out of memory ("reload").
    """

    def __init__(self, unit: str, state: Register, lane_bytes: int, options: KeccakStream) -> None:
        self._steps = Steps(unit)
        self._state, self._lane_bytes = state, lane_bytes
        self._running = options.parity == "running"
        self._columns = [Register(f"{unit}_column{x}", unit) for x in range(5)]

    def start(self) -> tuple[Step, ...]:
        for x, column in enumerate(self._columns):
            self._steps.do("load", column, self._place(0, x, 4))
        if self._running:
            self._complete_parity(0)
        return self._steps.take()

    def round(self, number: int, constant: Memory) -> tuple[Step, ...]:
        steps, columns = self._steps, self._columns
        if not self._running:
            self._complete_parity(number)
        effects = [steps.value("rotate64", columns[(x + 1) % 5], 1) for x in range(5)]
        for x, effect in enumerate(effects):
            steps.do("bit_xor", effect, effect, columns[x - 1])
        for y in range(5):
            row = [self._theta_rho(number, x, y, effects) for x in range(5)]
            for x, column in enumerate(columns):
                starts_column = y == (0 if self._running else 4)
                lane = column if starts_column else steps.fresh()
                steps.do("chi", lane, row[x], row[(x + 1) % 5], row[(x + 2) % 5])
                if (x, y) == (0, 0):
                    steps.do("bit_xor", lane, lane, constant)
                steps.do("store", self._place(number + 1, x, y), lane)
                if self._running and not starts_column:
                    steps.do("bit_xor", column, column, lane)
        return steps.take()

    def finish(self) -> tuple[Step, ...]:
        return ()

    def _complete_parity(self, number: int) -> None:
        for y in range(4):
            for x, column in enumerate(self._columns):
                self._steps.do("bit_xor", column, column, self._place(number, x, y))

    def _theta_rho(self, number: int, x: int, y: int, effects: list[Register]) -> Register:
        source = source_of(x, y)
        effect = effects[source[0]]
        # The last row is the effect's last use, so two-operand instructions can overwrite it.
        lane = effect if y == 4 else self._steps.fresh()
        self._steps.do("bit_xor", lane, effect, self._place(number, *source))
        if ROTATIONS[source]:
            self._steps.do("rotate64", lane, lane, ROTATIONS[source])
        return lane

    def _place(self, rounds_done: int, x: int, y: int) -> Memory:
        """A row overwrites the five lanes that it read. This map does so, and undoes itself."""
        if rounds_done % 2:
            x, y = (2 * x + y) % 5, (2 * x + 3 * y) % 5
        return Memory(self._state, self._lane_bytes * (x + 5 * y))
