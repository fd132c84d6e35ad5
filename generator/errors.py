"""The one error that users see, and help with wording it."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Bad input or a missing tool. The message names the cause and the mend."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The mend for an unknown name: its near miss, or else the choices."""
    choices = sorted(known)
    if near := get_close_matches(name.lower(), choices, n=1):
        return f"did you mean {near[0]!r}?"
    return f"choose from {', '.join(choices)}" if choices else "none is defined"
