"""Three ways to say how fast a whole library is, and where its time goes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from statistics import geometric_mean
from typing import Literal, Protocol

from ...generator.host import can_run
from ...generator.pipeline import PREFIX
from ...generator.provisions import machine_of
from ...generator.target import Target
from ...schemes.table import schemes_of
from ..measure.estimators import Estimator, estimator_for
from ..measure.modelled import Estimate
from ..measure.operations import sampled_shares
from ..measure.paired import deepest_stack, time_libraries
from ..measure.significance import compare
from ..measure.simulated import simulate_operations
from ..workers import Workers
from .library import Library

Method = Literal["measured", "simulated", "modelled", "modelled kernels"]


class Judge(Protocol):
    """Every operation of every parameter set counts alike."""

    method: Method

    def shares(self, library: Library) -> Mapping[str, float]:
        """Of the time, by kernel."""

    def stack_bytes(self, library: Library) -> int | None:
        """Of the deepest operation, if that can be known."""

    def ratio(self, old: Library, new: Library) -> float:
        """Of the new one's time to the old one's. A gain that may be luck counts as none."""


def judge_for(target: Target, measure: bool, workers: Workers) -> Judge:
    if measure:
        return Timed()
    if not (estimate := estimator_for(machine_of(target))):
        return Summed()
    return Traced(workers, estimate, "simulated" if estimate is simulate_operations else "modelled")


class Timed:
    """On this processor, in pairs."""

    method: Method = "measured"

    def __init__(self) -> None:
        self._shares: dict[str, Mapping[str, float]] = {}
        self._stacks: dict[str, int] = {}

    def shares(self, library: Library) -> Mapping[str, float]:
        if library.digest not in self._shares:
            profiles = [p for one in library.by_scheme for p in sampled_shares(library.built, one)]
            self._shares[library.digest] = _by_kernel(library, profiles)
        return self._shares[library.digest]

    def stack_bytes(self, library: Library) -> int | None:
        if library.digest not in self._stacks:
            deepest = deepest_stack(library.built, library.objects, library.target)
            self._stacks[library.digest] = deepest
        return self._stacks[library.digest]

    def ratio(self, old: Library, new: Library) -> float:
        sides = [(one.built, one.objects) for one in (old, new)]
        verdict = compare(*time_libraries(sides, new.target))
        return 1 - verdict.gain if verdict.faster or verdict.gain < 0 else 1


@dataclass
class Traced:
    """By pricing an emulator's trace, or by a simulator's own count."""

    workers: Workers
    estimate: Estimator
    method: Method

    def __post_init__(self) -> None:
        self._known: dict[str, list[Estimate]] = {}

    def shares(self, library: Library) -> Mapping[str, float]:
        profiles = [
            {PREFIX + function: n / one.modelled_cycles for function, n in one.profile.items()}
            for one in self._estimates(library)
        ]
        return _by_kernel(library, profiles)

    def stack_bytes(self, library: Library) -> int | None:
        return max(one.stack_bytes for one in self._estimates(library))

    def ratio(self, old: Library, new: Library) -> float:
        pairs = zip(self._estimates(old), self._estimates(new), strict=True)
        return geometric_mean(after.modelled_cycles / was.modelled_cycles for was, after in pairs)

    def _estimates(self, library: Library) -> list[Estimate]:
        if library.digest not in self._known:
            futures = [
                self.workers.submit(partial(self.estimate, library.built, target, [name]))
                for target in library.by_scheme
                for name in schemes_of(target)[0].workload.modelled
            ]
            self._known[library.digest] = [one for future in futures for one in future.result()]
        return self._known[library.digest]


class Summed:
    """For a core that no emulator here can trace: by its kernels' modelled cycles, without the C.

    If this processor can run them, their shares are sampled on it. Else each counts one call.
    """

    method: Method = "modelled kernels"

    def __init__(self) -> None:
        self._here = Timed()

    def shares(self, library: Library) -> Mapping[str, float]:
        if can_run(machine_of(library.target)):
            return self._here.shares(library)
        total = sum(kernel.cycles for kernel in library.kernels.values())
        return {name: k.cycles / total for name, k in library.kernels.items() if k.cycles}

    def stack_bytes(self, library: Library) -> int | None:
        return self._here.stack_bytes(library) if can_run(machine_of(library.target)) else None

    def ratio(self, old: Library, new: Library) -> float:
        shares = self.shares(old).items()
        return 1 + sum(s * (new.kernels[n].cycles / old.kernels[n].cycles - 1) for n, s in shares)


def _by_kernel(library: Library, profiles: list[dict[str, float]]) -> dict[str, float]:
    """Each profile is an operation's, by symbol."""
    total: Counter[str] = Counter()
    for profile in profiles:
        total.update({library.names[f]: s for f, s in profile.items() if f in library.names})
    # One that only clears registers has no modelled cycles, and nothing to tune.
    return {n: share / len(profiles) for n, share in total.items() if library.kernels[n].cycles}
