"""What a target provides for a kernel: its machine, templates, scheduler and stored files."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .describe.kernels import SchedulerName
from .describe.machine import Machine
from .render.templates import Templates, templates_for
from .schedule import store
from .target import Target


def machine_of(target: Target) -> Machine:
    if target.machine is None:
        target.document.refuse(("core",), "this target has no core, and so no kernels of its own")
    return target.machine


def schedule_files(target: Target, name: str) -> Iterator[Path]:
    """Where a kernel's schedules may be. The user's own come first, even if retired."""
    yield from store.paths_in(target.workspace.out(target.name), name)
    for ancestor in target.lineage:
        for folder in target.workspace.folders("out"):
            yield folder / ancestor / (name + store.SUFFIX)


def scheduler_of(target: Target, name: str) -> SchedulerName:
    return target.kernels[name].scheduler or target.settings.scheduler


def machine_for(target: Target, name: str) -> Machine:
    """Within the kernel's own register budget."""
    machine = machine_of(target)
    registers = dict(machine.registers)
    for file, budget in target.kernels[name].registers.items():
        key = "kernels", name, "registers", file
        registers[file.lower()] = target.document.choose(key, file, registers)[:budget]
    return replace(machine, registers=registers)


def templates_of(target: Target, name: str) -> Templates:
    known = {
        (folder := path.parent.relative_to(root).as_posix()): folder
        for root in target.workspace.folders("templates")
        for path in root.rglob("*.jinja")
    }
    key = "kernels", name, "idioms"
    idioms = (target.document.choose(key, idiom, known) for idiom in target.kernels[name].idioms)
    return templates_for(target.workspace, machine_of(target).isa, tuple(idioms))
