"""Tunes a target that makes no choices, and compares its library with the shipped one.

The folder keeps the run, so a second call goes on from there. With no minutes, it only compares.
"""

import argparse
import contextlib
import tempfile
import time
from pathlib import Path

import asmloom
from asmloom.generator.host import is_host
from asmloom.generator.provisions import machine_of
from asmloom.generator.target import load_target
from asmloom.schemes.table import DEFAULT
from asmloom.tuning.tune.judges import judge_for
from asmloom.tuning.tune.library import Libraries, Library
from asmloom.tuning.tune.points import Points
from asmloom.tuning.workers import Workers, local_workers

BARE = "bare"


def library_of(name: str, scratch: Path, workers: Workers) -> Library:
    target = load_target(name)
    points = Points(target, scratch / "points", workers, deadline=0)
    (folder := scratch / name).mkdir()
    return Libraries(target, (DEFAULT.folder,), points, folder).library({})


def tune(minutes: float, jobs: int | None) -> None:
    began = time.monotonic()

    def report(text: str) -> None:
        print(f"{time.monotonic() - began:6.0f} s  {text}", flush=True)

    result = asmloom.tune(BARE, seconds=60 * minutes, jobs=jobs, on_progress=report)
    report(f"{result.time:.3f} of the time that it took at the start")


def compare(shipped: str, jobs: int | None) -> None:
    with tempfile.TemporaryDirectory() as scratch, local_workers(jobs) as workers:
        theirs, ours = (library_of(name, Path(scratch), workers) for name in (shipped, BARE))
        judge = judge_for(theirs.target, is_host(machine_of(theirs.target)), workers)
        print(f"{judge.ratio(theirs, ours):.3f} of {shipped}'s time, {judge.method}")
        print(f"{ours.code_bytes:,} bytes of code against {theirs.code_bytes:,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", help="a shipped target for one core")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(options.folder):
        if not (file := Path(f"{BARE}.toml")).exists():
            core = load_target(options.target).settings.core
            file.write_text(f'extends = "common/mldsa"\ncore = "{core}"\n', encoding="utf-8")
        if options.minutes:
            tune(options.minutes, options.jobs)
        compare(options.target, options.jobs)


if __name__ == "__main__":
    main()
