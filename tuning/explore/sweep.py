"""Evaluates a sweep's points within a budget. Each is stored as it ends, and proved only once."""

import hashlib
import os
import shlex
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from itertools import chain, islice
from pathlib import Path
from statistics import median

from pydantic import ValidationError

from ...generator.files import Workspace, locked, read_text, write_files
from ...generator.host import can_run, processor_name
from ...generator.ownership import require_marked
from ...generator.pipeline import PREFIX
from ...generator.progress import Progress
from ...generator.provisions import machine_of
from ...generator.target import Target
from ...generator.tools import tools_for
from ..measure.kernels import Candidate, time_kernels
from ..measure.significance import quiet, ratios
from ..workers import Workers
from .evaluate import RECORD, RECORDS, Faults, Record, evaluate, failure
from .order import covering_then_refining
from .results import CSV, JSON, PAGE, Point, Status, Sweep, with_front, write_results
from .variants import Choices, present, varied

PRESENT = "points/present"  # point 0: the target as it stands, with its stored schedules
TIMED_TOGETHER = 24
TIMING_SECONDS, LARGEST_TIMING_FRACTION = 0.15, 0.2  # kept back for a point, and of the budget


def fingerprint(workspace: Workspace) -> str:
    """Of all but the target that a point depends on."""
    _, package = workspace.folders(".")
    parts = "generator", "schemes", "tuning", "verify"
    code = (path for part in parts for path in (package / part).rglob("*.py"))
    templates = (path for root in workspace.folders("templates") for path in root.rglob("*.jinja"))
    contents = sorted({path.read_bytes() for path in (*code, *templates)})
    return hashlib.sha256(b"\0".join(contents)).hexdigest()


def setting_of(target: Target, ignoring: Collection[str] = ()) -> str:
    """All that a point depends on, but for its kernel's own table."""
    apart = {"description", "extends", "kernels", "defaults", "schemes", *ignoring}
    shared = target.settings.model_dump(exclude=apart)
    return repr((fingerprint(target.workspace), target.name, shared, target.machine))


def default_folder(target: Target, name: str) -> Path:
    return target.workspace.root / "sweeps" / target.name / name


def sweep(
    target: Target,
    name: str,
    points: Sequence[Choices],
    output: Path | None,
    deadline: float,
    faults: Faults,
    workers: Workers,
    *,
    measure: bool,
    on_progress: Progress,
) -> Sweep:
    tools_for(target)  # a missing assembler is no fault of a point
    folder = output or default_folder(target, name)
    require_marked(folder / JSON, "asmloom adopt", folder / CSV, folder / PAGE)
    timed = measure and can_run(machine_of(target))
    left = deadline - time.monotonic()
    kept_back = timed * min(TIMING_SECONDS * (len(points) + 10), LARGEST_TIMING_FRACTION * left)
    places, own = _places(target, name, points), varied(target, name, {})

    on_progress(f"{name}: proving it as it stands")
    write_files(folder / PRESENT, evaluate(own, name, faults, stored=None))
    records = {place: record for place in places if (record := _record(folder, place))}
    cycles = {place: record.figures.cycles for place, record in records.items() if record.figures}
    waiting = _in_order(places, records, cycles)
    calls = ((p, partial(evaluate, varied(target, name, places[p]), name, faults)) for p in waiting)
    done = len(cycles)
    on_progress(f"{name}: {done} of {len(places)} points")
    for place, result in _finished(calls, workers, deadline - kept_back):
        try:
            files = result.result()
        except Exception as error:
            files = failure(f"{type(error).__name__}: {error}")
        write_files(folder / place, files)
        if figures := RECORDS.validate_json(files[RECORD]).figures:
            cycles[place] = figures.cycles
        on_progress(f"{name}: {(done := done + 1)} of {len(places)} points")

    keys = dict.fromkeys(key for choices in points for key in choices)
    everything = {PRESENT: present(target, name, keys)} | places
    rows = [_point(n, *entry, folder) for n, entry in enumerate(everything.items())]
    proved = [row.folder for row in rows if row.figures]
    ticks = _ticks(target, name, folder, proved, deadline, on_progress) if timed else {}
    processor = processor_name() if ticks else None
    found = Sweep(
        target=target.name,
        kernel=name,
        core=machine_of(target).name,
        measured_on=processor,
        folder=os.path.relpath(folder),
        adopting=_adopting(target, name, output),
        points=with_front(rows, ticks),
    )
    with locked(folder):
        write_results(found, folder, target.workspace)
    return found


def _adopting(target: Target, name: str, output: Path | None) -> str:
    here = target.workspace.root.resolve() == Path.cwd()
    named = target.name if here else os.path.relpath(target.document.path)
    folder = ["--output", str(output)] if output else []
    return shlex.join(["asmloom", "adopt", named, "--kernel", name, *folder, "--point"])


def _places(target: Target, name: str, points: Sequence[Choices]) -> dict[str, Choices]:
    """Each point's folder is named by all that decides it, so another sweep can share it."""
    setting = setting_of(target) + name
    places: dict[str, Choices] = {}
    for choices in points:
        table = varied(target, name, choices).kernels[name].model_dump_json()
        digest = hashlib.sha256((setting + table).encode()).hexdigest()[:16]
        places.setdefault(f"points/{digest}", choices)
    return places


def _in_order(
    places: Mapping[str, Choices], records: Mapping[str, Record], cycles: Mapping[str, float]
) -> Iterator[str]:
    """`cycles` grows as points are proved.

    A failure may have been a crash or a time-out, so it gets another try, after the untried.
    """
    failed = [place for place in records if place not in cycles]
    untried = {place: choices for place, choices in places.items() if place not in records}
    return chain(covering_then_refining(untried, {p: places[p] for p in records}, cycles), failed)


def _finished(
    calls: Iterator[tuple[str, Callable[[], dict[str, str]]]], workers: Workers, deadline: float
) -> Iterator[tuple[str, Future[dict[str, str]]]]:
    """Only as many are under way as there are workers, which keeps memory flat."""
    running: dict[Future[dict[str, str]], str] = {}
    while (left := deadline - time.monotonic()) > 0:
        for place, call in islice(calls, workers.count - len(running)):
            running[workers.submit(call)] = place
        if not running:
            return
        for future in wait(running, left, FIRST_COMPLETED).done:
            yield running.pop(future), future


def _record(folder: Path, place: str) -> Record | None:
    try:
        return RECORDS.validate_json((folder / place / RECORD).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def _point(number: int, place: str, choices: Choices, folder: Path) -> Point:
    if record := _record(folder, place):
        status: Status = "proved" if record.figures else "failed"
        return Point(number, choices, status, record.reason, place, record.figures)
    return Point(number, choices, "pending", "the budget ran out; run the sweep again", place)


def _ticks(
    target: Target,
    name: str,
    folder: Path,
    places: Sequence[str],
    deadline: float,
    on_progress: Progress,
) -> dict[str, float]:
    """Each batch is timed against the first point, which cancels the machine's moods."""

    def candidate(place: str) -> Candidate:
        record = _record(folder, place)
        assert record and record.contract
        return record.contract, PREFIX + name, read_text(folder / place / f"{name}.S")

    relative: dict[str, float] = {}
    references = []
    for start in range(0, len(places), TIMED_TOGETHER):
        if time.monotonic() > deadline:
            break
        on_progress(f"{name}: timed {start} of {len(places)} points")
        batch = places[start : start + TIMED_TOGETHER]
        candidates = [*map(candidate, (places[0], *batch))]
        reference, *samples = quiet(time_kernels(candidates, workspace=target.workspace))
        references.append(reference.median)
        relative |= {p: median(ratios(s, reference)) for p, s in zip(batch, samples, strict=True)}
    return {place: round(ratio * min(references), 1) for place, ratio in relative.items()}
