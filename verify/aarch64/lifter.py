"""Joins the decoder to the semantics."""

from collections.abc import Callable
from functools import partial
from inspect import signature

from ..machine import Instruction
from ..violation import Violation
from . import neon, scalar, transfers
from .operands import VectorRegister, disassemble, parse_operands
from .state import State

# A mnemonic means one thing for a vector destination and another for any other.
VECTOR = neon.SEMANTICS | transfers.SEMANTICS
GENERAL = scalar.SEMANTICS | transfers.SEMANTICS | {"umov": scalar.SEMANTICS["mov"]}


class Lifter(State):
    def decode(self, code: bytes) -> Instruction:
        mnemonic, operands = disassemble(code, self.address)
        text = f"{mnemonic} {operands}".strip()
        is_aligned = self.address % 4 == 0
        return Instruction(
            4, mnemonic, text, self._meaning(mnemonic, operands) if is_aligned else _refuse
        )

    def _meaning(self, mnemonic: str, text: str) -> Callable[[], None]:
        try:
            operands = parse_operands(text)
            is_vector = bool(operands) and isinstance(operands[0], VectorRegister)
            meaning = (VECTOR if is_vector else GENERAL)[mnemonic]
            signature(meaning).bind(self, *operands)
        except (KeyError, ValueError, TypeError):
            return _refuse
        return partial(meaning, self, *operands)


def _refuse() -> None:
    raise Violation("function", "unknown instruction")
