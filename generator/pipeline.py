"""The stages in order: describe, plan, render, pipeline, schedule, emit."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from .describe.document import Key
from .describe.machine import Machine
from .describe.target import Target
from .emit import Scheduled, emit
from .plan import plan
from .plan.request import Plan
from .render import render
from .render.program import Program
from .render.templates import Templates, templates_for
from .schedule import store
from .schedule.overlap import loops_to_overlap, overlapped
from .schedule.problem import Problem, Schedule
from .schedule.search import solve, solve_overlaps
from .schedule.split import TooFewRegisters, split

PREFIX = "asmloom_"
RETIRED = ".retired"  # in out/TARGET: schedules of plans that are no longer the target's


def machine_of(target: Target) -> Machine:
    if target.machine is None:
        target.document.refuse(("core",), "this target has no core, and so no kernels of its own")
    return target.machine


def render_kernel(target: Target, name: str) -> tuple[Plan, Program]:
    machine = _machine_for(target, name)
    planned = plan(target, machine, name)
    return planned, render(planned, machine, _templates(target, name))


def schedule_kernel(target: Target, name: str, stored: Iterable[Path] | None = None) -> Scheduled:
    """Replays the stored schedule of each block, and solves only those that have none.

    `stored` names the schedule files to read in place of the target's own.
    """
    files = list(_schedule_files(target, name) if stored is None else stored)
    scheduler = target.kernels[name].scheduler or target.settings.scheduler
    planned, program = render_kernel(target, name)
    problems = _split(target, name, planned, program)
    overlaps: dict[str, Schedule] = {}
    if loops := loops_to_overlap(program, problems, machine_of(target).isa):
        questions = [loop.problem for loop in loops if loop.share is None]
        overlaps = store.find(files, questions)
        overlaps |= solve_overlaps([q for q in questions if q.key not in overlaps], scheduler)
        program = overlapped(program, loops, overlaps, _templates(target, name))
        problems = _split(target, name, planned, program)
    known = store.find(files, problems)
    unsolved = {problem.key: problem for problem in problems if problem.key not in known}
    known |= solve(unsolved, scheduler)
    schedules = tuple(known[problem.key] for problem in problems)
    return Scheduled(name, planned, program, problems, schedules, not unsolved, overlaps)


def kernel_files(target: Target, kernel: Scheduled, prefix: str = PREFIX) -> dict[str, str]:
    """The assembly and its contract, by file name."""
    machine, symbol = machine_of(target), prefix + kernel.name
    templates = _templates(target, kernel.name)
    contract = kernel.plan.contract.toml(
        symbol, machine.isa.architecture, machine.core.variable_time
    )
    return {
        f"{kernel.name}.S": emit(kernel, symbol, target.name, machine, templates),
        f"{kernel.name}.contract.toml": contract,
    }


def stored_files(target: Target, kernel: Scheduled) -> dict[str, str]:
    """All that `out/TARGET/` holds for a kernel."""
    pairs = zip(kernel.problems, kernel.schedules, strict=True)
    schedules = store.dumps({**kernel.overlaps, **{p.key: schedule for p, schedule in pairs}})
    return {kernel.name + store.SUFFIX: schedules, **kernel_files(target, kernel)}


def _split(target: Target, name: str, planned: Plan, program: Program) -> tuple[Problem, ...]:
    try:
        return split(program, planned.contract, _machine_for(target, name))
    except TooFewRegisters as shortage:
        key: Key = ("registers", shortage.file) if target.settings.registers else ("reserved",)
        if shortage.file in target.kernels[name].registers:
            key = "kernels", name, "registers", shortage.file
        target.document.refuse(
            key, f"kernel {name} needs at least {shortage.needed} {shortage.file} registers"
        )


def _machine_for(target: Target, name: str) -> Machine:
    """Within the kernel's own register budget."""
    machine = machine_of(target)
    registers = dict(machine.registers)
    for file, budget in target.kernels[name].registers.items():
        key = "kernels", name, "registers", file
        registers[file.lower()] = target.document.choose(key, file, registers)[:budget]
    return replace(machine, registers=registers)


def _templates(target: Target, name: str) -> Templates:
    known = {
        (folder := path.parent.relative_to(root).as_posix()): folder
        for root in target.workspace.folders("templates")
        for path in root.rglob("*.jinja")
    }
    key = "kernels", name, "idioms"
    idioms = (target.document.choose(key, idiom, known) for idiom in target.kernels[name].idioms)
    return templates_for(target.workspace, machine_of(target).isa, tuple(idioms))


def _schedule_files(target: Target, name: str) -> Iterator[Path]:
    for ancestor in target.lineage:
        for folder in target.workspace.folders("out"):
            yield folder / ancestor / (name + store.SUFFIX)
    yield target.workspace.out(target.name) / RETIRED / (name + store.SUFFIX)
