"""Holds the best library so far. One replaces it only when it is judged better, and proved."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from ...generator import generate
from ...generator.files import locked, write_files
from ...generator.pipeline import stored_files
from ...generator.progress import Progress
from ...generator.schedule import store
from ...generator.search.store import SUFFIX as STEPS_SUFFIX
from ...schemes.libraries import generate_all
from ..editing import Changes, write_changes
from ..explore.evaluate import Faults
from ..measure.significance import MINIMUM_GAIN
from .judges import Judge
from .library import Library

REJECTED = "rejected.json"
_RATIOS = TypeAdapter(dict[str, float])
LEAST_GAIN = 0.0002  # by the model, for which a library may grow


@dataclass(frozen=True)
class Limits:
    code_bytes: int | None = None
    stack_bytes: int | None = None


@dataclass(frozen=True)
class Gain:
    changes: dict[str, object]  # by dotted key of the target
    time: float  # of the whole library, relative to what it was before


class Keeper:
    def __init__(
        self,
        best: Library,
        judge: Judge,
        limits: Limits,
        faults: Faults,
        folder: Path,
        on_progress: Progress,
    ) -> None:
        self.best, self.judge, self.limits, self._faults = best, judge, limits, faults
        self._folder, self._on_progress = folder, on_progress
        self.gains: list[Gain] = []
        self._rejected: dict[str, float] = {}
        with suppress(FileNotFoundError, ValidationError):
            self._rejected = _RATIOS.validate_json((folder / REJECTED).read_bytes())

    def excess(self, library: Library) -> tuple[int, int]:
        """Bytes of code and of stack beyond the limits."""
        code, stack = self.limits.code_bytes, self.limits.stack_bytes
        return (
            0 if code is None else max(0, library.code_bytes - code),
            0 if stack is None else max(0, (self.judge.stack_bytes(library) or 0) - stack),
        )

    def rejected_at(self, library: Library) -> float | None:
        """Its time relative to the best one's, if it was offered in vain."""
        return self._rejected.get(self._trial(library))

    def offer(self, library: Library) -> bool:
        if library.digest == self.best.digest or self.rejected_at(library):
            return False
        ratio = self.judge.ratio(self.best, library)
        if self._is_better(library, ratio):
            self._on_progress("proving a better library")
            if not self._faults(library.sources):
                self.keep(library, ratio)
                return True
        self._rejected[self._trial(library)] = ratio
        write_files(self._folder, {REJECTED: json.dumps(self._rejected)})
        return False

    def keep(self, library: Library, ratio: float) -> None:
        """The schedules go first, so that a kill leaves a target that replays."""
        before, target = self.best.changes, library.target
        changes = {k: v for k, v in library.changes.items() if k not in before or before[k] != v}
        old = self.best.kernels
        self.store(library, (n for n, k in library.kernels.items() if k is not old.get(n)))
        write_changes(target, changes)
        if old.keys() - library.kernels.keys():
            for part in generate_all(target):
                generate.store(part, only_new=False)  # which removes those that are used no more
        self.best = library
        self.gains.append(Gain(changes, ratio))
        self._on_progress(f"kept, at {ratio:.1%} of the time: {described(changes)}")

    def confirm(self, library: Library, stored: Iterable[str]) -> bool:
        """Of one whose kernels were stored as better alone. If it is worse, they are put back."""
        noise = MINIMUM_GAIN if self.judge.method == "measured" else 0
        excesses = zip(self.excess(self.best), self.excess(library), strict=True)
        if self.judge.ratio(self.best, library) > 1 + noise or any(b > a for a, b in excesses):
            self.store(self.best, stored)
            return False
        self.best = library
        return True

    def store(self, library: Library, names: Iterable[str]) -> None:
        target = library.target
        with locked(folder := target.workspace.out(target.name)):
            for name in names:
                files, steps = stored_files(target, library.kernels[name]), name + STEPS_SUFFIX
                is_stale = steps not in files and (folder / steps).exists()
                store.write(folder, files, [folder / steps] if is_stale else [])

    def _is_better(self, library: Library, ratio: float) -> bool:
        was, now = self.excess(self.best), self.excess(library)
        if was != now:
            return all(after <= before for before, after in zip(was, now, strict=True))
        if ratio > 1 or self.judge.method == "measured":
            return ratio < 1
        old, new = ((x.code_bytes, self.judge.stack_bytes(x) or 0) for x in (self.best, library))
        return ratio < 1 - LEAST_GAIN or (new != old and sum(new) < sum(old))

    def _trial(self, library: Library) -> str:
        return f"{self.best.digest} {library.digest} {self.judge.method} {self.limits}"


def described(changes: Changes) -> str:
    return ", ".join(f"{key} = {json.dumps(value)}" for key, value in changes.items())
