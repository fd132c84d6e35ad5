"""The condition codes, which AArch64 and Thumb share."""

from collections.abc import Callable

from . import bits
from .graph import Node
from .violation import refuse_instruction

_OPPOSITES = {"ne": "eq", "lo": "hs", "pl": "mi", "vc": "vs", "ls": "hi", "ge": "lt", "le": "gt"}
INVERSES = _OPPOSITES | {second: first for first, second in _OPPOSITES.items()}
_FLAGS = {"eq": "zero", "hs": "carry", "mi": "negative", "vs": "overflow"}


def holds(condition: str, flag: Callable[[str], Node]) -> Node:
    """Conditions come in pairs, the second of which is the opposite of the first."""
    if condition in _OPPOSITES:
        return bits.not_(holds(_OPPOSITES[condition], flag))
    match condition:
        case "hi":
            return bits.and_(flag("carry"), holds("ne", flag))
        case "lt":
            return bits.xor(flag("negative"), flag("overflow"))
        case "gt":
            return bits.and_(holds("ge", flag), holds("ne", flag))
    return flag(_FLAGS[condition]) if condition in _FLAGS else refuse_instruction()
