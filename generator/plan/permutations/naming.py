"""Names registers, once each step has a result of its own.

An instruction that overwrites an operand needs no copy if its result has that operand's name. And
what a loop carries must leave under the name by which it entered.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from ..operands import Register, Step
from .unit import Unit

COMMUTING = frozenset({"bit_xor", "bit_and", "bit_or", "add"})
TWO_OPERANDS = COMMUTING | {"sub", "shift_left", "shift_right_unsigned"}
THREE_INPUTS = frozenset({"xor3", "chi", "ternary"})


def named(
    unit: Unit,
    rounds: Sequence[Sequence[Step]],
    leaving: Mapping[Register, Register],
    overwriting: Collection[str] = (),
) -> list[list[Step]]:
    """`leaving` gives the value for each name; `overwriting` lists the steps that work in place."""
    steps = [step for one in rounds for step in one]
    last_read = {x: time for time, step in enumerate(steps) for x in _registers(step.operands[1:])}
    last_read |= dict.fromkeys(leaving.values(), len(steps))

    # A chain is the values that follow one another in a register, and is known by the first.
    chain: dict[Register, Register] = {}
    starts: dict[Register, int] = {}
    for time, step in enumerate(steps):
        result, *sources = step.operands
        if not isinstance(result, Register):
            continue
        ending = [x for x in _registers(sources) if last_read[x] == time and sources.count(x) == 1]
        if ending and step.op in overwriting and step.op in COMMUTING | {"xor3"}:
            sources.sort(key=lambda source: source != ending[0])
            steps[time] = replace(step, operands=(result, *sources))
        if step.op in overwriting and ending and ending[0] == sources[0]:
            chain[result] = chain.get(ending[0], ending[0])
        else:
            starts[result] = time
    ends = {chain.get(x, x): time for x, time in sorted(last_read.items(), key=lambda x: x[1])}

    names: dict[Register, Register] = {}
    for name, value in leaving.items():
        first = chain.get(value, value)
        if first in starts and ends.get(name, -1) < starts[first]:
            names.setdefault(first, name)

    def name_of(value: Register) -> Register:
        first = chain.get(value, value)
        return names.get(first, first)

    renamed = (
        replace(s, operands=tuple(name_of(x) if isinstance(x, Register) else x for x in s.operands))
        for s in steps
    )
    finished = [[next(renamed) for _ in one] for one in rounds]
    _copy_all(unit, {name: name_of(value) for name, value in leaving.items()})
    finished[-1] += unit.take()
    return finished


def _registers(operands: Sequence[object]) -> Iterator[Register]:
    return (operand for operand in operands if isinstance(operand, Register))


def _copy_all(unit: Unit, sources: dict[Register, Register]) -> None:
    """As if all at once."""
    while sources := {name: source for name, source in sources.items() if name != source}:
        if free := next((name for name in sources if name not in sources.values()), None):
            unit.do("copy", free, sources.pop(free))
        else:
            name, source = next(iter(sources.items()))
            sources[name] = unit.value("copy", source)
