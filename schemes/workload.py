"""The operations of a scheme that `asmloom bench` times or models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Noise:
    """An argument of fresh bytes. Later calls may name it as a buffer."""

    name: str
    size: int


@dataclass(frozen=True)
class Attempts:
    """Of an operation that tries until it succeeds."""

    counted_by: str  # a function that each attempt calls once
    mean: float


@dataclass(frozen=True)
class Call:
    function: str  # after the parameter set's prefix
    arguments: tuple[int | str | Noise, ...]  # a string names a buffer, which lasts between calls
    attempts: Attempts | None = None


@dataclass(frozen=True)
class Workload:
    title: str
    # The functions of the scheme's templates/FOLDER/timed.jinja, with - for _.
    timed: Sequence[str]
    # By parameter set and operation. Each may use what those before it wrote.
    modelled: Mapping[str, Mapping[str, Call]]
