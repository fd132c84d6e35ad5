"""What a way of deriving a model gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...generator.describe.machine import Core


@dataclass(frozen=True)
class Derived:
    core: Core
    origin: str  # the options of `asmloom init` that made it
    examples: Mapping[str, str] = field(default_factory=dict)  # what each timing was read from
    warnings: tuple[str, ...] = ()
