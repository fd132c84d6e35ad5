"""How Thumb objects are made and relocated.

A 32-bit instruction is read as one word, so its first halfword is the low one.
"""

from functools import partial

from ..core.graph import signed
from ..core.linker import ObjectFormat
from ..core.relocation import Relocation, require_fit, signed_bits

# Where the parts of an immediate lie: (bit of the value, bit of the instruction, width).
Layout = tuple[tuple[int, int, int], ...]
_MOVE: Layout = ((0, 16, 8), (8, 28, 3), (11, 10, 1), (12, 0, 4))
_FAR: Layout = ((1, 16, 11), (12, 0, 10), (22, 27, 1), (23, 29, 1), (24, 10, 1))
_CONDITIONAL: Layout = ((1, 16, 11), (12, 0, 6), (18, 29, 1), (19, 27, 1), (20, 10, 1))
_MOVW, _MOVT, _BL, _B = 0xF240, 0xF2C0, 0xD000_F000, 0x9000_F000


def _gather(layout: Layout, word: int) -> int:
    return sum((word >> place) % (1 << width) << bit for bit, place, width in layout)


def _scatter(layout: Layout, word: int, value: int) -> int:
    for bit, place, width in layout:
        mask = (1 << width) - 1
        word = word & ~(mask << place) | (value >> bit & mask) << place
    return word


def _move(opcode: int, word: int, value: int) -> int:
    require_fit(word & 0x8000_FBF0 == opcode)
    return _scatter(_MOVE, word, value >> 16 if opcode == _MOVT else value)


def _flipped(distance: int) -> int:
    """A far branch forwards keeps the two bits below its sign inverted."""
    return distance if distance >> 24 else distance ^ 3 << 22


def _far_branch(opcode: int, word: int, value: int) -> int:
    require_fit(word & 0xD000_F800 == opcode)
    return _scatter(_FAR, word, _flipped(signed_bits(value, 25)))


def _conditional_branch(word: int, value: int) -> int:
    require_fit(word & 0xD000_F800 == 0x8000_F000 and word & 0x380 != 0x380)
    return _scatter(_CONDITIONAL, word, signed_bits(value, 21))


def _word(relative: bool) -> Relocation:
    return Relocation(
        role="word",
        relative=relative,
        insert=lambda _, value: value % (1 << 32),
        addend=lambda word: signed(word, 32),
    )


def _half(opcode: int, relative: bool) -> Relocation:
    return Relocation(
        role="low-half" if opcode == _MOVW else "high-half",
        relative=relative,
        insert=partial(_move, opcode),
        addend=lambda word: signed(_gather(_MOVE, word), 16),
    )


def _far(opcode: int) -> Relocation:
    return Relocation(
        role="branch",
        relative=True,
        insert=partial(_far_branch, opcode),
        addend=lambda word: signed(_flipped(_gather(_FAR, word)), 25),
    )


_RELOCATIONS = {
    2: _word(relative=False),  # ABS32
    3: _word(relative=True),  # REL32
    10: _far(_BL),  # THM_CALL
    30: _far(_B),  # THM_JUMP24
    47: _half(_MOVW, relative=False),  # THM_MOVW_ABS_NC
    48: _half(_MOVT, relative=False),  # THM_MOVT_ABS
    49: _half(_MOVW, relative=True),  # THM_MOVW_PREL_NC
    50: _half(_MOVT, relative=True),  # THM_MOVT_PREL
    51: Relocation(  # THM_JUMP19
        role="branch",
        relative=True,
        insert=_conditional_branch,
        addend=lambda word: signed(_gather(_CONDITIONAL, word), 21),
    ),
}

OBJECTS = ObjectFormat(
    machine="EM_ARM",
    pointer_bits=32,
    compilers=(
        ("arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mfloat-abi=softfp", "-mthumb"),
        ("clang", "--target=thumbv7em-none-eabi", "-mcpu=cortex-m4", "-mfloat-abi=softfp"),
    ),
    relocations=_RELOCATIONS,
    condition="__ARM_ARCH_PROFILE == 'M' && defined(__thumb2__)",
    has_loader=False,
    mode_bit=1,
)
