"""Time a built library beside libcrux, PQClean and AWS-LC, on x86-64 Linux with AVX2.

A figure is the mean over the inputs of the best of five passes, in time-stamp counter ticks, and
then the median over the processes. Every input has its own key and a 32-byte message. All
implementations get the same inputs and must give the same bytes.
"""

import argparse
import json
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

BENCH = Path(__file__).resolve().parent
BUILD = BENCH.parent / "build" / "bench"
ARCHIVE = "libasmloom_mldsa.a"
TUNING = ("-O3", "-march=native")
PEERS = ("libcrux", "PQClean", "AWS-LC")
KEY_FORMS = ("packed", "expanded")

# One process's ticks, by set and operation, and then by peer or by the form of our key.
Timings = dict[tuple[str, str], dict[str, float]]


@dataclass(frozen=True)
class Spread:
    median: float
    min: float
    max: float

    @classmethod
    def of(cls, values: Sequence[float]) -> Self:
        return cls(statistics.median(values), min(values), max(values))


@dataclass(frozen=True)
class Row:
    set: str
    operation: str
    key: str
    ticks: dict[str, Spread]
    speedup: Spread  # over whichever peer was fastest in the same process


def build_peers() -> Path:
    flags = {"CFLAGS": " ".join(TUNING), "RUSTFLAGS": "-C target-cpu=native"}
    peers = BUILD / "peers"
    archive = peers / "release" / "libpeers.a"
    quiet = ["--quiet"] if archive.exists() else []
    command = ["cargo", "build", "--release", "--target-dir", str(peers), *quiet]
    subprocess.run(command, cwd=BENCH / "peers", env=os.environ | flags, check=True)
    return archive


def link(library: Path, peers: Path, folder: Path) -> Path:
    cc: list[str | Path] = ["cc", *TUNING, "-I", library]
    objects = {size: folder / f"mldsa{size}.o" for size in (44, 65, 87)}
    for size, output in objects.items():
        source = BENCH / "implementations.c"
        subprocess.run([*cc, f"-DSET={size}", "-c", source, "-o", output], check=True)
    program = folder / "measure"
    parts = [BENCH / "measure.c", *objects.values(), library / ARCHIVE, peers]
    options = ["-Wl,--wrap=PQCRYPTO_RUST_randombytes", "-pthread", "-ldl"]
    subprocess.run([*cc, *parts, *options, "-o", program], check=True)
    return program


def measure(program: Path, inputs: int) -> Timings:
    # This variable can switch off AWS-LC's AVX2 code.
    environment = {name: value for name, value in os.environ.items() if name != "OPENSSL_ia32cap"}
    output = subprocess.check_output([program, str(inputs)], env=environment, text=True)
    timings: Timings = defaultdict(dict)
    for parameter_set, operation, name, ticks in map(str.split, output.splitlines()):
        timings[parameter_set, operation][name] = float(ticks)
    return timings


def summarise(processes: Sequence[Timings]) -> list[Row]:
    rows = []
    for case, names in processes[0].items():
        runs = [timings[case] for timings in processes]
        peers = {peer: Spread.of([run[peer] for run in runs]) for peer in PEERS}
        for key in filter(names.__contains__, KEY_FORMS):
            ours = Spread.of([run[key] for run in runs])
            speedup = Spread.of([min(run[peer] for peer in PEERS) / run[key] for run in runs])
            rows.append(Row(*case, key, {"asmloom": ours, **peers}, speedup))
    return rows


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text(encoding="utf-8")
    fields = dict(re.findall(r"^(.+?)\t+: (.*)$", lines, re.MULTILINE))
    return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"


def table(rows: Sequence[Row]) -> str:
    names = "".join(f"{name:>9}" for name in rows[0].ticks)
    lines = [f"{'':27}{names}   speed-up (min-max)"]
    for row in rows:
        label = f"{row.set} {row.operation}" + (", expanded" if row.key == "expanded" else "")
        ticks = "".join(f"{spread.median / 1000:9.1f}" for spread in row.ticks.values())
        ratio = row.speedup
        lines.append(f"{label:27}{ticks}   {ratio.median:5.2f}x ({ratio.min:.2f}-{ratio.max:.2f})")
    return "\n".join(lines)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="a folder written by `asmloom build`")
    parser.add_argument("--processes", type=positive, default=5, help="default: %(default)s")
    parser.add_argument("--inputs", type=positive, default=400, help="default: %(default)s")
    parser.add_argument("--json", action="store_true", help="print JSON in place of the table")
    arguments = parser.parse_args()
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        parser.error(f"this is {sys.platform} on {platform.machine()}: run it on x86-64 Linux")
    for name in (ARCHIVE, "asmloom_mldsa.h"):
        if not (arguments.library / name).is_file():
            parser.error(f"'{arguments.library}' has no {name}: make it with `asmloom build -o`")
    for tool in ("cargo", "cc"):
        if not shutil.which(tool):
            parser.error(f"'{tool}' is not on the PATH: install it to build the peers")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    try:
        peers = build_peers()
        with tempfile.TemporaryDirectory(dir=BUILD) as folder:
            program = link(arguments.library, peers, Path(folder))
            processes = [measure(program, arguments.inputs) for _ in range(arguments.processes)]
    except subprocess.CalledProcessError as error:
        print(f"{Path(error.cmd[0]).name} failed with status {error.returncode}", file=sys.stderr)
        return 2 if error.returncode == 2 else 1
    rows = summarise(processes)
    if arguments.json:
        method = {"processes": arguments.processes, "inputs": arguments.inputs}
        print(json.dumps({"processor": processor(), **method, "rows": [*map(asdict, rows)]}))
    else:
        print(f"{processor()}; processes: {arguments.processes}; inputs: {arguments.inputs}")
        print("Thousands of ticks, and the speed-up over the fastest peer. All outputs match.\n")
        print(table(rows))
    return 0


if __name__ == "__main__":
    sys.exit(main())
