"""Software pipelining: a loop's first steps run an iteration early, beside its last ones.

No step passes another here. The loop only starts elsewhere, which lets a scheduler hide the loads
of one iteration behind the arithmetic of the one before.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from .operands import Loop, Memory, Register, Step

FEWEST_ITERATIONS = 3


@dataclass(frozen=True)
class Pipeline:
    prologue: tuple[Step, ...]
    loop: Loop
    body: tuple[Step, ...]
    epilogue: tuple[Step, ...]


def pipelined(loop: Loop, body: tuple[Step, ...], share: float) -> Pipeline:
    """With an epilogue, the pointers end one advance short."""
    cut = int(share * len(body))
    if not cut or loop.count < FEWEST_ITERATIONS:
        return Pipeline((), loop, body, ())
    early, late, advances = body[:cut], body[cut:], dict(loop.advances)
    ahead = (replace(s, operands=tuple(_advanced(o, advances) for o in s.operands)) for s in early)
    return Pipeline(early, replace(loop, count=loop.count - 1), (*late, *ahead), late)


def _advanced(operand: object, advances: Mapping[Register, int]) -> object:
    match operand:
        case Memory(base=base):
            return operand + advances.get(base, 0)
        case tuple():
            return tuple(_advanced(part, advances) for part in operand)
        case dict():
            return {name: _advanced(part, advances) for name, part in operand.items()}
    return operand
