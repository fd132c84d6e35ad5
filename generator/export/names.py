"""Renames an export's symbols, so that two exports can share a program and a source file."""

import re
from collections.abc import Mapping

from ..errors import InputError
from ..pipeline import PREFIX

# Headers keep their file names, and the caller's functions theirs. Mach-O adds an underscore.
_SYMBOL = re.compile(r"\b(_?)asmloom_(?!randombytes\b|multiply_integers\b|\w+\.h\b)")
# The public headers' constants and guards, but not options such as ASMLOOM_CUSTOM_RANDOM.
_CONSTANT = re.compile(r"\bASMLOOM_(?=MLDSA|DILITHIUM|KERNELS|ERROR_|HASH_)")
_NAME = re.compile(r"\b[A-Za-z]\w*\b(?!\.[chS]\b)")


def renamed(files: Mapping[str, str], prefix: str) -> dict[str, str]:
    if prefix == PREFIX:
        return dict(files)
    names = {name for text in files.values() for name in _NAME.findall(text)}
    staying = {name for name in names if _rename(name, prefix) == name}
    for name in sorted(names - staying):
        if (new := _rename(name, prefix)) in staying:
            raise InputError(
                f"--prefix {prefix!r} turns {name} into {new}, which the sources already use;"
                " choose another"
            )
    return {name: _rename(text, prefix) for name, text in files.items()}


def _rename(text: str, prefix: str) -> str:
    return _CONSTANT.sub(prefix.upper(), _SYMBOL.sub(rf"\g<1>{prefix}", text))
