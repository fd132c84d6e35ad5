"""Checks a schedule from a solver or a file against its problem. Neither is trusted."""

from collections.abc import Sequence

from .problem import Problem, Slot

MAX_STACK_SLOTS = 1024


def fault(problem: Problem, slots: Sequence[Slot]) -> str | None:
    """Why the slots do not compute the block, if they do not."""
    holds: dict[str | int, int] = {register: value for value, register in problem.live_in}
    done: set[int] = set()
    for position, slot in enumerate(slots, 1):
        found = (
            _run(problem, slot, holds, done)
            if slot.action == "run"
            else _copy(problem, slot, holds)
        )
        if found:
            return f"step {position} {found}"
    if len(done) < len(problem.nodes):
        return "an instruction is missing"
    if wrong := [register for value, register in problem.live_out if holds.get(register) != value]:
        return f"{wrong[0]} ends with the wrong value"
    return None


def _run(problem: Problem, slot: Slot, holds: dict[str | int, int], done: set[int]) -> str | None:
    if slot.number in done or not 0 <= slot.number < len(problem.nodes):
        return "repeats an instruction or names none"
    node = problem.nodes[slot.number]
    if any(edge.source not in done for edge in node.after):
        return "comes before an instruction that it depends on"
    if len(slot.registers) != len(node.uses):
        return "has the wrong number of registers"
    operands = list(zip(node.uses, slot.registers, strict=True))
    for use, register in operands:
        if register not in problem.file(use.value).registers:
            return f"may not use {register}"
        if use.reads and holds.get(register) != use.value:
            return f"reads the wrong value from {register}"
    for use, register in operands:
        if use.writes:
            for stale in [place for place, value in holds.items() if value == use.value]:
                del holds[stale]
            holds[register] = use.value
    done.add(slot.number)
    return None


def _copy(problem: Problem, slot: Slot, holds: dict[str | int, int]) -> str | None:
    if len(slot.registers) != 1 + (slot.action == "move") or not 0 <= slot.number < MAX_STACK_SLOTS:
        return "has the wrong operands"
    target: str | int = slot.number if slot.action == "spill" else slot.registers[0]
    source: str | int = slot.number if slot.action == "reload" else slot.registers[-1]
    if source not in holds:
        return "copies a value that is not there"
    if not set(slot.registers) <= set(problem.file(holds[source]).registers):
        return f"may not use {slot.registers[0]}"
    holds[target] = holds[source]
    return None
