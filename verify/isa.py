"""What the checker needs to know about an instruction set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .contract import Contract
    from .image import Image
    from .machine import Machine

PACKAGES = {"x86-64": ".x86", "aarch64": ".aarch64", "armv7m": ".thumb"}
"""Each contract `isa`, and the subpackage whose `ISA` describes it."""


@dataclass(frozen=True)
class Outcome:
    """One real call: the buffers afterwards and the 32-bit result, or what went wrong."""

    buffers: tuple[bytes, ...] = ()
    returned: int = 0
    fault: str | None = None
    emulator: str | None = None  # if one stood in for a processor of the host's own kind


class CannotRun(Exception):
    """This host cannot execute the code."""


@dataclass(frozen=True)
class Isa:
    elf_machine: str
    capstone_name: str
    # Commands that compile for this ISA; the first one installed is used.
    compilers: tuple[tuple[str, ...], ...]
    machine: Callable[["Image", "Contract"], "Machine"]
    # Calls the kernel once for each list of buffers, stopping after a fault.
    run: Callable[["Image", "Contract", Sequence[Sequence[bytes]]], list[Outcome]]
    # (section, offset, ELF type, target - place, addend): patches, or says that it cannot.
    # Without it, tables must lie in the code's section, at distances that the assembler knows.
    relocate: Callable[[bytearray, int, int, int, int | None], bool] = lambda *_: False

    def mnemonics(self) -> list[str]:
        """All that the decoder knows, modelled or not."""
        names = vars(import_module(f"capstone.{self.capstone_name}_const"))
        return [name.partition("_INS_")[2].lower() for name in names if "_INS_" in name]


def load_isa(name: str) -> Isa:
    isa: Isa = import_module(PACKAGES[name], __package__).ISA
    return isa
