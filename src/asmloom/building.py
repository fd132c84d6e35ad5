"""Compiles a library, and tries one that the user has changed against known answers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from .generator.errors import InputError
from .generator.export.project import Project
from .generator.files import PACKAGE, write_files
from .generator.generate import Generated
from .generator.library.compile import compile_library
from .generator.library.trial import Trial, obstacle, try_library
from .generator.progress import Progress
from .generator.target import Target
from .generator.tools import tools_for
from .proof import CheckFailed, Verification, laid_out
from .provider import sources as provider
from .provider.module import link_module
from .schemes.libraries import library_project
from .schemes.options import Options
from .schemes.table import schemes_of

Built = Mapping[str, bytes]


def compiled(target: Target, project: Project) -> dict[str, bytes]:
    with laid_out(project.files) as folder:
        return compile_library(folder, target, project.product)


def compiled_provider(
    target: Target,
    parts: Sequence[Generated],
    options: Options,
    library: Built,
    openssl: Sequence[str],
) -> dict[str, bytes]:
    project = library_project(target, parts, options)
    archive = f"lib{project.product.name}.a"
    with laid_out({**project.files, **provider.c_files(options.prefix)}) as folder:
        (folder / archive).write_bytes(library[archive])
        return link_module(folder, target, archive, openssl)


def require_known_answers(
    target: Target,
    parts: Sequence[Generated],
    proof: Verification,
    on_progress: Progress,
    built: Built | None = None,
) -> Verification:
    """The proof with its trials. `built` is the library under its own interface, if at hand."""
    result = replace(proof, known_answers=tuple(_trials(target, parts, on_progress, built)))
    if not result.passed:
        raise CheckFailed(result)
    return result


def _trials(
    target: Target, parts: Sequence[Generated], on_progress: Progress, built: Built | None
) -> Iterator[Trial]:
    """Dispatch runs only one variant, so each changed one also runs alone."""
    variants = [part for part in parts if target.settings.variants and _is_changed(part.target)]
    if not (variants or _is_changed(target)):
        yield Trial(target.name, "skipped", "they test your changes, and you have made none")
        return
    for part in variants:
        yield _trial(part.target, [part], on_progress, None)
    yield _trial(target, parts, on_progress, built)


def _trial(
    target: Target, parts: Sequence[Generated], on_progress: Progress, built: Built | None
) -> Trial:
    try:
        tools_for(target)
    except InputError as missing:
        return Trial(target.name, "skipped", str(missing))
    if reason := obstacle(target):
        return Trial(target.name, "skipped", reason)
    on_progress(f"trying {target.name} against known answers")
    project = library_project(target, parts, Options())
    with laid_out({}) as folder:
        write_files(folder, built or compiled(target, project))
        archive = f"lib{project.product.name}.a"
        for scheme in schemes_of(target):
            trial = try_library(target, folder, archive, scheme.known_answers(target))
            if trial.status != "tested":
                break
        return trial


def _is_changed(target: Target) -> bool:
    """Whether any description, model or template may be the user's. Schedules change no result."""
    packaged = [(PACKAGE / name).resolve() for name in ("targets", "schemes", "runtime")]
    sources = {path.resolve() for path in (target.document.path, *target.document.origins.values())}
    overrides = map(target.workspace.folders, ("models", "templates"))
    return any(not any(map(path.is_relative_to, packaged)) for path in sources) or any(
        own.is_dir() and own.resolve() != shipped for own, shipped in overrides
    )
