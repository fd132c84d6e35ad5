"""Plans zeroing every register that a call may overwrite, and so may leave a secret in."""

from ..contract import Contract
from .kind import Kernel
from .operands import ONCE
from .request import LoopPlan, Request


class Clear(Kernel):
    def plan(self, request: Request) -> LoopPlan:
        isa, reserved = request.isa, {name.lower() for name in request.definitions.reserved}
        registers = tuple(
            register
            for name, file in isa.files.items()
            for register in file.registers
            if register not in file.callee_saved
            and reserved.isdisjoint(
                isa.spell(view, register) for view in isa.views if isa.views[view].file == name
            )
        )
        contract = Contract(
            ("Zeroes the scratch registers.",), {"kind": "clear", "registers": registers}, ()
        )
        return LoopPlan("loop", contract, (), ONCE, (), cleared=registers)
