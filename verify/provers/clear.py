"""Proves that registers are zero on return."""

from ..core import bits
from ..core.machine import Machine
from ..core.violation import Violation
from ..functions import Clear
from .solver import counterexample


def prove_clear(machine: Machine, f: Clear) -> None:
    registers = machine.named_registers()
    for name in f.registers:
        if name not in registers:
            raise Violation("function", f"{name!r} is not the name of a whole register")
        if counterexample(bits.is_zero(bits.concat(registers[name]))) is not None:
            raise Violation("function", f"returns without zeroing {name}", machine.address)
