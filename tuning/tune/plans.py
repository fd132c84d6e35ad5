"""One kernel's search for a better plan: from its best points so far, to those beside them."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest
from statistics import median
from time import monotonic

from ...generator.errors import InputError
from ...generator.target import Target
from ..explore.evaluate import Figures
from ..explore.variants import Choices, completed, present, varied
from ..measure.kernels import Candidate, time_kernels
from ..measure.significance import quiet, ratios
from .moves import moves
from .points import Point, Points

CENTRES = 3  # points whose neighbours are all tried before the search ends
POINTS_A_WORKER = 4  # in a step
TIMED_SLACK = 1.15  # a processor may favour what the model thinks this much slower
TIMED_GAIN = 0.01  # less is noise
STACK_WEIGHT = 4  # a byte of stack counts for so many of code


@dataclass(frozen=True)
class Found:
    point: Point
    time: float  # relative to the kernel as it stands
    growth: int  # in bytes of code


def weighted_bytes(figures: Figures) -> int:
    return figures.code_bytes + figures.table_bytes + STACK_WEIGHT * figures.stack_bytes


class PlanSearch:
    def __init__(
        self, target: Target, name: str, own: Figures, timed_against: Candidate | None
    ) -> None:
        """`own` describes the kernel as it stands. Given its code too, points are timed here."""
        self.name, self.seconds = name, 0.0
        self._target, self._own, self._reference = target, own, timed_against
        self._found: list[Found] = []
        self._tried: set[str] = set()
        self._hints: list[Choices] = [{}]

    def suggest(self, choices: Choices) -> None:
        """What served a kernel of the same kind, as far as this one has those choices."""
        own = {key for axis in moves(self._target, self.name) for move in axis for key in move}
        shared = {key: value for key, value in choices.items() if key in own}
        self._hints.append(completed(self._target, self.name, shared))

    def forget(self, found: Found) -> None:
        self._found.remove(found)

    def step(self, points: Points, price: float, shrinking: bool) -> bool:
        """Whether there was anything left to try. `price` is of a byte, in the kernel's time."""
        began = monotonic()
        untried = (one for one in self._candidates(price) if self._is_new(one))
        if not (batch := list(islice(untried, POINTS_A_WORKER * points.workers.count))):
            return False
        ceiling = math.inf if shrinking else self._ceiling()
        self._record(points.evaluate(self._target, self.name, batch, ceiling))
        self.seconds += monotonic() - began
        return True

    def best(self, price: float, shrinking: bool) -> Found | None:
        """One that beats the kernel as it stands.

        It may be slower alone if `shrinking`, or on a processor, whose caches reward small code.
        """
        timed = self._reference is not None
        allowed = (
            f for f in self._found if f.point.choices and (shrinking or timed or f.time <= 1)
        )
        found = min(allowed, key=lambda found: self.cost(found, price), default=None)
        return found if found and self.cost(found, price) < 1 - TIMED_GAIN * timed else None

    def cost(self, found: Found, price: float) -> float:
        assert found.point.sketch.figures
        added = weighted_bytes(found.point.sketch.figures) - weighted_bytes(self._own)
        return found.time + price * added

    def _ceiling(self) -> float:
        figures = (found.point.sketch.figures or self._own for found in self._found)
        fewest = min(one.cycles for one in (self._own, *figures))
        return fewest * (TIMED_SLACK if self._reference else 1.02)

    def _candidates(self, price: float) -> Iterator[Choices]:
        ranked = sorted(self._found, key=lambda found: self.cost(found, price))
        centres = [found.point.choices for found in ranked[:CENTRES]] or [{}]
        yield from self._hints
        yield from (centres[0] | hint for hint in self._hints)
        yield self._combined(ranked, price)
        for centre in centres:
            yield from neighbours(self._target, self.name, centre)

    def _combined(self, ranked: list[Found], price: float) -> Choices:
        """Every change that gained by itself, the best having the last word."""
        start = min((self.cost(f, price) for f in ranked if not f.point.choices), default=1)
        gains = [found.point.choices for found in ranked if self.cost(found, price) < start]
        merged = {key: value for choices in reversed(gains) for key, value in choices.items()}
        return completed(self._target, self.name, merged)

    def _is_new(self, choices: Choices) -> bool:
        key = repr(sorted(changed(self._target, self.name, choices).items()))
        is_new = key not in self._tried
        self._tried.add(key)
        return is_new

    def _record(self, points: list[Point]) -> None:
        figures = [point.sketch.figures for point in points if point.sketch.figures]
        times = [one.cycles / self._own.cycles for one in figures]
        if self._reference and points:
            candidates = [self._reference, *(point.candidate for point in points)]
            own, *samples = quiet(time_kernels(candidates, workspace=self._target.workspace))
            times = [median(ratios(one, own)) for one in samples]
        size = self._own.code_bytes + self._own.table_bytes
        for point, time, one in zip(points, times, figures, strict=True):
            self._found.append(Found(point, time, one.code_bytes + one.table_bytes - size))


def changed(target: Target, name: str, choices: Choices) -> Choices:
    """Without what the target says already."""
    own = present(target, name, choices)
    return {key: value for key, value in choices.items() if value != own[key]}


def neighbours(target: Target, name: str, centre: Choices) -> Iterable[Choices]:
    """The axes take turns, so that a short search tries some of each."""
    with suppress(InputError):
        turns = zip_longest(*moves(varied(target, name, centre), name))
        return [centre | move for turn in turns for move in turn if move]
    return []


def workable(target: Target, name: str, points: Points) -> Point | None:
    """For a kernel whose own choices do not suit the core: some others that do."""
    near, size = list(neighbours(target, name, {})), points.workers.count
    for start in range(0, len(near), size):
        if found := points.evaluate(target, name, near[start : start + size], math.inf):
            return found[0]
    return None
