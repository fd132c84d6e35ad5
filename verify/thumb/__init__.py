"""ARMv7-M and ARMv7E-M (Thumb-2), under the AAPCS."""

from functools import partial

from ..core.emulation import run_emulated
from ..core.isa import Isa
from .catalogue import EXTENSIONS, MNEMONICS
from .emulator import PROCESSOR
from .lifter import SEMANTICS, Lifter
from .objects import OBJECTS

ISA = Isa(
    objects=OBJECTS,
    mnemonics=MNEMONICS,
    modelled=frozenset([*SEMANTICS, "it"]),
    extensions=EXTENSIONS,
    machine=Lifter,
    run=partial(run_emulated, PROCESSOR),
)
