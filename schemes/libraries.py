"""What the schemes make of a target: which kernels it needs, and its library."""

from collections.abc import Sequence
from dataclasses import replace

from ..generator.errors import InputError, suggest
from ..generator.export.project import Project
from ..generator.generate import Generated, generate
from ..generator.progress import Progress, quiet
from ..generator.target import Target, members
from .kernels import chain_text
from .mldsa.library import ML_DSA
from .options import Options

CHAIN = "chain.toml"  # its presence makes the checker hold a folder to the library's requirements


def is_library(target: Target) -> bool:
    return bool(target.settings.library or target.settings.variants)


def generated_kernels(target: Target) -> list[str]:
    """The target's own kernels, and those of the library that it uses and does not leave to C."""
    unused = ML_DSA.kernels().keys() - ML_DSA.used_kernels(target) if is_library(target) else set()
    if target.machine is None:
        return []
    return [n for n, kernel in target.kernels.items() if n not in unused and not kernel.portable]


def select(target: Target, wanted: Sequence[str]) -> list[str]:
    """The kernels asked for, or by default all that the target uses."""
    known = {name.lower(): name for name in target.kernels} if target.machine else {}
    for name in wanted:
        if name.lower() not in known:
            raise InputError(
                f"{target.name} has no kernel {name!r}; {suggest(name, known.values())}"
            )
    chosen = [name if name in target.kernels else known[name.lower()] for name in wanted]
    return list(dict.fromkeys(chosen)) or generated_kernels(target)


def generate_all(
    target: Target, on_progress: Progress = quiet, wanted: Sequence[str] = ()
) -> tuple[Generated, ...]:
    """The kernels of the target, or of each of its variants."""
    return tuple(generate(one, select(one, wanted), on_progress) for one in members(target))


def chain_file(target: Target) -> dict[str, str]:
    return {CHAIN: chain_text(ML_DSA.kernels())} if is_library(target) else {}


def library_project(target: Target, parts: Sequence[Generated], options: Options) -> Project:
    return with_chain(target, ML_DSA.library(target, parts, options))


def with_chain(target: Target, project: Project) -> Project:
    return replace(project, files={**project.files, **chain_file(target)})


def library_bundle(target: Target, parts: Sequence[Generated]) -> dict[str, str]:
    """The sources of the library, under its own interface."""
    return dict(library_project(target, parts, Options()).files)
