"""Runs compilers and the programs that they make."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .errors import InputError


def compiler() -> list[str]:
    return shlex.split(os.environ.get("CC") or "cc")


def run(command: Sequence[str], given: bytes = b"", folder: Path | None = None) -> str:
    try:
        done = subprocess.run(command, input=given, capture_output=True, cwd=folder)
    except OSError as error:
        raise InputError(
            f"cannot run {command[0]!r} ({error.strerror}); install it, or name another in $CC"
        ) from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        raise InputError(
            f"{Path(command[0]).name} ended with status {done.returncode};"
            f" check that this processor and compiler suit the target\n{said}".rstrip()
        )
    return done.stdout.decode()
