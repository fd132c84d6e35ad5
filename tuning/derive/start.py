"""Chooses the target that a new core starts from, and writes the new core's two files."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...generator.describe.document import Document
from ...generator.describe.machine import Core
from ...generator.describe.machine_files import load_core
from ...generator.errors import InputError, suggest
from ...generator.files import PACKAGE, Workspace, locked, write_files
from ...generator.host import can_run, identities, require_host
from ...generator.progress import Progress
from ...generator.provisions import machine_of
from ...generator.render.templates import templates_for
from ...generator.target import Target, load_target
from .derived import Derived
from .host import from_host, measure
from .llvm import from_llvm
from .samples import samples_of

OTHER_ORDER = 100  # cycles of latency that count as much as being in order or not


@dataclass(frozen=True)
class NewCore:
    target: Path
    model: Path
    extends: str  # the target whose plans it starts with
    warnings: tuple[str, ...]


def start_core(
    name: str,
    workspace: Workspace,
    on_progress: Progress,
    *,
    core: str | None,
    cpu: str | None,
    isa: str | None,
    on_host: bool,
) -> NewCore:
    if not re.fullmatch(r"[A-Za-z0-9][\w.+-]{0,63}(?<!\.toml)", name, re.ASCII | re.IGNORECASE):
        raise InputError(f"{name!r} cannot name a core; use letters, digits and -, such as my-core")
    if cpu and on_host:
        raise InputError("--from-llvm and --from-host exclude each other; leave one out")
    if not (core or cpu or on_host):
        raise InputError(
            "say where to start: --from CORE, --from-llvm CPU --isa ISA, or --from-host"
        )
    if cpu and not (isa or core):
        raise InputError(f"--from-llvm {cpu} needs --isa; {suggest('', _isas(_shipped()))}")
    target, model = Path(f"{name}.toml"), Path("models", "cores", f"{name}.toml")
    _require_new(workspace, target, model)

    bases = _bases(workspace, core, isa, on_host)
    if cpu:
        on_progress(f"asking LLVM about {cpu}")
        classes = samples_of(bases)
        derived = from_llvm(cpu, bases[0], classes)
        if (base := _nearest(bases, derived.core)) is not bases[0]:
            derived = from_llvm(cpu, base, classes)
    elif on_host:
        require_host(machine_of(bases[0]))
        measured = measure(bases[0], samples_of(bases), on_progress)
        base = _nearest(bases, from_host(measured, bases[0]).core, measured=True)
        derived = from_host(measured, base)
    else:
        base, machine = bases[0], machine_of(bases[0])
        copy = machine.core.model_copy(update={"description": f"A copy of {machine.name}"})
        derived = Derived(copy, f"--from {machine.name}")

    texts = _texts(name, derived, base, workspace, tuple(sorted(identities())) if on_host else ())
    with locked(workspace.root / model.parent):
        _require_new(workspace, target, model)  # another run may have been quicker
        write_files(workspace.root, {str(model): texts[1], str(target): texts[0]})
    warnings = derived.warnings
    if name.lower() in Workspace(PACKAGE).toml_files("targets"):
        warnings += (f"in this folder, {name} now means your core, not the one that ships",)
    return NewCore(workspace.root / target, workspace.root / model, base.name, warnings)


def _require_new(workspace: Workspace, target: Path, model: Path) -> None:
    """Names are found whatever their case, so no case of them may be taken."""
    for wanted in target, "targets" / target, model:
        for path in (workspace.root / wanted.parent).glob("*.toml"):
            if path.name.lower() == wanted.name.lower():
                raise InputError(f"{path} exists; choose another name, or remove it first")


def _shipped() -> list[Target]:
    """Each core's own library."""
    packaged = Workspace(PACKAGE)
    targets = [load_target(name, packaged) for name in packaged.toml_files("targets")]
    return [target for target in targets if target.machine and target.machine.name == target.name]


def _isas(targets: Sequence[Target]) -> set[str]:
    return {machine_of(target).core.isa for target in targets}


def _bases(workspace: Workspace, core: str | None, isa: str | None, on_host: bool) -> list[Target]:
    """The targets that could lend their plans. All have one instruction set."""
    candidates = [_lender(workspace, core)] if core else _shipped()
    if isa and isa.lower() not in _isas(candidates):
        raise InputError(f"--isa {isa!r} does not fit; {suggest(isa, _isas(candidates))}")
    if on_host and not (isa or core):
        runnable = [machine for machine in map(machine_of, candidates) if can_run(machine)]
        if not runnable:
            raise InputError("this machine runs none of the instruction sets; use --from-llvm")
        isa = max(runnable, key=lambda machine: len(machine.core.features)).core.isa
    return [t for t in candidates if not isa or machine_of(t).core.isa == isa.lower()]


def _lender(workspace: Workspace, name: str) -> Target:
    """The core's own target. If it has none, the shipped one most like it, moved onto that core."""
    if name.lower() not in (cores := workspace.toml_files("models/cores")):
        raise InputError(f"unknown core {name!r}; {suggest(name, cores)}")
    if name.lower() in workspace.toml_files(".") | workspace.toml_files("targets"):
        own = load_target(name, workspace)
        if own.machine and own.machine.name.lower() == name.lower():
            return own
    core, _ = load_core(workspace, Document.read(cores[name.lower()]))
    if not (alike := [target for target in _shipped() if machine_of(target).core.isa == core.isa]):
        raise InputError(f"no target has {name}'s instruction set; write {name}.toml first")
    base = _nearest(alike, core)
    return replace(base, machine=replace(machine_of(base), name=name.lower(), core=core))


def _nearest(bases: Sequence[Target], core: Core, measured: bool = False) -> Target:
    """By latencies, and by being in order or not, which a measured model has only copied."""
    known = {
        n: t.latency for n, t in core.timings.items() if t.source == "measured" or not measured
    }

    def distance(base: Target) -> int:
        other = machine_of(base).core
        gaps = (
            abs(known[name] - other.timings[name].latency) for name in known.keys() & other.timings
        )
        differs = not measured and bool(core.window) != bool(other.window)
        return sum(gaps) + OTHER_ORDER * differs

    return min(bases, key=distance)


def _texts(
    name: str, derived: Derived, base: Target, workspace: Workspace, processors: tuple[str, ...]
) -> tuple[str, str]:
    machine, templates = machine_of(base), templates_for(workspace)
    # Tuning for the old core would mislead a compiler, and dispatch knows only shipped cores.
    flags = tuple(flag for flag in machine.core.compiler_flags if not flag.startswith("-mtune"))
    own = {"compiler_flags": flags, "prefers": (), "processors": processors, "superseded": {}}
    core = derived.core.model_copy(update=own)
    values = {"name": name, "derived": derived, "isa": machine.isa, "toml": _toml}
    return (
        templates.render("target.toml", base=base.name, **values),
        templates.render("core.toml", keys=core.model_dump(exclude_defaults=True), **values),
    )


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{key} = {_toml(inner)}" for key, inner in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
