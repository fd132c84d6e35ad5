"""One point's work, which may run in another process or on another machine."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from elftools.elf.elffile import ELFFile
from pydantic import TypeAdapter

from ...generator.contract import Contract
from ...generator.emit import Scheduled
from ...generator.errors import InputError
from ...generator.limbs.spills import spill_figures
from ...generator.pipeline import kernel_files, schedule_kernel, stored_files
from ...generator.provisions import machine_of
from ...generator.target import Target
from ...generator.tools import run, tools_for
from ...schemes.libraries import chain_file, kernels_of
from ...schemes.requirements import require_meanings
from ...schemes.table import schemes_of
from ..picture import picture_of
from ..picture.pages import packed
from .variants import ORIGIN

Faults = Callable[[dict[str, str]], Sequence[str]]  # why files are not proved; it must pickle
RECORD, PICTURE = "point.json", "picture.base64"


@dataclass(frozen=True)
class Figures:
    cycles: float  # modelled, for one call
    bound: float
    code_bytes: int
    table_bytes: int
    stack_bytes: int  # saved registers and spills
    registers: dict[str, int]  # that it uses, by file
    spills: int


@dataclass(frozen=True)
class Record:
    """Either a proved kernel, or the reason that there is none."""

    figures: Figures | None = None
    contract: Contract | None = None
    reason: str = ""


RECORDS = TypeAdapter(Record)


def evaluate(
    target: Target, name: str, faults: Faults, stored: Iterable[Path] | None = ()
) -> dict[str, str]:
    """The files of a point's folder. Its record is the last, and so marks it as finished."""
    try:
        kernel = schedule_kernel(target, name, stored)
        reason = why_unfit(target, kernel, faults)
    except InputError as error:
        reason = str(error).removeprefix(f"{ORIGIN}: kernels.{name}.")
    if reason:
        return failure(reason)
    files = stored_files(target, kernel)
    record = Record(figures_of(target, kernel, files[f"{name}.S"]), kernel.plan.contract)
    picture = packed(picture_of(target, kernel))
    return files | {PICTURE: picture, RECORD: RECORDS.dump_json(record).decode()}


def failure(reason: str) -> dict[str, str]:
    return {RECORD: RECORDS.dump_json(Record(reason=reason)).decode()}


def why_unfit(target: Target, kernel: Scheduled, faults: Faults) -> str:
    """A library's kernel must also keep its meaning, and fit the ranges of its neighbours."""
    files = kernel_files(target, kernel)
    library = kernels_of(schemes_of(target))
    if target.settings.library and kernel.name in library:
        require_meanings(target, library, {kernel.name: kernel.plan.contract})
        files |= chain_file(target)
    return "; ".join(faults(files))


def figures_of(target: Target, kernel: Scheduled, assembly: str) -> Figures:
    used = {r for schedule in kernel.schedules for step in schedule.steps for r in step.registers}
    isa = machine_of(target).isa
    stack, spills = stack_bytes(assembly), sum(schedule.spills for schedule in kernel.schedules)
    if isa.has_limbs:
        spills, depth = spill_figures(kernel.program)
        saved = len(used.intersection(isa.limb_file.callee_saved))
        stack = (saved + depth) * isa.vector_bytes + kernel.plan.scratch_bytes
    return Figures(
        round(kernel.cycles, 2),
        round(kernel.bound, 2),
        *assembled_sizes(target, assembly),
        stack,
        {name: len(used.intersection(file.registers)) for name, file in isa.files.items()},
        spills,
    )


def stack_bytes(assembly: str) -> int:
    return sum(map(int, re.findall(r"\.cfi_adjust_cfa_offset (\d+)", assembly)))


def assembled_sizes(target: Target, assembly: str) -> tuple[int, int]:
    """Of the code and of its tables, once assembled."""
    tools = tools_for(target)
    with TemporaryDirectory() as folder:
        Path(folder, "kernel.S").write_text(assembly, encoding="utf-8")
        run([*tools.compiler, *tools.flags, "-c", "kernel.S"], folder=Path(folder))
        return object_sizes(Path(folder, "kernel.o"))


def object_sizes(path: Path) -> tuple[int, int]:
    with path.open("rb") as file:
        sizes = {section.name: section.data_size for section in ELFFile(file).iter_sections()}
    code, tables = (
        sum(size for name, size in sizes.items() if name.startswith(kinds))
        for kinds in (".text", (".rodata", ".data.rel.ro", ".progmem"))
    )
    return code, tables
