"""Compiles an export into a static library and, where the platform has them, a shared one."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..describe.target import Target
from ..tools import run, tools_for

NAME = "libasmloom_mldsa"
FLAGS = ("-O3", "-ffunction-sections", "-fdata-sections")


def compile_library(sources: Path, target: Target) -> dict[str, bytes]:
    """The built files by name."""
    tools = tools_for(target)
    command = [*tools.compiler, *FLAGS, *["-fPIC"] * tools.shared, *tools.flags]
    units = [f"./{path.name}" for path in sorted(sources.glob("*.[cS]"))]
    objects = [f"{unit}.o" for unit in units]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda u: run([*command, "-c", u, "-o", f"{u}.o"], folder=sources), units))
    run([*tools.archiver, "rcs", f"{NAME}.a", *objects], folder=sources)
    names = [f"{NAME}.a", *(path.name for path in sources.glob("asmloom_*.h"))]
    if tools.shared:
        run([*command, "-shared", "-o", f"{NAME}.so", *objects], folder=sources)
        names.append(f"{NAME}.so")
    return {name: (sources / name).read_bytes() for name in names}
