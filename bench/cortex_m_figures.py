"""Prints modelled cycles of single kernels: python bench/cortex_m_figures.py TARGET KERNEL..."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from unicorn import unicorn_const

from asmloom.generator.pipeline import kernel_files, schedule_kernel
from asmloom.generator.provisions import machine_of
from asmloom.generator.target import load_target
from asmloom.generator.tools import target_flags
from asmloom.tuning.measure.pricing import Pricer
from asmloom.tuning.measure.trace import Block, Program, Trace

ZEROS = bytes(16384)


class Kernel:
    """One kernel of a target, linked on its own."""

    def __init__(self, target: str, name: str, folder: Path) -> None:
        loaded, self.symbol = load_target(target), f"asmloom_{name}"
        self.machine, self.elf = machine_of(loaded), folder / f"{self.symbol}.elf"
        source = self.elf.with_suffix(".S")
        text = kernel_files(loaded, schedule_kernel(loaded, name))[f"{name}.S"]
        source.write_text(text, encoding="utf-8")
        options = [*target_flags(loaded), "-nostdlib", f"-Wl,--entry={self.symbol}"]
        subprocess.run(["arm-none-eabi-gcc", *options, source, "-o", self.elf], check=True)
        self.program = Program(self.elf, "armv7m")

    def trace(self) -> Trace:
        return self.program.call(self.symbol, *(self.program.buffer(ZEROS) for _ in range(4)))

    def cycles(self) -> float:
        """By the core's own model, from the first instruction to the return."""
        return Pricer(self.program, self.machine).by_function(self.trace()).total()

    def cycles_on_llvm_m7(self) -> int:
        """llvm-mca follows no branches, so it is given the instructions in the order they ran."""
        blocks: list[Block] = []
        self.program = Program(self.elf, "armv7m")  # hooks must precede any run
        self.program.core.hook_add(
            unicorn_const.UC_HOOK_BLOCK, lambda _, at, size, __: blocks.append(Block(at, size))
        )
        self.trace()
        texts = {
            block: "".join(f"{i.mnemonic} {i.op_str}\n" for i in self.program.instructions(block))
            for block in set(blocks)
        }
        executed = "".join(texts[block] for block in blocks)
        listing = re.sub(r"^bne\S* .*", "bne .", executed, flags=re.M)
        options = ["-mtriple=thumbv7em", "-mcpu=cortex-m7", "-iterations=1", "-all-views=0"]
        report = subprocess.check_output(
            ["llvm-mca-19", *options, "-summary-view"], input=listing, text=True
        )
        return int(re.findall(r"Total Cycles: +(\d+)", report)[0])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for each in sys.argv[2:]:
            kernel = Kernel(sys.argv[1], each, Path(scratch))
            print(
                f"{each}: {kernel.cycles()} modelled cycles, {kernel.program.code_bytes} bytes;"
                f" {kernel.cycles_on_llvm_m7()} cycles on llvm-mca's Cortex-M7"
            )
