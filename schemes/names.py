"""Renames an export's symbols, so that two exports can share a program and a source file."""

import re
from collections.abc import Collection, Mapping, Sequence

from ..generator.describe.c_names import meaning_in_c
from ..generator.errors import InputError
from ..generator.generate import Generated
from ..generator.library.bundle import prefix_of, symbols
from ..generator.pipeline import PREFIX
from ..generator.target import Target
from .kernels import library_kernels

# Headers keep their file names, and the caller's functions theirs. Mach-O adds an underscore.
_SYMBOL = re.compile(r"\b(_?)asmloom_(?!randombytes\b|multiply_integers\b|\w+\.h\b)")
# The public headers' constants and guards, but not options such as ASMLOOM_CUSTOM_RANDOM.
_CONSTANT = re.compile(r"\bASMLOOM_(?=MLDSA|MLKEM|DILITHIUM|KERNELS|ERROR_|HASH_)")
_CHECKERS_OWN = "asmloom_declassify"  # see runtime_leakage.h
_NAME = re.compile(r"\b[A-Za-z]\w*\b(?!\.[chS]\b)")
_PASTED = re.compile(
    r"asmloom_ml(dsa|kem)\d+_"
)  # public functions, whose names macros put together


def renamed(files: Mapping[str, str], prefix: str) -> dict[str, str]:
    if prefix == PREFIX:
        return dict(files)
    names = {name for text in files.values() for name in _NAME.findall(text)}
    staying = {name for name in names if _rename(name, prefix) == name}
    for name in sorted(names - staying):
        new = _rename(name, prefix)
        if meaning := meaning_in_c(new):
            raise InputError(
                f"--prefix {prefix!r} turns {name} into {new}, which is {meaning}; choose another"
            )
        if new in staying:
            raise InputError(
                f"--prefix {prefix!r} turns {name} into {new}, which the sources already use;"
                " choose another"
            )
    return {name: _rename(text, prefix) for name, text in files.items()}


def with_own_runtime(
    files: Mapping[str, str], prefix: str, target: Target, parts: Sequence[Generated]
) -> dict[str, str]:
    """Gives the runtime's symbols a prefix, so that they link beside those of another export."""
    texts = (text for name, text in files.items() if name.startswith("runtime_"))
    names = {name for text in texts for name in _NAME.findall(text) if _SYMBOL.match(name)}
    kernels = library_kernels("runtime")
    names |= {name for name, kernel in symbols(target, parts).items() if kernel.name in kernels}
    stems = "|".join(sorted(name.removeprefix(PREFIX) for name in names - {_CHECKERS_OWN}))
    pattern = re.compile(rf"\b(_?){PREFIX}(?=(?:{stems})\b)")
    return {name: pattern.sub(rf"\g<1>{prefix}", text) for name, text in files.items()}


def _rename(text: str, prefix: str) -> str:
    return _CONSTANT.sub(prefix.upper(), _SYMBOL.sub(rf"\g<1>{prefix}", text))


def require_free_names(
    target: Target, parts: Sequence[Generated], reserved: Collection[str], c: Mapping[str, str]
) -> None:
    """A kernel of the user's must not take the place of one of the C's own functions."""
    taken = {name for text in c.values() for name in _NAME.findall(text)}
    for part in parts:
        is_library = part.target.settings.library is not None
        for name in (k.name for k in part.kernels if not (is_library and k.name in reserved)):
            symbol = prefix_of(target, part.target) + name
            if symbol in taken or _PASTED.match(symbol):
                reason = f"the library's C has a function {symbol} too; rename the kernel"
                part.target.document.refuse(("kernels", name), reason)
