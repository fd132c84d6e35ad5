"""Joins the decoder to the semantics."""

from collections.abc import Callable

from ..machine import Instruction
from ..violation import refuse_instruction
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
        meaning = refuse_instruction if self.address % 4 else self._meaning(mnemonic, operands)
        return Instruction(4, mnemonic, text, meaning)

    def _meaning(self, mnemonic: str, text: str) -> Callable[[], None]:
        try:
            operands = parse_operands(text)
            is_vector = bool(operands) and isinstance(operands[0], VectorRegister)
            meaning = (VECTOR if is_vector else GENERAL)[mnemonic]
        except (KeyError, ValueError, TypeError):
            return refuse_instruction
        return self.applied(meaning, operands)
