"""What hand-written code needs beyond an instruction set's table: `models/everyday`.

Its patterns are searched for in a line whose registers are spelled `view<name>`.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pydantic import PositiveInt

from ..describe.document import Document, Table
from ..describe.machine import Form, Machine, RegisterFile, View
from ..describe.machine_files import load_core
from ..errors import InputError, suggest
from ..files import Workspace

FIXED = "fixed"  # the file, and the view, of registers that are never renamed
Flow = Literal["next", "branch", "jump", "call", "return"]


class Row(Form):
    some_flags: bool = False  # it sets some flags, and passes the others on
    times: PositiveInt = 1  # it holds its ports for this many of `timing`


class FenceRule(Table):
    """Instructions that stay where they are, and that nothing crosses."""

    pattern: str
    flow: Flow = "next"
    reads: tuple[str, ...] = ()  # besides the registers that it names
    reads_flags: bool = False
    saves: bool = False  # it changes none of the registers that it names
    restores: bool = False  # it overwrites the registers that it names
    opaque: bool = False  # it may read and write any register


class Confinement(Table):
    """The registers within a match keep their names, or else stay below a number."""

    pattern: str
    below: PositiveInt | None = None


class Offsets(Table):
    pattern: str
    least: int
    most: int
    multiple: PositiveInt = 1


class Everyday(Table):
    triple: str
    assembler_flags: tuple[str, ...] = ()
    compiler_flags: tuple[str, ...] = ()
    preprocessor: tuple[str, ...] = ()  # a command, where Clang's will not do
    respellings: dict[str, str] = {}  # patterns that only GNU's assembler reads, and their mends
    preamble: tuple[str, ...] = ()
    comment: str
    stack_pointer: str
    fixed: tuple[str, ...]
    reserved: tuple[str, ...] = ()
    results: tuple[str, ...]
    synonyms: dict[str, str] = {}  # mnemonics, each with one that reaches more offsets
    opposites: tuple[tuple[str, str], ...] = ()  # conditional branches
    merging: tuple[str, ...] = ()  # these keep a part of the first operand that they write
    views: dict[str, View] = {}
    fences: tuple[FenceRule, ...]
    confined: tuple[Confinement, ...] = ()
    offsets: tuple[Offsets, ...] = ()
    instructions: tuple[Row, ...]


class _Additions(Table):
    instructions: tuple[Row, ...]


@dataclass(frozen=True, kw_only=True)
class Dialect:
    machine: Machine  # with the fixed registers as one more file
    table: Everyday

    @cached_property
    def spellings(self) -> dict[str, tuple[str, str]]:
        """The view and the register that each name stands for."""
        isa = self.machine.isa
        return {
            isa.spell(name, register): (name, register)
            for name, view in reversed(isa.views.items())
            for register in isa.files[view.file].registers
        }

    @cached_property
    def registers(self) -> frozenset[str]:
        return frozenset(register for _, register in self.spellings.values())

    def named(self, names: Collection[str]) -> frozenset[str]:
        for name in (name for name in names if name.lower().lstrip("%") not in self.spellings):
            raise InputError(f"unknown register {name!r}; {suggest(name, self.spellings)}")
        return frozenset(self.spellings[name.lower().lstrip("%")][1] for name in names)

    def form(self, mnemonic: str, operand_count: int, line: str) -> Form | None:
        for row in self.table.instructions:
            fits = len(row.operands) == operand_count and mnemonic in row.mnemonics
            if fits and re.search(row.when, line):
                return row
        return self.machine.isa.form(mnemonic, operand_count, line)

    def can_address(self, line: str, offset: int) -> bool:
        return any(
            rule.least <= offset <= rule.most and offset % rule.multiple == 0
            for rule in self.table.offsets
            if re.search(rule.pattern, line)
        )


def load_dialect(workspace: Workspace, core_name: str) -> Dialect:
    """The rows of the user's own file come before the packaged ones."""
    cores = workspace.toml_files("models/cores")
    if core_name.lower() not in cores:
        raise InputError(f"unknown core {core_name!r}; {suggest(core_name, cores)}")
    core, isa = load_core(workspace, Document.read(cores[core_name.lower()]))
    own, packaged = (f / f"{isa.architecture}.toml" for f in workspace.folders("models/everyday"))
    if not packaged.exists():
        raise InputError(f"assembly for {isa.architecture} cannot be rescheduled")
    table = Document.read(packaged).validate(Everyday)
    if own.exists() and own.resolve() != packaged:
        rows = Document.read(own).validate(_Additions).instructions
        table = table.model_copy(update={"instructions": rows + table.instructions})

    scalar = isa.files["scalar"]
    fixed = RegisterFile(
        registers=table.fixed, load=scalar.load, store=scalar.store, move=scalar.move
    )
    files = {**isa.files, FIXED: fixed}
    fixed_view = View(file=FIXED, bytes=isa.views["scalar"].bytes)
    views = {**isa.views, **table.views, FIXED: fixed_view}
    machine = Machine(
        name=core_name.lower(),
        core=core,
        isa=isa.model_copy(update={"files": files, "views": views}),
        registers={name: file.registers for name, file in files.items()},
    )
    return Dialect(machine=machine, table=table)
