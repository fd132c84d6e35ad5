"""Prints what `leakage = "strict"` adds to signing, for each target that is named.

    python bench/strict.py TARGET...

A target that this machine runs is measured, as in choices.py. An Arm core elsewhere is modelled.
"""

import argparse

from choices import FOLDER, SIGNATURE_BYTES, build, measure, pin

import asmloom
from asmloom.generator.host import can_run
from asmloom.generator.target import load_target
from asmloom.tuning.measure.modelled import Estimate

POLICIES = ("default", "strict")


def description(target: str, policy: str) -> str:
    return f'extends = "{target}"\nscheduler = "list"\nlibrary.leakage = "{policy}"\n'


def measured(target: str) -> list[float]:
    libraries = [build(f"{target}-{policy}", description(target, policy)) for policy in POLICIES]
    pin()
    times = (measure(libraries, name) for name in SIGNATURE_BYTES)
    return [strict / default for (_, default, _), (_, strict, _) in times]


def modelled(target: str) -> list[float]:
    def signing(policy: str) -> list[int]:
        path = FOLDER / f"{target}-{policy}.toml"
        path.write_text(description(target, policy), encoding="utf-8")
        estimates = (e for e in asmloom.bench(path) if isinstance(e, Estimate))
        return [e.modelled_cycles for e in estimates if e.operation == "sign"]

    return [strict / default for default, strict in zip(*map(signing, POLICIES), strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="+")
    FOLDER.mkdir(parents=True, exist_ok=True)
    for target in parser.parse_args().targets:
        machine = load_target(target).machine
        method = modelled if machine and not can_run(machine) else measured
        cells = " | ".join(f"{ratio - 1:+.0%}" for ratio in method(target))
        print(f"| `{target}` | {method.__name__} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
