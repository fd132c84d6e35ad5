"""Joins the decoder to the semantics."""

from collections.abc import Callable

from ..machine import Instruction
from ..violation import refuse_instruction
from . import avx2, avx512, evex, masks, scalar, shuffles
from .operands import disassemble, is_evex, is_plainly_encoded, parse_operands
from .state import State

SEMANTICS = scalar.SEMANTICS | avx2.SEMANTICS | shuffles.SEMANTICS
_UP_TO_VEX = SEMANTICS | masks.SEMANTICS


class Lifter(State):
    def decode(self, code: bytes) -> Instruction:
        size, mnemonic, operands = disassemble(code, self.address)
        text = f"{mnemonic} {operands}".strip()
        # The linker may set one distance from the instruction, but no other operand.
        is_relative = "[rip" in operands or mnemonic.startswith(("j", "call"))
        fields = sum(self.address + i in self.image.references for i in range(size))
        if fields > is_relative:
            return Instruction(size, mnemonic, text, refuse_instruction)
        return Instruction(size, mnemonic, text, self._meaning(code, mnemonic, operands))

    def _meaning(self, code: bytes, mnemonic: str, text: str) -> Callable[[], None]:
        if mnemonic == "nop":  # padding, whose operand means nothing
            return lambda: None
        try:
            if is_evex(code):
                meaning, lane_width = avx512.SEMANTICS[mnemonic]
                operands = evex.parse_operands(code, text, lane_width)
            elif is_plainly_encoded(code, mnemonic):
                meaning, operands = _UP_TO_VEX[mnemonic], parse_operands(text)
            else:
                return refuse_instruction
        except (KeyError, ValueError, TypeError):
            return refuse_instruction
        return self.applied(meaning, operands)
