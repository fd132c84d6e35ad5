"""How AArch64 objects are made and relocated."""

import platform
import sys
from functools import partial

from ..core.linker import ObjectFormat
from ..core.relocation import Relocation, require_fit, signed_bits
from ..core.sections import PAGE

IS_HOST = platform.machine() == "aarch64" and sys.platform == "linux"


def _replace(word: int, low: int, width: int, value: int) -> int:
    return word & ~((1 << width) - 1 << low) | value << low


def _address(opcode: int, unit: int, word: int, value: int) -> int:
    """Of `adr` and `adrp`, which keep the two low bits apart."""
    require_fit(word & 0x9F00_0000 == opcode)
    high, low = divmod(signed_bits(value // unit, 21), 4)
    return _replace(_replace(word, 29, 2, low), 5, 19, high)


def _literal(word: int, value: int) -> int:
    require_fit(word & 0x3B00_0000 == 0x1800_0000)
    return _replace(word, 5, 19, signed_bits(value // 4, 19))


def _conditional_branch(word: int, value: int) -> int:
    require_fit(word >> 24 == 0x54 or word & 0x7E00_0000 == 0x3400_0000)
    return _replace(word, 5, 19, signed_bits(value // 4, 19))


def _branch(word: int, value: int) -> int:
    require_fit(word & 0x7C00_0000 == 0x1400_0000)
    return _replace(word, 0, 26, signed_bits(value // 4, 26))


def _add_within_page(word: int, value: int) -> int:
    require_fit(word & 0xFFC0_0000 == 0x9100_0000)
    return _replace(word, 10, 12, value % PAGE)


def _access_within_page(size: int, word: int, value: int) -> int:
    is_quadword = word & 0x0480_0000 == 0x0480_0000
    require_fit(word & 0x3B00_0000 == 0x3900_0000)
    require_fit(size == (16 if is_quadword else 1 << (word >> 30)))
    return _replace(word, 10, 12, value % PAGE // size)


def _access(size: int) -> Relocation:
    insert = partial(_access_within_page, size)
    return Relocation(role="within-page", relative=False, insert=insert, align=size)


_BRANCH = Relocation(role="branch", relative=True, insert=_branch, align=4)
_RELOCATIONS = {
    257: Relocation(
        role="word", relative=False, insert=lambda _, x: x % (1 << 64), size=8
    ),  # ABS64
    273: Relocation(role="operand", relative=True, insert=_literal, align=4),  # LD_PREL_LO19
    274: Relocation(role="operand", relative=True, insert=partial(_address, 0x1000_0000, 1)),  # adr
    275: Relocation(
        role="page", relative=True, insert=partial(_address, 0x9000_0000, PAGE)
    ),  # adrp
    277: Relocation(role="within-page", relative=False, insert=_add_within_page),  # ADD_ABS_LO12_NC
    280: Relocation(role="branch", relative=True, insert=_conditional_branch, align=4),  # CONDBR19
    282: _BRANCH,  # JUMP26
    283: _BRANCH,  # CALL26
    # LDST8_ABS_LO12_NC to LDST128_ABS_LO12_NC
    278: _access(1),
    284: _access(2),
    285: _access(4),
    286: _access(8),
    299: _access(16),
}

OBJECTS = ObjectFormat(
    machine="EM_AARCH64",
    pointer_bits=64,
    compilers=(
        *[("cc",)] * IS_HOST,
        ("aarch64-linux-gnu-gcc",),
        ("clang", "--target=aarch64-linux-gnu"),
    ),
    relocations=_RELOCATIONS,
    protection_property=0xC000_0000,
    shadow_stack_bit=4,
)
