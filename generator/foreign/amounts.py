"""Which registers differ by a constant, as pointers into one buffer and counters do."""

from collections.abc import Iterable, Mapping
from itertools import count
from typing import NamedTuple

from ..program.instruction import Instruction
from .statements import read_sum

_FRESH = count()


class Amount(NamedTuple):
    """An unknown, or zero, plus a constant."""

    unknown: str | int | None
    constant: int

    def plus(self, constant: int) -> "Amount":
        return Amount(self.unknown, self.constant + constant)


ZERO = Amount(None, 0)


class Amounts:
    """Follows registers through straight-line code. One that is not given is its own unknown."""

    def __init__(self, known: Mapping[str, Amount]) -> None:
        self.known = dict(known)

    def __getitem__(self, register: str) -> Amount:
        return self.known.get(register, Amount(register, 0))

    def forget(self, registers: Iterable[str]) -> None:
        self.known |= {register: Amount(next(_FRESH), 0) for register in registers}

    def run(self, instruction: Instruction) -> None:
        if (access := instruction.access) and access.writeback:
            base = access.registers[0].name
            if access.advance is None:
                self.forget([base])
            else:
                self.known[base] = self[base].plus(access.advance)
        step = read_sum(str(instruction))
        start = self[step.source] if step and step.source else ZERO
        self.forget(instruction.outputs)
        if step and (step.is_whole or start.unknown is None):
            self.known[step.target] = start.plus(step.constant)


def common(one: Amounts, other: Amounts, registers: Iterable[str]) -> dict[str, Amount]:
    """What holds on both ways into a piece. Each unknown is named after a register that has it."""
    leaders: dict[object, str] = {}
    joined = {}
    for register in registers:
        a, b = one[register], other[register]
        if a == b and a.unknown is None:
            joined[register] = a
        else:
            leader = leaders.setdefault((a.unknown, b.unknown, a.constant - b.constant), register)
            joined[register] = Amount(leader, a.constant - one[leader].constant)
    return joined
