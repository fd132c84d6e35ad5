"""Finds every unknown instruction in a function, so that one run names them all.

It only adds to a refusal, so it may follow branches by their text.
"""

import re

from .machine import Machine
from .violation import UNKNOWN, Violation, refuse_instruction

_BRANCH = re.compile(r"(j\w+|call|b|bl|b\.?[a-z]{2}|[ct]bn?z) (.*, )?#?(?P<target>0x\w+|\d+)")
_LAST = re.compile(r"(ret|jmp|b|br|bx)( .*)?|(pop|ldm) .*pc\}|ldr pc.*")


def surveyed(violation: Violation, machine: Machine) -> Violation:
    """Call it only once the machine has stopped for good."""
    if str(violation) != UNKNOWN:
        return violation
    stopped_at, found = machine.address, {}
    pending, seen = [machine.image.entry & -machine.code_align], set()
    while pending:
        if (address := pending.pop()) in seen:
            continue
        seen.add(address)
        try:
            instruction = machine.fetch(address)
        except Violation:
            continue
        if instruction.execute is refuse_instruction:
            found[address] = instruction
        if branch := _BRANCH.fullmatch(instruction.text):
            pending.append(int(branch["target"], 0))
        if not _LAST.fullmatch(instruction.text):
            pending.append(address + instruction.size)
    machine.address = stopped_at
    examples = {found[at].mnemonic: at for at in sorted(found, reverse=True)}
    examples.pop(machine.instructions[stopped_at].mnemonic, None)
    if not examples:
        return violation
    others = ", ".join(f"`{found[at].text}`" for at in sorted(examples.values()))
    return Violation(violation.property, f"{UNKNOWN}; so are {others}", violation.address)
