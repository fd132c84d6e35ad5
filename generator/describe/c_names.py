"""Names that a C or C++ compiler, or a standard header, has given a meaning of its own."""

import re
from typing import Annotated

from pydantic import AfterValidator

from .document import Identifier

_C_KEYWORDS = """
    alignas alignof asm auto bool break case char const constexpr continue default do double else
    enum extern false float for goto if inline int long nullptr register restrict return short
    signed sizeof static static_assert struct switch thread_local true typedef typeof typeof_unqual
    union unsigned void volatile while
"""
_CPP_KEYWORDS = """
    and and_eq bitand bitor catch class co_await co_return co_yield compl concept const_cast
    consteval constinit contract_assert decltype delete dynamic_cast explicit export friend mutable
    namespace new noexcept not not_eq operator or or_eq private protected public reinterpret_cast
    requires static_cast template this throw try typeid typename using virtual xor xor_eq
"""
_TYPES = r"""
    u?int(_least|_fast)?\d+_t u?int(ptr|max)_t char\d+_t
    (s?size|ptrdiff|wchar|wint|max_align|nullptr|fpos|off)_t va_list FILE
"""
# Those without parameters: the others expand only before a bracket.
_MACROS = r"""
    NULL EOF WEOF BUFSIZ I complex imaginary noreturn errno stdin stdout stderr math_errhandling
    linux unix i386 WIN32 WIN64 WINNT NDEBUG INFINITY NAN HUGE_VAL[FL]? CHAR_BIT CLOCKS_PER_SEC
    U?INT(\d+|_LEAST\d+|_FAST\d+|PTR|MAX)?_(MIN|MAX|WIDTH)
    ([SUW]?CHAR|U?SHRT|U?L?LONG|S?SIZE|PTRDIFF|WINT|SIG_ATOMIC|BOOL|BITINT)_(MIN|MAX|WIDTH|MAXWIDTH)
    (RAND|FOPEN|FILENAME|TMP|MB_CUR|MB_LEN|PATH|NAME)_MAX L_tmpnam L_ctermid L_cuserid P_tmpdir
    (SEEK|EXIT|FLT|DBL|LDBL|FE|FP|LC|ATOMIC|MATH|TIME|RENAME|SIG)_[A-Z0-9_]+ DECIMAL_DIG
    M_(E|PI|PI_[24]|[12]_PI|2_SQRTPI|SQRT2|SQRT1_2|LN2|LN10|LOG2E|LOG10E)
    (PRI|SCN)[bBdiouxX](\d+|LEAST\d+|FAST\d+|MAX|PTR) SIG(ABRT|FPE|ILL|INT|SEGV|TERM)
    E(DOM|RANGE|ILSEQ|INVAL|IO|NOMEM|NOENT|PERM|AGAIN|BUSY|EXIST|FAULT|INTR|ACCES|OVERFLOW)
"""
# An export's example calls these, with the buffers in scope.
_OURS = r"asmloom_\w* ASMLOOM_\w* printf puts i_"

_MEANINGS = {
    meaning: re.compile("|".join(patterns.split()))
    for meaning, patterns in {
        "a keyword of C": _C_KEYWORDS,
        "a keyword of C++": _CPP_KEYWORDS,
        "a standard type of C": _TYPES,
        "a standard macro of C": _MACROS,
    }.items()
}
_OUR_NAMES = re.compile("|".join(_OURS.split()))


def meaning_in_c(name: str) -> str | None:
    return next((meaning for meaning, names in _MEANINGS.items() if names.fullmatch(name)), None)


def _require_free(name: str) -> str:
    if meaning := "a name in exported C" if _OUR_NAMES.fullmatch(name) else meaning_in_c(name):
        raise ValueError(f"{name!r} is {meaning}; choose another name")
    return name


ArgumentName = Annotated[Identifier, AfterValidator(_require_free)]  # stands bare in a header
