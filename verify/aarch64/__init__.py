"""AArch64 with NEON and the SHA-3 instructions, under AAPCS64."""

from collections.abc import Sequence
from contextlib import suppress

from ..core.contract import Contract
from ..core.emulation import run_emulated
from ..core.isa import CannotRun, Isa, Outcome
from ..core.native import run_natively
from ..core.sections import Image
from . import hints
from .catalogue import EXTENSIONS, MNEMONICS
from .emulator import PROCESSOR
from .lifter import GENERAL, VECTOR, Lifter
from .objects import IS_HOST, OBJECTS


def _run(image: Image, contract: Contract, calls: Sequence[Sequence[bytes]]) -> list[Outcome]:
    if IS_HOST and image.is_position_independent:
        with suppress(CannotRun):
            return run_natively(image, contract, calls)
    return run_emulated(PROCESSOR, image, contract, calls)


ISA = Isa(
    objects=OBJECTS,
    mnemonics=MNEMONICS,
    modelled=frozenset([*GENERAL, *VECTOR, *hints.SEMANTICS, "adrp"]),
    extensions=EXTENSIONS,
    machine=Lifter,
    run=_run,
)
