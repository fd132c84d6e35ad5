"""Gives each value one register for its whole life, from those allowed it. It adds no step."""

from collections import defaultdict
from collections.abc import Sequence

from ..problem import Problem, Step

ATTEMPTS = 12


def coloured(problem: Problem, order: Sequence[int]) -> tuple[Step, ...] | None:
    """None if it finds no way. A value that was left without a register chooses earlier next."""
    lives = _lives(problem, order)
    by_birth = sorted(lives, key=lambda value: lives[value] & -lives[value])
    urgency = {value: ATTEMPTS * (len(problem.allowed[value]) == 1) for value in lives}
    for attempt in range(ATTEMPTS):
        taken: dict[str, int] = defaultdict(int)
        registers = {}
        for value in sorted(by_birth, key=lambda value: -urgency[value]):
            life = lives[value]
            if not (free := [r for r in problem.allowed[value] if not taken[r] & life]):
                urgency[value] += 1
                break
            # The first attempt keeps the author's registers where it can. Later ones pack tightly.
            register = min(free, key=lambda r: _gap(taken[r], life)) if attempt else free[0]
            registers[value] = register
            taken[register] |= life
        else:
            return tuple(
                Step("run", number, tuple(registers[u.value] for u in problem.nodes[number].uses))
                for number in order
            )
    return None


def _lives(problem: Problem, order: Sequence[int]) -> dict[int, int]:
    """A bit for each moment of each value's life. A node reads at one, and writes at the next."""
    first = {value: 0 for value, _ in problem.live_in}
    last = dict(first)
    for position, number in enumerate(order):
        node = problem.nodes[number]
        for use in node.uses:
            moment = 2 * position + 1 + (use.writes or use.value == node.writeback)
            first.setdefault(use.value, moment)
            last[use.value] = max(moment, last.get(use.value, 0))
    last |= {value: 2 * len(order) + 1 for value, _ in problem.live_out}
    return {value: (2 << last[value]) - (1 << first[value]) for value in first}


def _gap(taken: int, life: int) -> float:
    """From the end of a life until the register is next wanted."""
    later = taken >> life.bit_length()
    return (later & -later).bit_length() or float("inf")
