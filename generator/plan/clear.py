"""Plans zeroing every register that a call may overwrite, and so may leave a secret in."""

from dataclasses import dataclass

from ..contract import Contract
from .kind import Kernel
from .operands import Loop
from .request import LoopPlan, Request


@dataclass(frozen=True)
class ClearPlan(LoopPlan):
    """Its registers are physical ones, so it leaves the scheduler nothing to do."""

    registers: tuple[str, ...] = ()


class Clear(Kernel):
    def plan(self, request: Request) -> ClearPlan:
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
        return ClearPlan("loop", contract, (), Loop(1), (), registers=registers, cleared=registers)
