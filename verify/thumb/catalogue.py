"""What an instruction is: all the names that it goes by, and the extensions that it needs."""

import re
from functools import cache

from capstone import arm_const

from ..core.arm import INVERSES
from ..core.isa import mnemonics_in

EXTENSIONS = ("dsp", "fpu")
_DSP = re.compile(
    r"pkh..|sel|umaal|q(add|sub)|[su](xtb16|xta[bh]|sat16)|\w+(add|sub)(8|16)|sm(?!(ull|lal)$)\w+"
)

_SETS_FLAGS = re.compile(r"(ad[dc]|sub|sbc|rsb|and|or[rn]|eor|bic|ls[lr]|asr|ror|mov|mvn|mul)s?")
# Each pattern covers the spellings of one instruction.
_VARIANTS = (
    *("addw?|adr", "subw?", "movw?", "rsb|neg", "pkh(bt|tb)", "ldm|pop", "stmdb|push"),
    *("vldm(ia|db)|vpop", "vstm(ia|db)|vpush", "smul[bt][bt]", "smla[bt][bt]"),
    *("smulw[bt]", "smlaw[bt]", "smmulr?", "smmlar?", "smmlsr?"),
    *("smuadx?", "smusdx?", "smladx?", "smlsdx?"),
)
# What the disassembler prints for special cases of another instruction.
_ALIASES = {"push": "str", "pop": "ldr"} | dict.fromkeys(("lsl", "lsr", "asr", "ror"), "mov")
MNEMONICS = mnemonics_in(arm_const) | {"muls", "neg"}
_SPELLINGS = [frozenset(filter(re.compile(pattern).fullmatch, MNEMONICS)) for pattern in _VARIANTS]


@cache
def names(mnemonic: str) -> frozenset[str]:
    if mnemonic[:1] == "b" and mnemonic[1:] in INVERSES:
        return frozenset(["b"])
    stem = found[1] if (found := _SETS_FLAGS.fullmatch(mnemonic)) else mnemonic
    stems = {stem, _ALIASES.get(stem, stem)}
    stems = stems.union(*(group for group in _SPELLINGS if stem in group))
    return frozenset(stems | {f"{name}s" for name in stems if _SETS_FLAGS.fullmatch(name)})


def needs(mnemonic: str) -> frozenset[str]:
    """Of an instruction that is modelled."""
    if mnemonic.startswith("v"):
        return frozenset(["fpu"])
    return frozenset(["dsp"] if _DSP.fullmatch(mnemonic) else [])
