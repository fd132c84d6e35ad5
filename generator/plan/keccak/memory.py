"""Keccak's rounds on states that stay in memory, in place."""

from ..operands import Memory, Register, Step, Steps
from .constants import ROTATIONS, ROUND_CONSTANTS, source_of
from .keys import KeccakStream


def twisted_constants(twist: int) -> list[int]:
    """Every other round leaves all lanes rotated right by `twist`, and the next undoes it.

    The other steps do not notice, and rho's counts change: at 28, one more is whole bytes.
    """
    return [
        value if number % 2 else (value >> twist | value << 64 - twist) % 2**64
        for number, value in enumerate(ROUND_CONSTANTS)
    ]


class MemoryStream:
    """The rounds of one unit's states.

    Five registers carry each column from round to round: its parity ("running"), or its lane in
    the last row, from which the next round completes the parity out of memory ("reload").
    """

    def __init__(
        self, unit: str, state: Register, lane_bytes: int, options: KeccakStream, twist: int
    ) -> None:
        self._steps = Steps(unit)
        self._state, self._lane_bytes, self._twist = state, lane_bytes, twist
        self._running = options.parity == "running"
        self._columns = [Register(f"{unit}_column{x}", unit) for x in range(5)]
        # Each row reads one lane of the last row written. The first few need not go through memory.
        self._kept = {
            source_of(4, y): Register(f"{unit}_kept{y}", unit) for y in range(options.kept)
        }

    def start(self) -> tuple[Step, ...]:
        for lane, register in self._kept.items():
            self._steps.do("load", register, self._place(0, *lane))
        for x, column in enumerate(self._columns):
            if (x, 4) not in self._kept:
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
                lane = self._kept.get((x, y)) or (column if starts_column else steps.fresh())
                steps.do("chi", lane, row[x], row[(x + 1) % 5], row[(x + 2) % 5])
                if (x, y) == (0, 0):
                    steps.do("bit_xor", lane, lane, constant)
                if (x, y) not in self._kept:
                    steps.do("store", self._place(number + 1, x, y), lane)
                if self._running and not starts_column:
                    steps.do("bit_xor", column, column, lane)
        return steps.take()

    def finish(self) -> tuple[Step, ...]:
        for lane, register in self._kept.items():
            self._steps.do("store", self._place(0, *lane), register)
        return self._steps.take()

    def _complete_parity(self, number: int) -> None:
        for y in range(4):
            for x, column in enumerate(self._columns):
                so_far = self._kept.get((x, 4), column) if y == 0 else column
                self._steps.do("bit_xor", column, so_far, self._place(number, x, y))

    def _theta_rho(self, number: int, x: int, y: int, effects: list[Register]) -> Register:
        source = source_of(x, y)
        effect = effects[source[0]]
        # Two-operand instructions overwrite an input: a kept lane, or an effect at its last use.
        if lane := self._kept.get(source):
            self._steps.do("bit_xor", lane, lane, effect)
        else:
            lane = effect if y == 4 else self._steps.fresh()
            self._steps.do("bit_xor", lane, effect, self._place(number, *source))
        if count := (ROTATIONS[source] + (self._twist if number % 2 else -self._twist)) % 64:
            self._steps.do("rotate64", lane, lane, count)
        return lane

    def _place(self, rounds_done: int, x: int, y: int) -> Memory:
        """A row overwrites the five lanes that it read. This map does so, and undoes itself."""
        if rounds_done % 2:
            x, y = (2 * x + y) % 5, (2 * x + 3 * y) % 5
        return Memory(self._state, self._lane_bytes * (x + 5 * y))
