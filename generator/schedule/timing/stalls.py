"""Cores whose loads and stores overlap only with their neighbours, such as Cortex-M3 and M4."""

from collections.abc import Sequence
from typing import NamedTuple

from ..problem import Problem, Stalls, Step


class Issue(NamedTuple):
    """An instruction as its neighbours see it."""

    loads: bool = False
    stores: bool = False
    writes: frozenset[object] = frozenset()
    addresses: frozenset[object] = frozenset()


def stall(stalls: Stalls, first: Issue, second: Issue) -> int:
    """The cycles that `second` gains or loses by following `first`."""
    waits = not first.writes.isdisjoint(second.addresses)
    if first.loads and not waits:
        return stalls.store_after_load if second.stores else 0
    address = stalls.fresh_address if waits and not first.loads else 0
    if second.loads:
        return address + stalls.first_load + (stalls.load_after_store if first.stores else 0)
    return address


def total_stalls(problem: Problem, steps: Sequence[Step]) -> int:
    if problem.core.stalls is None:
        return 0
    issues = [_issue(problem, step) for step in steps]
    pairs = zip([Issue(), *issues], issues, strict=False)
    return sum(stall(problem.core.stalls, *pair) for pair in pairs)


def _issue(problem: Problem, step: Step) -> Issue:
    if step.action != "run":
        written = () if step.action == "spill" else step.registers[:1]
        return Issue(step.action == "reload", step.action == "spill", frozenset(written))
    return issue_of(problem, step.number, step.registers)


def issue_of(problem: Problem, number: int, names: Sequence[object]) -> Issue:
    """`names` tells the node's operands apart: their registers, or their values."""
    node = problem.nodes[number]
    operands = list(zip(node.uses, names, strict=True))
    return Issue(
        any(node.cost == file.reload for file in problem.files),
        any(node.cost == file.spill for file in problem.files),
        frozenset(name for use, name in operands if use.writes),
        frozenset(name for use, name in operands if use.role == "address"),
    )
