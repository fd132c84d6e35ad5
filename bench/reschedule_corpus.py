"""Reschedules other projects' assembly, and prints each function's modelled cycles.

    python bench/reschedule_corpus.py [--match REGEX] [--budget SECONDS] [--scheduler NAME]

The files are those of three crates, which `cargo fetch` puts in Cargo's registry.
"""

import argparse
import os
import re
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import asmloom

CRATES = {
    "aws-lc-sys-0.48.0": [f"**/s2n-bignum*/*/{f}/*.S" for f in ("mldsa", "mlkem", "sha3")],
    "pqcrypto-mldsa-0.1.2": ["pqclean/crypto_sign/ml-dsa-*/*/*.S"],
    "pqcrypto-mlkem-0.1.1": ["pqclean/crypto_kem/ml-kem-*/*/*.S"],
}


def corpus() -> Iterator[tuple[Path, list[Path]]]:
    """Each file, with the folders of its headers."""
    registry = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"), "registry/src")
    for name, patterns in CRATES.items():
        if not (crate := next(registry.glob(f"*/{name}"), None)):
            raise SystemExit(f"{name} is not in {registry}; depend on it, and run `cargo fetch`")
        headers = [*crate.glob("aws-lc/include"), *crate.glob("generated-include")]
        for path in sorted(path for pattern in patterns for path in crate.glob(pattern)):
            yield path, [path.parent, path.parents[2] / "include", *headers]


def core_for(path: Path, arm: str, x86: str) -> str:
    if not {"arm", "aarch64"} & set(path.parts[-3:]):
        return x86
    return "apple-m1" if re.search(r"\b(eor3|rax1)\b", path.read_text(encoding="utf-8")) else arm


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--match", default="", help="only the files whose path has this")
    parser.add_argument("--budget", type=float, default=20)
    parser.add_argument("--scheduler", default="cp-sat")
    parser.add_argument("--arm", default="cortex-a55")
    parser.add_argument("--x86", default="skylake")
    parser.add_argument("--no-overlap", action="store_true")
    options = parser.parse_args()

    tally: Counter[str] = Counter()
    for path, headers in corpus():
        if not re.search(options.match, path.as_posix()):
            continue
        name, core = "/".join(path.parts[-3:]), core_for(path, options.arm, options.x86)
        began = time.monotonic()
        with TemporaryDirectory() as folder:
            try:
                result = asmloom.schedule(
                    path,
                    Path(folder, "out.S"),
                    core=core,
                    no_overlap=options.no_overlap,
                    scheduler=options.scheduler,
                    seconds=options.budget,
                    include=headers,
                )
            except (asmloom.InputError, asmloom.CheckFailed) as error:
                tally["files not written"] += 1
                print(f"{name}: not written: {' '.join(str(error).split()):.300}", flush=True)
                continue
        print(f"{name} on {core}, {time.monotonic() - began:.0f} s")
        tally["files proved"] += 1
        for f in result.functions:
            tally["functions proved"] += 1
            tally["functions faster"] += f.cycles_after < f.cycles_before
            print(f"  {f.symbol}: {f.cycles_before:g} -> {f.cycles_after:g}", flush=True)
    print(", ".join(f"{count} {what}" for what, count in tally.items()))


if __name__ == "__main__":
    main()
