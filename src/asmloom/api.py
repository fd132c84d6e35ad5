"""The verbs. Bad input and missing tools raise InputError.

`target` is a shipped target's name or a TOML file; None means the one for this machine.
`on_progress` is given a short line at each step of long work.
"""

import builtins
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from .arguments import Name, compiler_flags, load
from .building import compiled, compiled_provider, require_known_answers
from .generator import generate as generation
from .generator import host
from .generator.catalogue import Catalogue, catalogue
from .generator.errors import InputError
from .generator.export.manifest import with_manifest, write_exports
from .generator.files import write_files
from .generator.library.bundle import kernel_bundle
from .generator.ownership import require_own_library
from .generator.progress import Progress, quiet
from .generator.target import Target, members
from .proof import (
    CheckFailed,
    Verification,
    clear_errors,
    laid_out,
    require_proof,
    verify_export,
    verify_file,
    verify_files,
)
from .provider import sources as provider
from .provider.module import openssl_flags
from .schemes.libraries import generate_all, library_bundle, library_project, linked_kernels
from .schemes.options import DEFAULT_SCHEME, ApiName, Options, SchemeName
from .schemes.projects import projects
from .schemes.table import SCHEMES, is_library, schemes_of
from .tuning.measure.estimators import estimator_for
from .tuning.measure.modelled import Estimate
from .tuning.measure.operations import Timing, time_operations
from .verify.isa import PACKAGES, load_isa

__all__ = ["CheckFailed", "InputError"]


def _kept(
    target: Target, on_progress: Progress, kernels: Sequence[str] = ()
) -> tuple[generation.Generated, ...]:
    """Generates, and stores what had to be solved, so that the next run gives the same code."""
    parts = generate_all(target, on_progress, kernels)
    return tuple(generation.store(part, only_new=True) for part in parts)


def _with_staleness(
    result: Verification, parts: Sequence[generation.Generated], whole: bool = True
) -> Verification:
    stale = (line for part in parts for line in generation.staleness(part, whole=whole))
    return replace(result, stale=tuple(stale))


@clear_errors()
def list(*, instructions: bool = False) -> Catalogue:
    """Targets, cores, kernels and multiplications; and the instructions that the checker knows."""
    known = {isa: " ".join(sorted(load_isa(isa).modelled)) for isa in PACKAGES if instructions}
    return replace(catalogue(tuple(one.folder for one in SCHEMES)), instructions=known)


@clear_errors()
def generate(
    target: Name | None = None,
    *,
    scheme: SchemeName = DEFAULT_SCHEME,
    on_progress: Progress = quiet,
) -> tuple[Path, ...]:
    """Writes out/TARGET/, and returns the assembly files."""
    parts = generate_all(load(target, scheme), on_progress)
    for part in parts:
        generation.store(part, only_new=False)
    return tuple(part.folder / f"{kernel.name}.S" for part in parts for kernel in part.kernels)


@clear_errors()
def check(
    target: Name | None = None,
    *,
    scheme: SchemeName = DEFAULT_SCHEME,
    on_progress: Progress = quiet,
) -> tuple[str, ...]:
    """How out/TARGET/ differs from a fresh generation: empty if it does not."""
    parts = generate_all(load(target, scheme), on_progress)
    return tuple(line for part in parts for line in generation.differences(part))


@clear_errors()
def verify(
    target: Name | None = None,
    *,
    contract: Name | None = None,
    infer: bool = False,
    same_as: Name | None = None,
    symbol: str | None = None,
    no_overlap: bool = False,
    result_bits: int | None = None,
    include: Sequence[Name] = (),
    define: Sequence[str] = (),
    scheme: SchemeName = DEFAULT_SCHEME,
    on_progress: Progress = quiet,
) -> Verification:
    """Checks a target, an exported folder, or an assembly or object file with its contract.

    With `infer`, writes into a file's contract the order, scale and output bounds that it lacks.
    With `same_as`, proves a file the same as that one instead: in each global function, or in
    `symbol`. `include` and `define` are the compiler's -I and -D, for a file or a folder.
    `scheme` is for a target: a folder is checked for whichever it holds.
    """
    flags = compiler_flags(include, define)
    is_file = target is not None and (contract or Path(target).suffix in (".S", ".s", ".o"))
    if infer and (same_as is not None or not is_file):
        raise InputError("--infer completes one contract; name a .S or .o file, and no --same-as")
    if same_as is not None:
        if target is None or contract:
            raise InputError("--same-as compares two files; name the new one, and no contract")
        from .verify.equivalence import check_same  # spares other verbs the decoders and the solver

        reports = check_same(
            Path(target),
            Path(same_as),
            symbol=symbol,
            no_overlap=no_overlap,
            result_bits=result_bits,
            flags=flags,
        )
        return Verification(tuple(reports))
    if symbol or no_overlap or result_bits is not None:
        raise InputError("--symbol, --no-overlap and --result-bits go only with --same-as")
    if target is not None and is_file:
        return verify_file(Path(target), Path(contract) if contract else None, flags, infer)
    if contract:
        raise InputError(f"--contract {contract} is for one file; name its .S or .o too")
    if target is not None and Path(target).is_dir():
        return verify_export(Path(target), on_progress, flags)
    if flags:
        raise InputError("-I and -D are for a file or a folder, not for a target; leave them out")
    loaded = load(target, scheme)
    bundle = library_bundle if is_library(loaded) else kernel_bundle
    parts = _kept(loaded, on_progress)
    return _with_staleness(verify_files(bundle(loaded, parts), on_progress), parts)


def _asked_for(
    target: Name | None, asked: Options, only_kernels: bool = False
) -> tuple[Target, Options]:
    """The target, and the options of its library."""
    options = provider.library_options(asked)
    loaded = load(target, options.scheme)
    if asked.api == provider.API:
        provider.require_suitable(loaded, only_kernels)
    return loaded, options


@clear_errors()
def export(
    target: Name | None,
    output: Name,
    *,
    kernels: Sequence[str] = (),
    prefix: str | None = None,
    api: ApiName | None = None,
    scheme: SchemeName = DEFAULT_SCHEME,
    force: bool = False,
    on_progress: Progress = quiet,
) -> Verification:
    """Writes a verified folder that `cc -c *.c *.S` builds, or raises CheckFailed.

    Only with `force` does it replace a file that is not as an earlier export left it.
    """
    loaded, options = _asked_for(target, Options.checked(prefix, api, scheme), bool(kernels))
    parts = _kept(loaded, on_progress, kernels)
    only_kernels = bool(kernels) or loaded.settings.library is None
    folders, proofs, recorded = {}, [], asdict(replace(options, api=api))
    for project in projects(loaded, parts, options, only_kernels):
        proofs.append(proof := require_proof(project.files, on_progress))
        added = provider.exported(project, options.prefix) if api == provider.API else {}
        folders[Path(output, project.place)] = with_manifest(
            {**project.files, **added},
            loaded.name,
            parts,
            recorded,
            proof.statuses,
            proof.chain_checked,
        )
    result = Verification.of_all(proofs)
    if not only_kernels:
        result = require_known_answers(loaded, parts, result, on_progress)
    write_exports(folders, force)
    return _with_staleness(result, parts, whole=not kernels)


def _built(
    target: Target, parts: Sequence[generation.Generated], options: Options, on_progress: Progress
) -> tuple[dict[str, bytes], Verification]:
    project = library_project(target, parts, options)
    verification = require_proof(project.files, on_progress)
    on_progress("compiling")
    built = compiled(target, project)
    plain = built if options == Options(scheme=options.scheme) and not options.round3 else None
    return built, require_known_answers(target, parts, verification, on_progress, plain)


@clear_errors()
def build(
    target: Name | None,
    output: Name,
    *,
    prefix: str | None = None,
    api: ApiName | None = None,
    scheme: SchemeName = DEFAULT_SCHEME,
    on_progress: Progress = quiet,
) -> Verification:
    """Generates, verifies and builds the library, or raises CheckFailed."""
    loaded, options = _asked_for(target, Options.checked(prefix, api, scheme))
    openssl = openssl_flags() if api == provider.API else None  # before the long work
    parts = _kept(loaded, on_progress)
    library, verification = _built(loaded, parts, options, on_progress)
    if openssl is not None:
        library |= compiled_provider(loaded, parts, options, library, openssl)
    require_own_library(Path(output), library, options.prefix)
    write_files(Path(output), library)
    return _with_staleness(verification, parts)


@clear_errors()
def bench(
    target: Name | None = None,
    *,
    profile: bool = False,
    scheme: SchemeName = DEFAULT_SCHEME,
    on_progress: Progress = quiet,
) -> builtins.list[Timing] | builtins.list[Estimate]:
    """Builds the library and times its operations: here, by model, or in a simulator."""
    loaded = load(target, scheme)
    if not is_library(loaded):
        raise InputError(f"{loaded.name} is no library; to time a kernel, use `asmloom explore`")
    timed, *others = schemes_of(loaded)
    if others or scheme != timed.names[0]:
        names = " or ".join(one.names[0] for one in SCHEMES)
        raise InputError(f"--scheme {scheme} cannot be timed; name {names}")
    machine = loaded.machine
    estimate = estimator_for(machine) if machine and not host.can_run(machine) else None
    if machine and not estimate:
        host.require_host(machine)
    cores = [member.machine for member in members(loaded) if member.machine]
    if loaded.settings.variants and not host.is_native(cores[0].isa):
        names = " or ".join(loaded.settings.variants)
        raise InputError(f"this machine cannot run {loaded.name} code; bench {names}")
    parts = _kept(loaded, on_progress)
    library, _ = _built(loaded, parts, Options(), on_progress)
    on_progress("timing")
    with laid_out({}) as folder:
        write_files(folder, library)
        if estimate:
            return estimate(folder, loaded, ())
        return time_operations(folder, loaded, linked_kernels(loaded, parts) if profile else None)
