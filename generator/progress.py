"""How long work tells its caller where it is: a short line at each step."""

from collections.abc import Callable

Progress = Callable[[str], None]


def quiet(_line: str) -> None:
    pass
