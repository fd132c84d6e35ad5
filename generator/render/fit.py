"""Finds what an assembler or the checker would reject, while the user's plan can still be named."""

from ..contract import Contract
from ..describe.machine import Machine
from ..program.blocks import Program


def misfit(program: Program, contract: Contract, machine: Machine) -> str | None:
    """Why the program does not suit the machine, with the mend."""
    all_secret = all(argument.secret for argument in contract.arguments)
    for line in program.instructions():
        if all_secret and line.mnemonic in machine.core.variable_time:
            return (
                f"it would give secrets to {line.mnemonic}, whose time varies on {machine.name};"
                " choose another mulmod or method, or set secret = false if the data are public"
            )
        if line.access and not machine.isa.can_address(line.access.offset or 0, line.access.size):
            return (
                f"an offset of {line.access.offset} is beyond what {machine.name} can address;"
                " choose a smaller ring, or fewer terms or less unrolling"
            )
    return None
