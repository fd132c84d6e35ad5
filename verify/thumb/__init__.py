"""ARMv7-M and ARMv7E-M (Thumb-2), under the AAPCS."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..contract import Contract
from ..image import Image
from ..isa import Isa, Outcome

if TYPE_CHECKING:
    from ..machine import Machine


def _machine(image: Image, contract: Contract) -> "Machine":
    from .lifter import Lifter  # assembling and cached results need no decoder

    return Lifter(image, contract)


def _run(image: Image, contract: Contract, calls: Sequence[Sequence[bytes]]) -> list[Outcome]:
    from ..emulation import run_emulated
    from .emulator import PROCESSOR

    return run_emulated(PROCESSOR, image, contract, calls)


ISA = Isa(
    elf_machine="EM_ARM",
    capstone_name="arm",
    compilers=(
        ("arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mfloat-abi=softfp", "-mthumb"),
        ("clang", "--target=thumbv7em-none-eabi", "-mcpu=cortex-m4"),
    ),
    machine=_machine,
    run=_run,
)
