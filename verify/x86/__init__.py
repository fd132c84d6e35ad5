"""x86-64 with AVX2 and AVX-512, under the System V calling convention."""

from collections.abc import Sequence

from ..core.contract import Contract
from ..core.isa import CannotRun, Isa, Outcome
from ..core.native import run_natively
from ..core.sections import Image
from .catalogue import EXTENSIONS, MNEMONICS
from .emulated import run_in_bochs
from .lifter import MODELLED, Lifter
from .objects import IS_HOST, OBJECTS


def _run(image: Image, contract: Contract, calls: Sequence[Sequence[bytes]]) -> list[Outcome]:
    if not IS_HOST:
        raise CannotRun("this is not an x86-64 System V machine")
    try:
        return run_natively(image, contract, calls)
    except CannotRun:
        return run_in_bochs(image, contract, calls)


ISA = Isa(
    objects=OBJECTS,
    mnemonics=MNEMONICS,
    modelled=MODELLED,
    extensions=EXTENSIONS,
    machine=Lifter,
    run=_run,
)
