"""What every verb of the API takes."""

from os import PathLike
from pathlib import Path

from .generator import host
from .generator.describe.target import Target, load_target

Name = str | PathLike[str]


def load(target: Name | None) -> Target:
    if target is None:
        return host.host_target()
    return load_target(target if isinstance(target, str) else Path(target))
