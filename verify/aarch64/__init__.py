"""AArch64 with NEON and the SHA-3 instructions, under AAPCS64."""

import platform
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from ..contract import Contract
from ..image import Image
from ..isa import CannotRun, Isa, Outcome
from ..native import run_natively

if TYPE_CHECKING:
    from ..machine import Machine

_IS_HOST = platform.machine() == "aarch64" and sys.platform == "linux"


def _machine(image: Image, contract: Contract) -> "Machine":
    from .lifter import Lifter  # assembling and cached results need no decoder

    return Lifter(image, contract)


def _run(image: Image, contract: Contract, calls: Sequence[Sequence[bytes]]) -> list[Outcome]:
    if _IS_HOST:
        with suppress(CannotRun):
            return run_natively(image, contract, calls)
    from ..emulation import run_emulated
    from .emulator import PROCESSOR

    return run_emulated(PROCESSOR, image, contract, calls)


ISA = Isa(
    elf_machine="EM_AARCH64",
    capstone_name="arm64",
    compilers=(
        *[("cc",)] * _IS_HOST,
        ("aarch64-linux-gnu-gcc",),
        ("clang", "--target=aarch64-linux-gnu"),
    ),
    machine=_machine,
    run=_run,
)
