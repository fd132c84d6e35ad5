"""A target with some changes, as a whole library that can be built and judged."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ...generator.describe.document import Document
from ...generator.emit import Scheduled
from ...generator.files import write_files
from ...generator.generate import Generated
from ...generator.library.compile import compile_command
from ...generator.pipeline import schedule_kernel
from ...generator.provisions import schedule_files
from ...generator.schedule import store
from ...generator.target import Target, for_schemes, from_document, list_scheduled
from ...generator.tools import run, tools_for
from ...schemes.libraries import generated_kernels, library_bundle, linked_kernels
from ...schemes.table import schemes_of
from ..editing import Changes
from ..explore.evaluate import object_sizes
from ..explore.variants import nested
from .points import Points

ORIGIN = "the search"  # stands for a file in messages


@dataclass(frozen=True)
class Library:
    target: Target
    changes: Changes
    kernels: Mapping[str, Scheduled]
    scratch: Path  # shared by all of a run's, so that each source is compiled once

    @cached_property
    def parts(self) -> list[Generated]:
        return [Generated(self.target, tuple(self.kernels.values()))]

    @cached_property
    def sources(self) -> dict[str, str]:
        return library_bundle(self.target, self.parts)

    @cached_property
    def digest(self) -> str:
        return _digest(sorted(self.sources.items()))

    @cached_property
    def names(self) -> dict[str, str]:
        """Of its kernels, by symbol."""
        return {symbol: k.name for symbol, k in linked_kernels(self.target, self.parts).items()}

    @cached_property
    def objects(self) -> list[Path]:
        """Each is named by what it was made from."""
        write_files(self._folder, self.sources)
        headers = sorted(item for item in self.sources.items() if item[0].endswith(".h"))
        # Comments on the kernels' ranges are all that tells two of these headers apart.
        included = _digest(item for item in headers if item[0] != "asmloom_kernels.h")
        command = compile_command(self.target)

        def compiled(name: str) -> Path:
            made_from = self.sources[name], included * name.endswith(".c")
            path = self.scratch / f"{_digest(made_from)}.o"
            if not path.exists():
                run([*command, "-c", f"./{name}", "-o", str(path)], folder=self._folder)
            return path

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(compiled, (n for n in self.sources if n.endswith((".c", ".S")))))

    @cached_property
    def built(self) -> Path:
        """A folder with its headers, and with an archive under each scheme's name."""
        archiver, objects = tools_for(self.target).archiver, [*map(str, self.objects)]
        for scheme in schemes_of(self.target):
            run([*archiver, "rcs", f"libasmloom_{scheme.folder}.a", *objects], folder=self._folder)
        return self._folder

    @cached_property
    def code_bytes(self) -> int:
        """With its tables."""
        return sum(sum(object_sizes(path)) for path in self.objects)

    @property
    def by_scheme(self) -> list[Target]:
        return [replace(self.target, schemes=(one.folder,)) for one in schemes_of(self.target)]

    @property
    def _folder(self) -> Path:
        return self.scratch / self.digest


class Libraries:
    """Makes them from one target. A kernel whose keys are the same is generated once."""

    def __init__(
        self, base: Target, schemes: tuple[str, ...], points: Points, scratch: Path
    ) -> None:
        self._base, self._schemes, self._points, self._scratch = base, schemes, points, scratch
        self._kernels: dict[Path, Scheduled] = {}

    def target(self, changes: Changes) -> Target:
        base = self._base
        document = Document.of(Path(ORIGIN), nested(dict(changes))).over(base.document)
        document = replace(document, path=base.document.path)
        changed = from_document(document, base.lineage, base.workspace)
        return for_schemes(replace(changed, cores=base.cores), self._schemes)

    def library(self, changes: Changes) -> Library:
        target = self.target(changes)
        kernels = {name: self.kernel(target, name) for name in generated_kernels(target)}
        return Library(target, changes, kernels, self._scratch)

    def kernel(self, target: Target, name: str) -> Scheduled:
        """From the target's stored schedules, then from the search's. No solver runs."""
        folder = self._points.folder_of(target, name)
        if folder not in self._kernels:
            stored = *schedule_files(target, name), folder / (name + store.SUFFIX)
            self._kernels[folder] = schedule_kernel(list_scheduled(target, name), name, stored)
        return self._kernels[folder]

    def forget_schedules(self) -> None:
        self._kernels.clear()


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:20]
