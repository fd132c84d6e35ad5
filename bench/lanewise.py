"""Prints the modelled cycles of the lane-wise and sampling kernels.

    python bench/lanewise.py FOLDER           # this tree against the checkout in FOLDER
    python bench/lanewise.py --without-steps  # search against the steps that the recipes give

Against a checkout, a kernel counts as often as that checkout's library calls it in one of each
operation, at each parameter set. Calls are counted in an emulator, and kept in FOLDER.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import linear_regression
from typing import Any

from asmloom.arguments import load
from asmloom.building import compiled
from asmloom.generator.files import write_files
from asmloom.generator.pipeline import schedule_kernel
from asmloom.generator.plan.lanewise.lanewise import Lanewise
from asmloom.generator.provisions import machine_of
from asmloom.generator.target import Target
from asmloom.proof import laid_out
from asmloom.schemes.libraries import generate_all, generated_kernels, library_project
from asmloom.schemes.options import Options
from asmloom.schemes.table import schemes_of
from asmloom.tuning.measure.modelled import Operations

TARGETS = "zen3", "icelake", "cortex-a55", "cortex-m4"
RUNS = 4  # at least, of an operation whose attempts vary
SCHEMES = "ml-dsa", "ml-kem"
EMULATED = "cortex-a55"  # it has the driver of the x86 targets, which the emulator cannot run
# Where a target samples a whole polynomial in one call: the kernels that others call instead.
RUN, RUN_BLOCKS = "sample_uniform_run", 5
BY_BLOCK = "sample_uniform", "candidates_block", "candidates_tail"


def lanewise_kernels(target: Target) -> list[str]:
    kinds = "lanewise", "sample"
    return [name for name in generated_kernels(target) if target.kernels[name].kind in kinds]


def stored_cycles(name: str, scheme: str) -> dict[str, float]:
    target = load(name, scheme)
    return {kernel: schedule_kernel(target, kernel).cycles for kernel in lanewise_kernels(target)}


def emulated_calls(target: Target) -> Counter[str]:
    calls: Counter[str] = Counter()
    with laid_out({}) as folder:
        project = library_project(target, generate_all(target), Options())
        write_files(folder, compiled(target, project))
        for parameter_set in schemes_of(target)[0].workload.modelled:
            for counts in _calls_by_operation(Operations(folder, target, parameter_set)):
                calls.update(counts)
    return calls


def _calls_by_operation(operations: Operations) -> Iterator[Counter[str]]:
    operations.program.watch_alignment(False)
    names = {s.address: n.removeprefix("asmloom_") for n, s in operations.program.functions.items()}
    for operation, call in operations.calls.items():
        counts: list[Counter[str]] = []
        attempts: list[int] = []
        while not counts or (call.attempts and (len(counts) < RUNS or len({*attempts}) == 1)):
            trace = operations.run(operation, len(counts))
            runs = trace.runs().items()
            counts.append(Counter({names[b.address]: n for b, n in runs if b.address in names}))
            attempts += [operations.attempts(operation, trace)] if call.attempts else []
        if call.attempts:  # read the mean off a fitted line
            for name in {name for count in counts for name in count}:
                slope, start = linear_regression(attempts, [count[name] for count in counts])
                counts[0][name] = round(start + slope * call.attempts.mean)
        yield counts[0]


def calls_of(name: str, scheme: str) -> Counter[str]:
    target = load(name, scheme)
    if machine_of(target).isa.disassembly:
        return emulated_calls(target)
    stand_in = load(EMULATED, scheme)
    settings = stand_in.settings.model_copy(update={"library": target.library})
    calls = emulated_calls(replace(stand_in, settings=settings))
    if RUN in generated_kernels(target):
        calls[RUN] = sum(calls.pop(kernel, 0) for kernel in BY_BLOCK) // RUN_BLOCKS
    return calls


def baseline(folder: Path, name: str, scheme: str) -> dict[str, Any]:
    """This script, run on the package in `folder`."""
    if not (kept := folder / f"lanewise-{name}-{scheme}.json").exists():
        command = [sys.executable, str(Path(__file__).resolve()), "--record", name, scheme]
        environment = os.environ | {"PYTHONPATH": str(folder / "src")}
        kept.write_bytes(subprocess.check_output(command, cwd=folder, env=environment))
    return dict(json.loads(kept.read_bytes()))


def compare_with(folder: Path, name: str, verbose: bool) -> None:
    rows = []
    for scheme in SCHEMES:
        old, new = baseline(folder, name, scheme), stored_cycles(name, scheme)
        for kernel, cycles in old["cycles"].items():
            # A kernel that is gone has given its work to another, and counts as unchanged.
            rows.append((kernel, old["calls"].get(kernel, 0), cycles, new.get(kernel, cycles)))
    before, after = (sum(row[1] * row[column] for row in rows) for column in (2, 3))
    print(f"| `{name}` | {before:,.0f} | {after:,.0f} | {1 - after / before:.1%} |", flush=True)
    for kernel, calls, was, now in sorted(rows, key=lambda row: -row[1] * row[3]) * verbose:
        print(f"  {kernel:24} {calls:5} calls {was:7.1f} {now:7.1f} {calls * now / before:6.1%}")


def without_steps(name: str, verbose: bool) -> None:
    ratios = {}
    for scheme in SCHEMES:
        target = load(name, scheme)
        for kernel in lanewise_kernels(target):
            given, found = (_fresh_cycles(target, kernel, keeps) for keeps in (True, False))
            ratios[kernel] = found / given
            if verbose:
                print(f"  {kernel:24} {given:7.1f} {found:7.1f} {found / given:.2f}", flush=True)
    faster, worst = sum(ratio < 1 for ratio in ratios.values()), max(ratios, key=ratios.__getitem__)
    within = sum(ratio <= 1.05 for ratio in ratios.values())
    print(f"| `{name}` | {len(ratios)} | {within} | {faster} | `{worst}`, {ratios[worst]:.2f} |")


def _fresh_cycles(target: Target, kernel: str, keeps_steps: bool) -> float:
    """With nothing stored, and the quick scheduler."""
    recipes = target.settings.recipes
    if not keeps_steps:
        bare = {"steps": None}
        recipes = {
            name: recipe.model_copy(
                update=bare | {"isa": {k: v.model_copy(update=bare) for k, v in recipe.isa.items()}}
            )
            for name, recipe in recipes.items()
        }
    table = target.kernels[kernel]
    assert isinstance(table, Lanewise)
    pipeline = 0.5 if table.pipeline == "slothy" else table.pipeline
    listed = table.model_copy(update={"scheduler": "list", "pipeline": pipeline})
    settings = target.settings.model_copy(update={"recipes": recipes})
    alone = replace(target, settings=settings, kernels={kernel: listed})
    return schedule_kernel(alone, kernel, []).cycles


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("folder", nargs="?", type=Path)
    mode.add_argument("--without-steps", action="store_true")
    mode.add_argument("--record", nargs=2, help=argparse.SUPPRESS)
    parser.add_argument("--target", action="append", help="by default " + ", ".join(TARGETS))
    parser.add_argument("--verbose", action="store_true", help="add a line for each kernel")
    options = parser.parse_args()
    if record := options.record:
        json.dump({"cycles": stored_cycles(*record), "calls": calls_of(*record)}, sys.stdout)
    elif options.folder:
        print("| Target | Before | Now | Fewer |\n|---|--:|--:|--:|")
        for name in options.target or TARGETS:
            compare_with(options.folder.resolve(), name, options.verbose)
    else:
        print("| Target | Kernels | Within 5% | Faster | Slowest |\n|---|--:|--:|--:|---|")
        for name in options.target or TARGETS:
            without_steps(name, options.verbose)


if __name__ == "__main__":
    main()
