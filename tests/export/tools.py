"""Commands, and the platforms that tests build for."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from library.targets import AVX2, Target

ROOT = Path(__file__).parents[2]
HERE = Path(__file__).parent
BOARD = ROOT / "examples" / "bare-metal"
STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")


def need(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")


def need_avx2():
    if obstacle := Target("zen3", AVX2).obstacle():
        pytest.skip(obstacle)


def run(*command, folder=None, **variables):
    """The output of a command that must succeed without a word on stderr."""
    if isinstance(command[0], str):  # else a program that a test made
        need(command[0])
    # A make that runs these tests must not pass its own options on.
    inherited = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS", "TARGET")}
    done = subprocess.run(
        [*map(str, command)], cwd=folder, env=inherited | variables, capture_output=True, text=True
    )
    # QEMU's boards remark that their network port is unplugged.
    said = [line for line in done.stderr.splitlines() if not line.endswith("has no peer")]
    assert (done.returncode, said) == (0, []), done.stdout + done.stderr
    return done.stdout


def cli(*arguments):
    command = [sys.executable, "-m", "asmloom", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def sources(folder):
    return sorted(folder.glob("*.[cS]"))


def defined(path, *options):
    """The global symbols of an object, an archive or, with -D, a shared library."""
    lines = run("llvm-nm", "--defined-only", "--extern-only", *options, path).splitlines()
    return {line.split()[2] for line in lines if len(line.split()) == 3}


@dataclass(frozen=True)
class Platform:
    compiler: tuple[str, ...] = ("cc",)
    linking: tuple[str | Path, ...] = ()
    launcher: tuple[str, ...] = ()

    def link(self, program, *inputs):
        run(*self.compiler, "-O1", *STRICT, *inputs, *self.linking, "-o", program)

    def start(self, program):
        return run(*self.launcher, program, folder=program.parent)


def _cortex_m(cpu, board):
    linking = ("-T", BOARD / "mps2.ld", "-nostartfiles", "--specs=rdimon.specs")
    off = ("-display", "none", "-monitor", "none", "-serial", "none", "-nic", "none")
    semihosting = ("-semihosting-config", "enable=on,target=native")
    return Platform(
        ("arm-none-eabi-gcc", f"-mcpu={cpu}"),
        (BOARD / "startup.c", *linking, "-Wl,--gc-sections,-z,noexecstack"),
        ("qemu-system-arm", "-M", board, *off, *semihosting, "-kernel"),
    )


HOST = Platform()
AARCH64 = Platform(("aarch64-linux-gnu-gcc",), ("-static",), ("qemu-aarch64",))
CORTEX_M3 = _cortex_m("cortex-m3", "mps2-an385")
CORTEX_M4 = _cortex_m("cortex-m4", "mps2-an386")
