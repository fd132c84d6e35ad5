"""How x86-64 objects are made and relocated."""

import platform
import sys

from ..core.linker import ObjectFormat
from ..core.relocation import Relocation, signed_bits

IS_HOST = platform.machine() in ("x86_64", "amd64") and sys.platform != "win32"
_HOST_COMPILERS = (("cc",),) if IS_HOST and sys.platform != "darwin" else ()


def _distance(_: int, value: int) -> int:
    return signed_bits(value, 32)


OBJECTS = ObjectFormat(
    machine="EM_X86_64",
    pointer_bits=64,
    compilers=(*_HOST_COMPILERS, ("x86_64-linux-gnu-gcc",), ("clang", "--target=x86_64-linux-gnu")),
    relocations={
        2: Relocation(role="operand", relative=True, insert=_distance),  # PC32
        4: Relocation(role="branch", relative=True, insert=_distance),  # PLT32
    },
    protection_property=0xC000_0002,
    shadow_stack_bit=2,
)
