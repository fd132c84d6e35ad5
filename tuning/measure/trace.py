"""Runs a linked program under Unicorn, and counts how control passes between its blocks."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import capstone
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import SymbolTableSection
from unicorn import Uc, UcError, arm64_const, arm_const, unicorn_const

from ...generator.errors import InputError

_PAGE = 1 << 16
_STACK_TOP, _STACK_BYTES = 0x3010_0000, 1 << 19
_RETURN, _BUFFERS, _BUFFER_BYTES = _STACK_TOP + _PAGE, _STACK_TOP + 2 * _PAGE, 1 << 20
_PREDICATE_BITS = 0x0600_FC00
_ACCESSES = unicorn_const.UC_HOOK_MEM_READ | unicorn_const.UC_HOOK_MEM_WRITE
_DATA = unicorn_const.UC_PROT_READ | unicorn_const.UC_PROT_WRITE
_WATCHED_RUNS = 32
_PAINT = b"\xc5"


class Block(NamedTuple):
    address: int
    size: int


@dataclass(frozen=True)
class Processor:
    """Unicorn's and Capstone's names for an architecture, and for the registers of a call."""

    emulator: tuple[int, int, int]  # architecture, mode, model
    decoder: tuple[int, int]
    arguments: range  # the first is also the result
    stack: int
    link: int
    word_bytes: int
    mode_bit: int = 0


PROCESSORS = {
    "armv7m": Processor(
        (unicorn_const.UC_ARCH_ARM, unicorn_const.UC_MODE_THUMB, arm_const.UC_CPU_ARM_CORTEX_M4),
        (capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS),
        range(arm_const.UC_ARM_REG_R0, arm_const.UC_ARM_REG_R4),
        arm_const.UC_ARM_REG_SP,
        arm_const.UC_ARM_REG_LR,
        word_bytes=4,
        mode_bit=1,
    ),
    "aarch64": Processor(
        (unicorn_const.UC_ARCH_ARM64, unicorn_const.UC_MODE_ARM, arm64_const.UC_CPU_ARM64_MAX),
        (capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM),
        range(arm64_const.UC_ARM64_REG_X0, arm64_const.UC_ARM64_REG_X8),
        arm64_const.UC_ARM64_REG_SP,
        arm64_const.UC_ARM64_REG_LR,
        word_bytes=8,
    ),
}


@dataclass
class Trace:
    edges: Counter[tuple[Block | None, Block]] = field(default_factory=Counter)
    stack_bytes: int = 0
    result: int = 0

    def runs(self) -> Counter[Block]:
        runs: Counter[Block] = Counter()
        for (_, block), count in self.edges.items():
            runs[block] += count
        return runs


class Program:
    """A static executable whose functions need no start-up code."""

    def __init__(self, path: Path, architecture: str, alignment: bool = False) -> None:
        """With `alignment`, the first runs of each block are watched for unaligned accesses."""
        self._processor = processor = PROCESSORS[architecture]
        self.core = Uc(*processor.emulator[:2])
        self.core.ctl_set_cpu_model(processor.emulator[2])
        self._decoder = capstone.Cs(*processor.decoder)
        self._decoder.detail = True
        with path.open("rb") as file:
            elf = ELFFile(file)
            loaded = [s for s in elf.iter_sections() if s["sh_flags"] & SH_FLAGS.SHF_ALLOC]
            contents = [(section["sh_addr"], section.data()) for section in loaded]
            self.code_bytes: int = sum(s["sh_size"] for s in loaded if s["sh_type"] != "SHT_NOBITS")
            indirect = [
                (entry["r_offset"], entry["r_addend"])
                for section in loaded
                if isinstance(section, RelocationSection)
                for entry in section.iter_relocations()
            ]
            table = elf.get_section_by_name(".symtab")
            assert isinstance(table, SymbolTableSection)
            self.functions: dict[str, Block] = {
                symbol.name: Block(symbol["st_value"] & ~processor.mode_bit, symbol["st_size"])
                for symbol in table.iter_symbols()
                if symbol["st_info"]["type"] == "STT_FUNC"
            }
        self._starts = sorted((block.address, name) for name, block in self.functions.items())
        spans = (range(at // _PAGE, (at + len(data)) // _PAGE + 1) for at, data in contents)
        for page in {page for span in spans for page in span}:
            self.core.mem_map(page * _PAGE, _PAGE)
        for address, data in contents:
            self.core.mem_write(address, data)
        # Each store to executable memory would make Unicorn look for code to translate again.
        self.core.mem_map(_STACK_TOP - _STACK_BYTES, _STACK_BYTES + _PAGE, _DATA)
        self.core.mem_map(_RETURN, _PAGE)
        self.core.mem_map(_BUFFERS, _BUFFER_BYTES, _DATA)
        self._free = _BUFFERS

        self._trace, self._predicated = Trace(), cache(self._has_predicate)
        self._block: Block | None = None
        self._watcher: int | None = None
        self._watched: Counter[Block] = Counter()
        self._transfers: Counter[Block] = Counter()
        self.core.hook_add(unicorn_const.UC_HOOK_BLOCK, self._enter)
        self._standby: int | None = None
        self.watch_alignment(alignment)
        # Start-up code would choose the C library's memcpy; with no features known, the plain one.
        for entry, chooser in indirect:
            chosen = self._run(chooser, (0,), "the C library")
            self.core.mem_write(entry, chosen.to_bytes(processor.word_bytes, "little"))

    def watch_alignment(self, watch: bool) -> None:
        """Watching slows the emulator tenfold. What it has found so far stays."""
        for hook in filter(None, (self._standby, self._watcher)):
            self.core.hook_del(hook)
        self._standby = self._watcher = None
        if watch:
            # Code that is translated while there is no such hook would never call one.
            self._standby = self.core.hook_add(_ACCESSES, self._access, begin=_RETURN, end=_RETURN)
        self.core.ctl_flush_tb()

    def buffer(self, data: bytes) -> int:
        """The aligned address of a copy."""
        address, self._free = self._free, self._free + len(data) // 64 * 64 + 64
        self.core.mem_write(address, data)
        return address

    def function_at(self, address: int) -> str:
        return self._starts[bisect_right(self._starts, address, key=lambda s: s[0]) - 1][1]

    def instructions(self, block: Block) -> Iterator[Any]:
        """As Capstone gives them."""
        yield from self._decoder.disasm(bytes(self.core.mem_read(*block)), block.address)

    def call(self, function: str, *arguments: int) -> Trace:
        core, self._trace, self._block = self.core, Trace(), None
        self._trace.result = (
            self._run(self.functions[function].address, arguments, function) % 2**32
        )
        stack = core.mem_read(_STACK_TOP - _STACK_BYTES, _STACK_BYTES)
        self._trace.stack_bytes = len(stack.lstrip(_PAINT))
        return self._trace

    def _run(self, address: int, arguments: tuple[int, ...], name: str) -> int:
        self._prepare(arguments)
        try:
            self.core.emu_start(address | self._processor.mode_bit, _RETURN)
        except UcError as error:
            raise InputError(f"{name} crashed in the emulator: {error}") from None
        return int(self.core.reg_read(self._processor.arguments[0]))

    def unaligned(self, block: Block) -> float:
        """The bus transfers that unaligned accesses add to a run of the block, on average."""
        return self._transfers[block] / (self._watched[block] or 1)

    def _enter(self, _core: Uc, address: int, size: int, _data: None) -> None:
        block = Block(address, size)
        self._trace.edges[self._block, block] += 1
        self._block = block
        if self._standby and self._watched[block] < _WATCHED_RUNS:
            self._watched[block] += 1
            self._watcher = self._watcher or self.core.hook_add(_ACCESSES, self._access)
        elif self._watcher:
            self._watcher = self.core.hook_del(self._watcher)

    def _access(self, core: Uc, _kind: int, address: int, size: int, *_rest: object) -> None:
        assert self._block
        if self._predicated(self._block):
            # To call this hook, Unicorn sets the state of an IT block, and never clears it.
            status = core.reg_read(arm_const.UC_ARM_REG_XPSR)
            core.reg_write(arm_const.UC_ARM_REG_XPSR, status & ~_PREDICATE_BITS)
        if address % size and size <= 4:
            # An odd word goes as a byte, a halfword and a byte.
            self._transfers[self._block] += 2 if size == 4 and address % 2 else 1

    def _has_predicate(self, block: Block) -> bool:
        return any(found.id == capstone.arm_const.ARM_INS_IT for found in self.instructions(block))

    def _prepare(self, arguments: tuple[int, ...]) -> None:
        core, processor = self.core, self._processor
        core.mem_write(_STACK_TOP - _STACK_BYTES, _PAINT * _STACK_BYTES)
        for register, value in zip(processor.arguments, arguments, strict=False):
            core.reg_write(register, value)
        stacked = arguments[len(processor.arguments) :]
        words = b"".join(value.to_bytes(processor.word_bytes, "little") for value in stacked)
        core.mem_write(_STACK_TOP, words)
        core.reg_write(processor.stack, _STACK_TOP)
        core.reg_write(processor.link, _RETURN | processor.mode_bit)
