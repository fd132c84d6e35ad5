"""Runs the properties on fresh inputs for a given time, and records each distinct failure."""

import argparse
import os
import resource
import sys
import time
import traceback
from collections import Counter
from contextlib import chdir, suppress
from pathlib import Path
from pprint import pformat
from tempfile import TemporaryDirectory

from generator.properties import PROPERTIES, TooSlow
from hypothesis import HealthCheck, Phase, given, seed, settings

MEMORY_BYTES = 8 << 30  # so that a runaway is a MemoryError
TURN_SECONDS = 10
SHARES = {"targets": 5, "models": 3}  # of time, where it is not 1


class TurnOver(KeyboardInterrupt):
    """Hypothesis lets it through, and does not try the input again."""


def signature(error):
    """The error's type, and the innermost line of ours that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    last = [f for f in frames if "asmloom" in Path(f.filename).parts[-5:-1]][-1:] or frames[-1:]
    return f"{type(error).__name__}-{Path(last[0].filename).stem}-{last[0].lineno}"


def take_turn(name, number, until, findings, tally):
    @seed(number)
    @settings(
        max_examples=10**9,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(PROPERTIES[name].inputs)
    def attempt(case):
        try:
            tally["accepted" if PROPERTIES[name].accepts(case) else "refused"] += 1
        except (Exception, TooSlow) as error:
            tally["failed"] += 1
            if not (record := findings / f"{name}-{signature(error)}.txt").exists():
                record.write_text(f"{traceback.format_exc()}\n{pformat(case)}\n", encoding="utf-8")
                print(f"found {record}", flush=True)
        if time.monotonic() > until:
            raise TurnOver

    with suppress(TurnOver):
        attempt()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, required=True)
    parser.add_argument("--findings", type=Path, required=True, help="a folder for failures")
    parser.add_argument("--seed", type=int, default=int(time.time()))
    parser.add_argument("--only", nargs="+", choices=PROPERTIES, default=list(PROPERTIES))
    options = parser.parse_args()
    (findings := options.findings.resolve()).mkdir(parents=True, exist_ok=True)
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))

    began, number = time.monotonic(), options.seed
    end, tallies = began + options.seconds, {name: Counter() for name in options.only}
    with TemporaryDirectory() as folder, chdir(folder):
        os.environ["ASMLOOM_CACHE"] = str(Path(folder, "proofs"))
        while time.monotonic() < end:
            for name, tally in tallies.items():
                until = min(time.monotonic() + TURN_SECONDS * SHARES.get(name, 1), end)
                take_turn(name, number, until, findings, tally)
                print(f"{time.monotonic() - began:.0f} s, seed {number}, {name}: {dict(tally)}")
                sys.stdout.flush()
            number += 1
    total = sum(tallies.values(), Counter())
    print(f"{total.total()} cases, {time.process_time():.0f} s of processor time: {dict(total)}")
    sys.exit(1 if total["failed"] else 0)


if __name__ == "__main__":
    main()
