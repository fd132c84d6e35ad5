"""Models whole operations of an AArch64 target and of mldsa-native or mlkem-native, on one core.

Both run under the same emulator and model, on the same inputs, and must give the same outputs.
The peer gets whichever of s2n-bignum's Keccaks the model finds fastest. It needs Cargo.
"""

import argparse
import subprocess
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import shake_256
from pathlib import Path
from typing import cast

from contestants import HARNESS, SCHEMES, Scheme, Word, crate_folders

import asmloom
from asmloom.generator.describe.machine import Machine
from asmloom.generator.provisions import machine_of
from asmloom.generator.target import Target, load_target
from asmloom.generator.tools import tools_for
from asmloom.schemes import table
from asmloom.schemes.options import SchemeName
from asmloom.tuning.measure.modelled import RUNS, at_mean_attempts
from asmloom.tuning.measure.pricing import Pricer
from asmloom.tuning.measure.trace import Program

SAMPLE_BYTES, INPUT_BYTES = 16384, 96  # as harness/ lays a sample out
# How many states each permutes, and the extension that it needs.
KECCAKS = {
    "sha3_keccak_f1600": (1, None),
    "sha3_keccak_f1600_alt": (1, "sha3"),
    "sha3_keccak_f1600_alt2": (1, None),
    "sha3_keccak2_f1600": (2, "sha3"),
    "sha3_keccak2_f1600_alt": (2, "sha3"),
    "sha3_keccak4_f1600": (4, "sha3"),
    "sha3_keccak4_f1600_alt": (4, None),
    "sha3_keccak4_f1600_alt2": (4, "sha3"),
}


class Side:
    """One implementation of one parameter set, with the steps of harness/ that call it."""

    def __init__(self, path: Path, machine: Machine, prefix: str) -> None:
        self.program, self._prefix = Program(path, machine.isa.architecture), prefix
        self._pricer, self._sample = Pricer(self.program, machine), 0
        if "make_round_constants" in self.program.functions:
            self.program.call("make_round_constants")

    def start(self, number: int) -> None:
        noise = shake_256(f"sample {number}".encode()).digest(INPUT_BYTES)
        self._sample = self.program.buffer(noise.ljust(SAMPLE_BYTES, b"\0"))

    def run(self, operation: str) -> tuple[Counter[str], Counter[str]]:
        """Cycles and calls, by function."""
        trace = self.program.call(self._prefix + operation, self._sample)
        if trace.result % 256 != 1:
            raise SystemExit(f"{self._prefix}{operation} failed")
        entries = {span.address: name for name, span in self.program.functions.items()}
        calls: Counter[str] = Counter()
        for block, runs in trace.runs().items():
            calls[entries.get(block.address, "")] += runs
        return self._pricer.by_function(trace), calls

    @property
    def sample(self) -> bytes:
        return bytes(self.program.core.mem_read(self._sample, SAMPLE_BYTES))

    def cycles_of(self, function: str) -> int:
        """Of a permutation, whatever its constants."""
        buffers = (self.program.buffer(bytes(800)) for _ in range(2))
        return self._pricer.by_function(self.program.call(function, *buffers)).total()


@dataclass(frozen=True)
class Linker:
    target: Target
    scheme: Scheme
    folder: Path  # which holds our library
    aws_lc: Path

    @property
    def _s2n(self) -> Path:
        return self.aws_lc / "third_party/s2n-bignum/s2n-bignum-imported"

    def ours(self, size: int) -> Side:
        harness, archive = HARNESS / f"{self.scheme.name}.c", self.folder / self.scheme.archive
        return self._side("our_", ["-DASMLOOM", f"-DSET={size}", harness, archive])

    def peer(self, size: int, single: str, batch: str) -> Side:
        native = self.aws_lc / "crypto/fipsmodule" / self.scheme.native
        keccak = f"-DSINGLE={single}", f"-DBATCH={batch}", f"-DBATCH_WAYS={KECCAKS[batch][0]}"
        sources = [
            HARNESS / f"{self.scheme.name}.c",
            *sorted(native.glob("native/aarch64/src/*.S")),
            *(self._s2n / f"arm/sha3/{name}.S" for name in {single, batch}),
        ]
        return self._side(
            "native_", ["-DNATIVE", f"-DSET={size}", f"-I{native}", *keccak, *sources]
        )

    def fastest_keccaks(self) -> tuple[str, str]:
        """For one state, and for several."""
        has = (None, *(machine_of(self.target).core.extensions or ()))
        names = [name for name, (_, needs) in KECCAKS.items() if needs in has]
        sources = (self._s2n / f"arm/sha3/{name}.S" for name in names)
        side = self._side("", ["-Wl,--no-gc-sections", *sources])
        ranked = sorted(names, key=lambda name: side.cycles_of(name) / KECCAKS[name][0])
        return next(name for name in ranked if KECCAKS[name][0] == 1), ranked[0]

    def _side(self, prefix: str, words: Sequence[Word]) -> Side:
        tools, path = tools_for(self.target), self.folder / "side.elf"
        includes = self.folder, HARNESS, self._s2n / "include", self.aws_lc / "include"
        # The harness's constructors keep its steps in the program.
        bare = "-static", "-nostartfiles", "-Wl,--gc-sections,--entry=0,--defsym=enter=0"
        options = "-O3", "-Wa,-march=armv8.2-a+sha3", *(f"-I{folder}" for folder in includes)
        command = [*tools.compiler, *tools.flags, *options, *bare, *words, "-o", path]
        subprocess.run(command, check=True)
        return Side(path, machine_of(self.target), prefix)


def compare(sides: Sequence[Side], name: str, size: int, profiles: bool) -> None:
    scheme = next(one for one in table.SCHEMES if name in one.names)
    calls = scheme.workload.modelled[str(size)]
    prices: dict[str, list[list[Counter[str]]]] = {operation: [[], []] for operation in calls}
    attempts: list[int] = []
    varies = any(call.attempts for call in calls.values())
    for number in range(RUNS if varies else 1):
        for side in sides:
            side.start(number)
        for operation, call in calls.items():
            for side, found in zip(sides, prices[operation], strict=True):
                cycles, called = side.run(operation)
                found.append(cycles)
                if call.attempts and side is sides[0]:
                    attempts.append(called[call.attempts.counted_by])
            if sides[0].sample != sides[1].sample:
                raise SystemExit(f"the two differ after {operation}")
    for operation, call in calls.items():
        ours, peer = (
            at_mean_attempts(found, attempts, call.attempts.mean) if call.attempts else found[0]
            for found in prices[operation]
        )
        totals = f"{ours.total():>11,}{peer.total():>11,}{peer.total() / ours.total():>8.2f}x"
        print(f"{scheme.workload.title}-{size:<6}{operation:<8}{totals}", flush=True)
        for profile in (ours, peer) * profiles:
            print("   ", ", ".join(f"{f} {n:,}" for f, n in profile.most_common(12)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", help="such as cortex-a72")
    parser.add_argument("--scheme", choices=SCHEMES, default="ml-dsa")
    parser.add_argument("--set", type=int, action="append", help="only this parameter set")
    # The peer's arithmetic has no function symbols, so its cycles go to the function before it.
    parser.add_argument("--profile", action="store_true", help="give each side's busiest functions")
    given = parser.parse_args()
    scheme, aws_lc = SCHEMES[given.scheme], crate_folders()["aws-lc-sys"] / "aws-lc"
    with tempfile.TemporaryDirectory() as folder:
        asmloom.build(given.target, folder, scheme=cast(SchemeName, given.scheme))
        linker = Linker(load_target(given.target), scheme, Path(folder), aws_lc)
        single, batch = linker.fastest_keccaks()
        print(f"Modelled cycles of {given.target}, then of the peer with {single} and {batch}")
        for size in given.set or scheme.sets:
            sides = linker.ours(size), linker.peer(size, single, batch)
            compare(sides, given.scheme, size, given.profile)


if __name__ == "__main__":
    main()
