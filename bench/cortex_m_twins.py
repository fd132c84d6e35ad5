"""Prints modelled cycles of sampling, rounding and packing, beside those of the C twins.

python bench/cortex_m_twins.py TARGET
"""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from asmloom.generator.emit import Scheduled
from asmloom.generator.files import write_files
from asmloom.generator.generate import Generated
from asmloom.generator.plan.lanewise.lanewise import Lanewise
from asmloom.generator.provisions import machine_of
from asmloom.generator.target import Target, load_target
from asmloom.schemes.libraries import generate_all, library_bundle
from asmloom.tuning.measure.pricing import Pricer
from asmloom.tuning.measure.trace import Program


def against_twins(name: str, folder: Path) -> dict[str, tuple[float, float]]:
    """By kernel, the cycles of the generated code and of its twin at -O2."""
    target = load_target(name)
    recipes = [k for k, kernel in target.kernels.items() if isinstance(kernel, Lanewise)]
    shipped = generate_all(target)[0].kernels
    others = [kernel for kernel in shipped if kernel.name not in recipes]
    ours = _cycles(target, shipped, recipes, "asmloom_", folder / "generated")
    theirs = _cycles(target, others, recipes, "portable_", folder / "twins")
    return {kernel: (ours[kernel], theirs[kernel]) for kernel in ours if kernel in theirs}


def _cycles(
    target: Target, kernels: Sequence[Scheduled], names: Sequence[str], prefix: str, folder: Path
) -> dict[str, float]:
    files = library_bundle(target, [Generated(target, tuple(kernels))])
    write_files(folder, files)
    sources = ["mldsa_backend.c", *(name for name in files if name.endswith(".S"))]
    options = [*machine_of(target).core.compiler_flags, "-O2", "-nostartfiles", "-o", "kernels.elf"]
    linking = "-Wl,--entry=0,-z,noexecstack,--unresolved-symbols=ignore-all"
    subprocess.run(["arm-none-eabi-gcc", *options, linking, *sources], cwd=folder, check=True)
    program = Program(folder / "kernels.elf", "armv7m", alignment=True)
    pricer = Pricer(program, machine_of(target))
    return {
        name: pricer.by_function(
            program.call(prefix + name, *(program.buffer(bytes(2048)) for _ in range(5)))
        ).total()
        for name in names
        if prefix + name in program.functions
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for each, cycles in against_twins(sys.argv[1], Path(scratch)).items():
            print(each, *cycles)
