"""What a scheme's folder provides."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ..generator.export.project import Project
from ..generator.generate import Generated
from ..generator.target import Target
from .kernels import LibraryKernel
from .options import Options

Parts = Sequence[Generated]


@dataclass(frozen=True)
class Scheme:
    name: str  # as --scheme spells it
    sign: str  # a pattern for the C files by which an export of it is known
    kernels: Callable[[], Mapping[str, LibraryKernel]]
    used_kernels: Callable[[Target], set[str]]  # it refuses a bad [library] table
    library: Callable[[Target, Parts, Options], Project]
    pqm4_folders: Callable[[Target, Parts, Options], list[Project]]
    example: Callable[[Target, Options, Project], str]
    # C whose `const char *known_answers(void)` names the first wrong answer, or gives null.
    known_answers: Callable[[Target], str]
