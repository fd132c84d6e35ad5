"""x86-64 with AVX2 and AVX-512, under the System V calling convention."""

import platform
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..contract import Contract
from ..image import Image
from ..isa import CannotRun, Isa, Outcome
from ..native import run_natively
from .emulated import run_in_bochs

if TYPE_CHECKING:
    from ..machine import Machine

_IS_HOST = platform.machine() in ("x86_64", "amd64") and sys.platform != "win32"
_HOST_COMPILERS = (("cc",),) if _IS_HOST and sys.platform != "darwin" else ()
_PC32, _PLT32 = 2, 4


def _relocate(data: bytearray, offset: int, kind: int, distance: int, addend: int | None) -> bool:
    if kind not in (_PC32, _PLT32) or addend is None:
        return False
    data[offset : offset + 4] = ((distance + addend) % (1 << 32)).to_bytes(4, "little")
    return True


def _machine(image: Image, contract: Contract) -> "Machine":
    from .lifter import Lifter  # assembling and cached results need no decoder

    return Lifter(image, contract)


def _run(image: Image, contract: Contract, calls: Sequence[Sequence[bytes]]) -> list[Outcome]:
    if not _IS_HOST:
        raise CannotRun("this is not an x86-64 System V machine")
    try:
        return run_natively(image, contract, calls)
    except CannotRun:
        return run_in_bochs(image, contract, calls)


ISA = Isa(
    elf_machine="EM_X86_64",
    capstone_name="x86",
    compilers=(*_HOST_COMPILERS, ("x86_64-linux-gnu-gcc",), ("clang", "--target=x86_64-linux-gnu")),
    relocate=_relocate,
    machine=_machine,
    run=_run,
)
