"""Checks a schedule from a solver or a file against its problem. Neither is trusted."""

from collections.abc import Sequence

from .problem import Problem, Step

MAX_STACK_CELLS = 1024


def fault(problem: Problem, steps: Sequence[Step]) -> str | None:
    """Why the steps do not compute the block, if they do not."""
    holds: dict[str | int, int] = {register: value for value, register in problem.live_in}
    done: set[int] = set()
    for position, step in enumerate(steps, 1):
        found = (
            _run(problem, step, holds, done)
            if step.action == "run"
            else _copy(problem, step, holds)
        )
        if found:
            return f"step {position} {found}"
    if len(done) < len(problem.nodes):
        return "an instruction is missing"
    if wrong := [register for value, register in problem.live_out if holds.get(register) != value]:
        return f"{wrong[0]} ends with the wrong value"
    return None


def _run(problem: Problem, step: Step, holds: dict[str | int, int], done: set[int]) -> str | None:
    if step.number in done or not 0 <= step.number < len(problem.nodes):
        return "repeats an instruction or names none"
    node = problem.nodes[step.number]
    if any(edge.source not in done for edge in node.after):
        return "comes before an instruction that it depends on"
    if len(step.registers) != len(node.uses):
        return "has the wrong number of registers"
    operands = list(zip(node.uses, step.registers, strict=True))
    for use, register in operands:
        own = problem.allowed[use.value] if problem.allowed else problem.file(use.value).registers
        if register not in own:
            return f"may not use {register}"
        if use.reads and holds.get(register) != use.value:
            return f"reads the wrong value from {register}"
    for use, register in operands:
        if use.writes:
            for stale in [place for place, value in holds.items() if value == use.value]:
                del holds[stale]
            holds[register] = use.value
    done.add(step.number)
    return None


def _copy(problem: Problem, step: Step, holds: dict[str | int, int]) -> str | None:
    if len(step.registers) != 1 + (step.action == "move") or not 0 <= step.number < MAX_STACK_CELLS:
        return "has the wrong operands"
    target: str | int = step.number if step.action == "spill" else step.registers[0]
    source: str | int = step.number if step.action == "reload" else step.registers[-1]
    if source not in holds:
        return "copies a value that is not there"
    if not set(step.registers) <= set(problem.file(holds[source]).registers):
        return f"may not use {step.registers[0]}"
    holds[target] = holds[source]
    return None
