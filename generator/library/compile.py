"""Compiles an export into a static and a shared library."""

import os
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..tools import compiler, run

NAME = "libasmloom_mldsa"
FLAGS = ("-O3", "-fPIC", "-ffunction-sections", "-fdata-sections")


def compile_library(sources: Path) -> dict[str, bytes]:
    """The built files by name. $CC, $CFLAGS and $AR have their usual meanings."""
    command = [*compiler(), *FLAGS, *shlex.split(os.environ.get("CFLAGS", ""))]
    units = [f"./{path.name}" for path in sorted(sources.glob("*.[cS]"))]
    objects = [f"{unit}.o" for unit in units]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda u: run([*command, "-c", u, "-o", f"{u}.o"], folder=sources), units))
    run([*shlex.split(os.environ.get("AR") or "ar"), "rcs", f"{NAME}.a", *objects], folder=sources)
    run([*command, "-shared", "-o", f"{NAME}.so", *objects], folder=sources)
    names = [f"{NAME}.a", f"{NAME}.so", *(path.name for path in sources.glob("asmloom_*.h"))]
    return {name: (sources / name).read_bytes() for name in names}
