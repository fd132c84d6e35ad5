"""Splits a program into one problem for each block, by fixing the registers between blocks."""

from ..contract import Contract
from ..describe import machine as machines
from ..describe.machine import Machine
from ..errors import InputError
from ..plan.operands import RESULT, argument
from ..render.program import Block, Instruction, Program, liveness, register_files
from .dependencies import Dependencies
from .problem import CoreRules, Cost, File, Node, Problem, Stalls, Use


class TooFewRegisters(Exception):
    def __init__(self, file: str, needed: int) -> None:
        self.file, self.needed = file, needed


def split(program: Program, contract: Contract, machine: Machine) -> tuple[Problem, ...]:
    isa = machine.isa
    passed = zip(contract.arguments, isa.arguments, strict=False)
    fixed = {argument(buffer.name).name: register for buffer, register in passed}
    lives = liveness(program, frozenset([RESULT.name] * contract.returns))
    if unset := sorted(lives[0][0] - fixed.keys()):
        raise InputError(
            f"a template reads register {unset[0]!r} before writing it; write it first"
        )
    # Where an argument has the result's register, the result goes there only at the very end.
    if contract.returns and isa.result not in fixed.values():
        fixed[RESULT.name] = isa.result
    for register in fixed.values():
        if register not in machine.registers[file := isa.file_of(register)]:
            raise TooFewRegisters(file, isa.files[file].registers.index(register) + 1)

    files = register_files(program, isa)
    homes = _homes([live for both in lives for live in both], files, fixed, machine)
    exits = [*[homes] * (len(lives) - 1), {RESULT.name: isa.result}]
    return tuple(
        _problem(block, live_in, {name: leaving[name] for name in live_out}, homes, machine)
        for block, (live_in, live_out), leaving in zip(program.blocks, lives, exits, strict=True)
    )


def _homes(
    boundaries: list[set[str]], files: dict[str, str], fixed: dict[str, str], machine: Machine
) -> dict[str, str]:
    """A register for each name that crosses a block boundary, in order of appearance."""
    homes = dict(fixed)
    for name, file in files.items():
        crossings = [live for live in boundaries if name in live]
        if name in homes or not crossings:
            continue
        taken = {homes[other] for live in crossings for other in live if other in homes}
        free = [register for register in machine.registers[file] if register not in taken]
        if not free:
            needed = max(sum(files.get(other) == file for other in live) for live in boundaries)
            raise TooFewRegisters(file, max(needed, len(machine.registers[file]) + 1))
        homes[name] = free[0]
    return homes


def _problem(
    block: Block,
    live_in: set[str],
    live_out: dict[str, str],
    homes: dict[str, str],
    machine: Machine,
) -> Problem:
    isa, core = machine.isa, machine.core
    file_names = list(isa.files)
    entering = sorted(live_in, key=homes.__getitem__)
    values = {name: number for number, name in enumerate(entering)}
    file_of = [file_names.index(isa.file_of(homes[name])) for name in entering]

    dependencies = Dependencies()
    for instruction in block.instructions:
        _check_operands_fit(instruction, machine)
        before = dict(values)
        for operand in instruction.operands:
            if not operand.reads and values.get(operand.name) == before.get(operand.name):
                values[operand.name] = len(file_of)
                file_of.append(file_names.index(isa.views[operand.view].file))
        uses = tuple(
            Use(o.view, (before if o.reads else values)[o.name], o.role)
            for o in instruction.operands
        )
        node = Node(instruction.text, uses, *_costs(instruction, machine), ())
        dependencies.add(instruction, node, core.timings[instruction.form.timing].early)

    reads_flags = block.branch is not None and block.branch.form.flags == "read"
    return Problem(
        nodes=dependencies.finish(flags_live=reads_flags, fused=isa.fuses_branches),
        core=rules_of(core),
        files=tuple(_file(machine, name) for name in isa.files),
        file_of=tuple(file_of),
        live_in=tuple((number, homes[name]) for number, name in enumerate(entering)),
        live_out=tuple(sorted((values[name], register) for name, register in live_out.items())),
        branch=cost_of(machine, block.branch.form.timing) if block.branch else None,
        is_loop=block.is_loop,
        suggested=block.suggested,
    )


def _file(machine: Machine, name: str) -> File:
    timings = machine.isa.files[name]
    return File(
        name=name,
        registers=machine.registers[name],
        spill=cost_of(machine, timings.store),
        reload=cost_of(machine, timings.load),
        move=cost_of(machine, timings.move),
    )


def _check_operands_fit(instruction: Instruction, machine: Machine) -> None:
    for file, registers in machine.registers.items():
        mine = [o for o in instruction.operands if machine.isa.views[o.view].file == file]
        needed = max(
            len({o.name for o in mine if o.reads}), len({o.name for o in mine if o.writes})
        )
        if needed > len(registers):
            raise TooFewRegisters(file, needed)


def rules_of(core: machines.Core) -> CoreRules:
    return CoreRules(
        width=core.width,
        window=core.window,
        first_slot=core.first_slot,
        last_slot=core.last_slot,
        stalls=stalls_of(core.stalls) if core.stalls else None,
    )


def stalls_of(table: machines.Stalls) -> Stalls:
    return Stalls(*(getattr(table, name) for name in Stalls._fields))


def cost_of(machine: Machine, timing: str) -> Cost:
    entry = machine.core.timings[timing]
    ports = tuple(tuple(choices.split()) for choices in entry.ports)
    return Cost(latency=entry.latency, ports=ports, busy=entry.busy, slots=entry.slots)


def _costs(instruction: Instruction, machine: Machine) -> tuple[Cost, Cost | None, Cost | None]:
    isa, form, access = machine.isa, instruction.form, instruction.access
    if access is None or form.access == "included":
        return cost_of(machine, form.timing), None, None
    data = [o.view for o in instruction.operands if o.role != "address"] or ["scalar"]
    file = isa.files[isa.views[data[0]].file]
    load = cost_of(machine, file.load) if access.loads else None
    store = cost_of(machine, file.store) if access.stores else None
    if form.access == "alone" and (transfer := load or store):
        return transfer, None, None
    return cost_of(machine, form.timing), load, store
