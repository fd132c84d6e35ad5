"""The verbs that fit kernels to a core. They follow the conventions of `api`.

`cluster` is the address of a Dask scheduler, which then does the work in place of this machine.
"""

import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, get_args

from .arguments import Name, compiler_flags, load
from .generator.describe.kernels import SchedulerName
from .generator.errors import InputError, require_choice
from .generator.files import Workspace
from .generator.foreign.dialect import load_dialect
from .generator.foreign.reschedule import Options
from .generator.foreign.write import scheduled_for
from .generator.generate import generate, store
from .generator.host import is_host, require_host
from .generator.progress import Progress, quiet
from .generator.provisions import machine_of
from .generator.target import Target
from .proof import clear_errors, faults
from .schemes.libraries import select
from .schemes.options import DEFAULT_SCHEME, SchemeName
from .schemes.table import with_schemes
from .tuning import optimize as search
from .tuning.derive.start import NewCore, start_core
from .tuning.explore import adopt as adoption
from .tuning.explore.ranges import default_points, given_points
from .tuning.explore.results import Sweep
from .tuning.explore.sweep import default_folder, fingerprint, sweep
from .tuning.kernel_search import Outcome
from .tuning.picture import Picture, picture_of
from .tuning.picture.files import picture_of_file
from .tuning.picture.pages import packed, write_page
from .tuning.tune import tune as tuning
from .tuning.tune.keeper import Limits
from .tuning.tune.tune import Tuning
from .tuning.workers import Workers, cluster_workers, local_workers


def _one_core(
    target: Name | None, kernels: Sequence[str], scheme: SchemeName = DEFAULT_SCHEME
) -> Target:
    loaded = load(target, scheme, kernels)
    if names := " or ".join(loaded.settings.variants):
        raise InputError(f"{loaded.name} only chooses between targets; name {names}")
    machine_of(loaded)
    return loaded


def _kernel(target: Name | None, kernel: str) -> tuple[Target, str]:
    loaded = _one_core(target, [kernel])
    return loaded, select(loaded, [kernel])[0]


def _require_positive(flag: str, value: int | None) -> None:
    if value is not None and value < 1:
        raise InputError(f"{flag} {value}: give at least 1")


def _cluster(address: str, target: Target) -> AbstractContextManager[Workers]:
    return cluster_workers(address, partial(fingerprint, target.workspace))


@clear_errors()
def init(
    name: str,
    *,
    from_core: str | None = None,
    from_llvm: str | None = None,
    from_host: bool = False,
    isa: str | None = None,
    on_progress: Progress = quiet,
) -> NewCore:
    """Writes NAME.toml and models/cores/NAME.toml, and never over an existing file."""
    workspace = Workspace(Path())
    return start_core(
        name, workspace, on_progress, core=from_core, cpu=from_llvm, isa=isa, on_host=from_host
    )


@clear_errors()
def optimize(
    target: Name | None = None,
    *,
    kernels: Sequence[str] = (),
    scheme: SchemeName = DEFAULT_SCHEME,
    seconds: float = 600,
    scheduler: SchedulerName | None = None,
    measure: bool = False,
    cluster: str | None = None,
    on_progress: Progress = quiet,
) -> tuple[Outcome, ...]:
    """Searches for better schedules, and stores those that are cheaper and proved."""
    loaded = _one_core(target, kernels, scheme)
    require_choice("--scheduler", scheduler, get_args(SchedulerName))
    if measure and cluster:
        raise InputError("--measure times this machine, which a cluster cannot; leave one out")
    with _cluster(cluster, loaded) if cluster else nullcontext() as workers:
        outcomes = search.optimize(
            loaded,
            kernels,
            seconds,
            lambda files: not faults(files),
            scheduler=scheduler,
            measure=measure,
            cluster=workers,
            on_progress=on_progress,
        )
    return tuple(outcomes)


@clear_errors()
def tune(
    target: Name | None = None,
    *,
    scheme: SchemeName = DEFAULT_SCHEME,
    seconds: float = 1800,
    max_code: int | None = None,
    max_stack: int | None = None,
    measure: bool | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    on_progress: Progress = quiet,
) -> Tuning:
    """Searches a library's choices, and writes those that are faster and proved into its target.

    The limits are in bytes. By default it measures if this machine is the target's core.
    """
    deadline = time.monotonic() + seconds
    for flag, value in ("--jobs", jobs), ("--max-code", max_code), ("--max-stack", max_stack):
        _require_positive(flag, value)
    base = _one_core(target, ())
    if base.settings.library is None:
        raise InputError(f"{base.name} is no library; for its kernels, use `asmloom explore`")
    schemes, machine = with_schemes(base, scheme).schemes, machine_of(base)
    if measure:
        require_host(machine)
    with _cluster(cluster, base) if cluster else nullcontext() as workers:
        return tuning.tune(
            base,
            schemes,
            deadline,
            Limits(max_code, max_stack),
            faults,
            measure=is_host(machine) if measure is None else measure,
            jobs=jobs,
            cluster=workers,
            on_progress=on_progress,
        )


@clear_errors()
def explore(
    target: Name | None,
    kernel: str,
    *,
    ranges: Mapping[str, Any] | None = None,
    output: Name | None = None,
    seconds: float = 600,
    measure: bool = True,
    jobs: int | None = None,
    cluster: str | None = None,
    on_progress: Progress = quiet,
) -> Sweep:
    """Generates and proves every combination of `ranges`: for each key, the values to try.

    `output` keeps each finished point, and gets results.csv, results.json and results.html.
    """
    _require_positive("--jobs", jobs)
    deadline = time.monotonic() + seconds
    loaded, name = _kernel(target, kernel)
    with _cluster(cluster, loaded) if cluster else local_workers(jobs) as workers:
        points = (
            given_points(loaded, name, ranges)
            if ranges
            else default_points(loaded, name, on_progress)
        )
        return sweep(
            loaded,
            name,
            points,
            Path(output) if output else None,
            deadline,
            faults,
            workers,
            measure=measure,
            on_progress=on_progress,
        )


@clear_errors()
def adopt(target: Name | None, kernel: str, point: int, *, output: Name | None = None) -> Path:
    """Makes a point of the sweep in `output` the target's own, and returns the target's file."""
    loaded, name = _kernel(target, kernel)
    folder = Path(output) if output else default_folder(loaded, name)
    return adoption.adopt(loaded, name, point, folder, faults)


@clear_errors()
def show(
    target: Name | None,
    kernel: str | None = None,
    *,
    html: Name | None = None,
    core: str | None = None,
    symbol: str | None = None,
    include: Sequence[Name] = (),
    define: Sequence[str] = (),
) -> Picture:
    """A kernel's schedules before and after, or a .S file's own. `html` also gets a page."""
    if target is not None and Path(target).suffix in (".S", ".s"):
        if kernel:
            raise InputError("--kernel is for a target; choose a file's function with --symbol")
        workspace = Workspace(Path.cwd())
        options = Options(symbol=symbol, flags=compiler_flags(include, define))
        picture = _picture_of_file(Path(target), core, workspace, options)
    elif core or symbol or include or define:
        raise InputError("--core, --symbol, -I and -D go only with a .S or .s file")
    elif kernel is None:
        raise InputError("name a kernel with --kernel, or give a .S or .s file")
    else:
        loaded, name = _kernel(target, kernel)
        # Stored, so that a build gets what is shown.
        (scheduled,) = store(generate(loaded, [name], quiet), only_new=True).kernels
        workspace, picture = loaded.workspace, picture_of(loaded, scheduled)
    if html:
        page = Path(html)
        write_page(page, "schedule.html", workspace, picture=picture, packed=packed(picture))
    return picture


def _picture_of_file(
    source: Path, core: str | None, workspace: Workspace, options: Options
) -> Picture:
    if not (core := core or scheduled_for(source)):
        raise InputError(f"{source} was not written by `schedule`; name a core with --core")
    return picture_of_file(source, load_dialect(workspace, core), options)
