"""Compares timings. A process is one observation, since its rounds share their luck."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from statistics import fmean, median

from .kernels import Samples

QUIET_FRACTION = 0.25
SIGNIFICANCE = 0.002
MINIMUM_GAIN = 0.005


@dataclass(frozen=True)
class Verdict:
    before: float  # ticks a call
    after: float
    gain: float  # as a fraction of `before`, in the median process
    p_value: float  # of so many processes agreeing, were there no gain

    @property
    def faster(self) -> bool:
        return self.p_value <= SIGNIFICANCE and self.gain >= MINIMUM_GAIN


def quiet(samples: Sequence[Samples]) -> list[Samples]:
    """The rounds of each process that were least disturbed, judged by all candidates alike."""
    kept = []
    for process in zip(*(candidate.processes for candidate in samples), strict=True):
        rounds = sorted(zip(*process, strict=True), key=sum)
        kept.append(zip(*rounds[: max(1, int(len(rounds) * QUIET_FRACTION))], strict=True))
    return [Samples(processes) for processes in zip(*kept, strict=True)]


def ratios(candidate: Samples, reference: Samples) -> list[float]:
    """For each process, the median of its rounds' ratios."""
    return [
        median(mine / theirs for mine, theirs in zip(*process, strict=True))
        for process in zip(candidate.processes, reference.processes, strict=True)
    ]


def mean_of(samples: Sequence[Samples]) -> Samples:
    """Round by round."""
    processes = zip(*(candidate.processes for candidate in samples), strict=True)
    return Samples(tuple(tuple(map(fmean, zip(*p, strict=True))) for p in processes))


def compare(incumbent: Samples, challenger: Samples) -> Verdict:
    """A one-sided sign test."""
    incumbent, challenger = quiet([incumbent, challenger])
    observed = ratios(challenger, incumbent)
    count, wins = len(observed), sum(ratio < 1 for ratio in observed)
    p_value = sum(comb(count, n) for n in range(wins, count + 1)) / (1 << count)
    ratio = median(observed)
    return Verdict(incumbent.median, incumbent.median * ratio, 1 - ratio, p_value)
