"""Steers lazy rotations so that they come to nothing, and need never be done.

An XOR rotates one operand for free, and its result is left with the other's pending rotation. So a
word's rotation is the sum along one path back through the rounds, and there are many paths.
"""

import random
from collections.abc import Sequence
from typing import NamedTuple

TRIES = 40


class Origin(NamedTuple):
    """A pending rotation: that of an earlier XOR's result, if any, and `turn` more."""

    xor: int | None = None
    turn: int = 0


Goal = Sequence[Sequence[Origin]]  # groups of words; it is met when one group has no rotation left
_Choices = dict[int, tuple[int, bool]]  # for an XOR: its rotation, and whether from its second


def steer(xors: Sequence[tuple[Origin, Origin]], goals: Sequence[Goal]) -> frozenset[int]:
    """The XORs that should take their second operand's rotation. The same on every run."""
    source, tries = random.Random(0), []
    for _ in range(TRIES):
        chosen: _Choices = {}
        missed = 0
        for goal in source.sample(goals, len(goals)):
            outcomes = (_settle(xors, group, chosen) for group in goal)
            misses, _, chosen = min(outcomes, key=lambda outcome: outcome[:2])
            missed += misses
        tries.append((missed, frozenset(xor for xor, (_, second) in chosen.items() if second)))
        if not missed:
            break
    return min(tries, key=lambda one: one[0])[1]


def _settle(
    xors: Sequence[tuple[Origin, Origin]], group: Sequence[Origin], earlier: _Choices
) -> tuple[int, int, _Choices]:
    """How many words keep a rotation, how many choices are then made, and those choices."""
    chosen = dict(earlier)
    hopeless: set[tuple[int, int]] = set()

    def reach(origin: Origin, rotation: int) -> bool:
        xor, rotation = origin.xor, (rotation - origin.turn) % 32
        if xor is None or xor in chosen:
            return rotation == (0 if xor is None else chosen[xor][0])
        if (xor, rotation) not in hopeless:
            for second in True, False:
                if reach(xors[xor][second], rotation):
                    chosen[xor] = rotation, second
                    return True
            hopeless.add((xor, rotation))
        return False

    misses = sum(not reach(origin, 0) for origin in group)
    return misses, len(chosen), chosen
