"""Counts the instructions that examples/fusion executes, fused and as separate kernels."""

import os
import tempfile
from pathlib import Path
from typing import Any

import tomli_w

from asmloom.generator.pipeline import schedule_kernel
from asmloom.generator.target import Target, load_target

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "fusion"
ISAS = "avx2", "avx512", "neon", "armv7m"
KERNELS = "unpack_ntt", "accumulate", "inverse_decompose", "respond"
SIDES = "load", "store"


def executed(target: Target, name: str) -> int:
    """With its spills, but without the function's entry and exit."""
    kernel = schedule_kernel(target, name)
    blocks = zip(kernel.program.blocks, kernel.schedules, strict=True)
    return sum(block.repeats * len(schedule.steps) for block, schedule in blocks)


def apart(path: Path, kernel: dict[str, Any]) -> int:
    parts = {"core": {key: value for key, value in kernel.items() if key not in SIDES}}
    for side in kernel.keys() & SIDES:
        given = {key: kernel[side][key] for key in kernel[side].keys() & {"recipe", "parameters"}}
        parts[side] = {"kind": "lanewise", "unroll": 4, **given}
    if kernel["kind"] == "ntt" and "store" in kernel:
        parts["core"]["output"] = ["1 - q", "q - 1"]  # which the recipe needs
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "apart.toml"
        file.write_text(tomli_w.dumps({"extends": str(path), "kernels": parts}), encoding="utf-8")
        target = load_target(file)
        return sum(executed(target, name) for name in parts)


def main() -> None:
    os.environ["ASMLOOM_SCHEDULER"] = "list"
    for name in KERNELS:
        cells = []
        for path in (EXAMPLE / f"{isa}.toml" for isa in ISAS):
            target = load_target(path)
            separate = apart(path, target.document.data["kernels"][name])
            cells.append(f"{executed(target, name):,} / {separate:,}")
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
