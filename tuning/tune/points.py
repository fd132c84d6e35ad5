"""Plans and list-schedules a kernel under some choices, and keeps the result. Nothing is proved."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import wait
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import monotonic

from pydantic import TypeAdapter, ValidationError

from ...generator.contract import Contract
from ...generator.draft import lower_bound_of
from ...generator.errors import InputError
from ...generator.files import read_text, write_files
from ...generator.pipeline import PREFIX, schedule_kernel, stored_files
from ...generator.schedule import store
from ...generator.target import Target
from ...schemes.libraries import kernels_of
from ...schemes.requirements import require_meanings
from ...schemes.table import schemes_of
from ..explore.evaluate import RECORD, Figures, figures_of
from ..explore.sweep import setting_of
from ..explore.variants import Choices, varied
from ..measure.kernels import Candidate
from ..workers import Workers


@dataclass(frozen=True)
class Sketch:
    """Without figures, it was refused, or its bound alone ruled it out."""

    bound: float | None = None  # of one that was planned
    figures: Figures | None = None
    contract: Contract | None = None

    def is_open(self, ceiling: float) -> bool:
        return self.figures is None and self.bound is not None and self.bound <= ceiling


_SKETCHES = TypeAdapter(Sketch)


@dataclass(frozen=True)
class Point:
    kernel: str
    choices: Choices
    folder: Path
    sketch: Sketch

    @property
    def schedule(self) -> Path:
        return self.folder / (self.kernel + store.SUFFIX)

    @property
    def candidate(self) -> Candidate:
        assert self.sketch.contract
        assembly = read_text(self.folder / f"{self.kernel}.S")
        return self.sketch.contract, PREFIX + self.kernel, assembly


class Points:
    """Each is stored under all that decides it, so a later run finds it."""

    def __init__(self, target: Target, folder: Path, workers: Workers, deadline: float) -> None:
        self._setting, self._folder = setting_of(target, ignoring={"library"}), folder
        self.workers, self._deadline = workers, deadline

    def folder_of(self, target: Target, name: str) -> Path:
        table = target.kernels[name].model_dump_json(exclude={"portable", "scheduler"})
        digest = hashlib.sha256(f"{self._setting}{name}{table}".encode()).hexdigest()
        return self._folder / digest[:16]

    def evaluate(
        self, target: Target, name: str, choices: Sequence[Choices], ceiling: float
    ) -> list[Point]:
        """Those that have figures. One whose bound is above `ceiling` is not even scheduled."""
        places, running = {}, {}
        for one in choices:
            try:
                variant = varied(target, name, one)
            except InputError:
                continue
            places[folder := self.folder_of(variant, name)] = one
            if not (known := _recalled(folder)) or known.is_open(ceiling):
                running[self.workers.submit(partial(sketch, variant, name, ceiling))] = folder
        finished, late = wait(running, max(0, self._deadline - monotonic()))
        for future in late:
            future.cancel()
        for future in finished:
            if not future.cancelled() and not future.exception():
                write_files(running[future], future.result())
        sketches = ((folder, _recalled(folder)) for folder in places)
        return [
            Point(name, places[f], f, found) for f, found in sketches if found and found.figures
        ]


def sketch(target: Target, name: str, ceiling: float) -> dict[str, str]:
    """The files of a point's folder. This may run on another machine."""
    files: dict[str, str] = {}
    try:
        contract, bound = lower_bound_of(target, name)
        require_meanings(target, kernels_of(schemes_of(target)), {name: contract}, ranges=True)
        found = Sketch(bound)
        if bound <= ceiling:
            kernel = schedule_kernel(target, name, stored=())
            files = stored_files(target, kernel)
            found = Sketch(bound, figures_of(target, kernel, files[f"{name}.S"]), contract)
    except InputError:
        found = Sketch()
    return files | {RECORD: _SKETCHES.dump_json(found).decode()}


def _recalled(folder: Path) -> Sketch | None:
    try:
        return _SKETCHES.validate_json((folder / RECORD).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
