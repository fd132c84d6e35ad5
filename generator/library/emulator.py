"""Calls the functions of a linked program under Unicorn."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import capstone
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import SymbolTableSection
from unicorn import Uc, UcError, arm64_const, arm_const, unicorn_const

from ..errors import InputError

_PAGE = 1 << 16
STACK_TOP, STACK_BYTES = 0x3010_0000, 1 << 20
RETURN, _BUFFERS, _BUFFER_BYTES = STACK_TOP + _PAGE, STACK_TOP + 2 * _PAGE, 1 << 20
_DATA = unicorn_const.UC_PROT_READ | unicorn_const.UC_PROT_WRITE


class Crash(InputError):
    """A function faulted, or did not return in time."""


class Span(NamedTuple):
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


class Emulator:
    """Holds a static executable whose functions need no start-up code."""

    def __init__(self, path: Path, architecture: str) -> None:
        self.processor = processor = PROCESSORS[architecture]
        self.core = Uc(*processor.emulator[:2])
        self.core.ctl_set_cpu_model(processor.emulator[2])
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
            self.functions: dict[str, Span] = {
                symbol.name: Span(symbol["st_value"] & ~processor.mode_bit, symbol["st_size"])
                for symbol in table.iter_symbols()
                if symbol["st_info"]["type"] == "STT_FUNC"
            }
        spans = (range(at // _PAGE, (at + len(data)) // _PAGE + 1) for at, data in contents)
        for page in {page for span in spans for page in span}:
            self.core.mem_map(page * _PAGE, _PAGE)
        for address, data in contents:
            self.core.mem_write(address, data)
        # Each store to executable memory would make Unicorn look for code to translate again.
        self.core.mem_map(STACK_TOP - STACK_BYTES, STACK_BYTES + _PAGE, _DATA)
        self.core.mem_map(RETURN, _PAGE)
        self.core.mem_map(_BUFFERS, _BUFFER_BYTES, _DATA)
        self._free = _BUFFERS
        # Start-up code would choose the C library's memcpy; with no features known, the plain one.
        for place, chooser in indirect:
            chosen = self._enter_at(chooser, (0,), "the C library")
            self.core.mem_write(place, chosen.to_bytes(processor.word_bytes, "little"))

    def buffer(self, data: bytes) -> int:
        """The aligned address of a copy."""
        address, self._free = self._free, self._free + len(data) // 64 * 64 + 64
        self.core.mem_write(address, data)
        return address

    def read(self, address: int, size: int) -> bytes:
        return bytes(self.core.mem_read(address, size))

    def run(self, function: str, *arguments: int, seconds: int = 0) -> int:
        """The function's 32-bit result. With `seconds`, it must come within that time."""
        address = self.functions[function].address
        return self._enter_at(address, arguments, function, seconds) % 2**32

    def _enter_at(
        self, address: int, arguments: tuple[int, ...], name: str, seconds: int = 0
    ) -> int:
        core, processor = self.core, self.processor
        for register, value in zip(processor.arguments, arguments, strict=False):
            core.reg_write(register, value)
        stacked = arguments[len(processor.arguments) :]
        words = b"".join(value.to_bytes(processor.word_bytes, "little") for value in stacked)
        core.mem_write(STACK_TOP, words)
        core.reg_write(processor.stack, STACK_TOP)
        core.reg_write(processor.link, RETURN | processor.mode_bit)
        try:
            self._run_from(address, seconds)
        except UcError as error:
            raise Crash(f"{name} crashed in the emulator: {error}") from None
        if core.query(unicorn_const.UC_QUERY_TIMEOUT):
            raise Crash(f"{name} did not return within {seconds} s")
        return int(core.reg_read(processor.arguments[0]))

    def _run_from(self, address: int, seconds: int) -> None:
        self.core.emu_start(address | self.processor.mode_bit, RETURN, timeout=seconds * 10**6)
