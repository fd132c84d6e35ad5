"""Compiles an export for a Cortex-M, and links parts of it."""

import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

EXAMPLE = Path(__file__).parents[2] / "examples" / "small-memory"
SELECTED = [f"asmloom_mldsa_{name}" for name in ("keypair_from_seed", "sign_with_rnd", "verify")]


def section_bytes(path, flags):
    with path.open("rb") as file:
        sections = ELFFile(file).iter_sections()
        return sum(s["sh_size"] for s in sections if s["sh_flags"] & flags == flags)


def flash_bytes(image):
    return section_bytes(image, SH_FLAGS.SHF_ALLOC)


@dataclass(frozen=True)
class Objects:
    folder: Path
    compiler: tuple[str, ...]

    @property
    def paths(self):
        return sorted(self.folder.glob("*.o"))

    def symbols(self, *options):
        return set(self.inspect("nm", "--just-symbols", *options).split())

    def inspect(self, tool, *options):
        return subprocess.check_output([f"arm-none-eabi-{tool}", *options, *self.paths], text=True)

    def link(self, *roots):
        """An image of these functions and all that they need, the C library's part included."""
        image = Path(mkdtemp(dir=self.folder), "image.elf")
        kept = [f"-Wl,--require-defined={root}" for root in roots]
        options = ["-nostartfiles", f"-Wl,--gc-sections,-z,noexecstack,--entry={roots[0]}"]
        random_source = "-Wl,--defsym=asmloom_randombytes=0"
        command = [*self.compiler, *options, random_source, *kept, *self.paths, "-o", image]
        subprocess.run(command, check=True)
        return image


@cache
def compiled(export, cpu, *flags):
    folder = Path(mkdtemp(dir=export.parent))
    compiler = ("arm-none-eabi-gcc", f"-mcpu={cpu}", "-mthumb", *flags)
    options = ["-ffunction-sections", "-fdata-sections", "-Wall", "-Wextra", "-Werror"]
    subprocess.run([*compiler, *options, "-c", *export.glob("*.[cS]")], cwd=folder, check=True)
    return Objects(folder, compiler)
