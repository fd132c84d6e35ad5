"""A target: its file, the files that it extends, and the machine that it names."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import PositiveInt

from ..errors import InputError, suggest
from ..files import Workspace
from ..plan import KINDS
from ..plan.kind import Kernel
from .arithmetic import Butterfly, Multiplication, Recipe, Reduction, Ring, Routine
from .document import Document, Identifier, Name, Table, merge, stem_of
from .kernels import SchedulerName
from .machine import Machine, load_core

ALWAYS_LOADED = ("rings", "butterflies", "multiplications", "recipes")
MAX_EXTENDS = 8
_SIGN = re.compile(rb"(?m)^\W*(core|extends|variants)\s*=")  # of a target
Method = Literal["ntt", "sparse", "kronecker", "plantard", "fnt", "crt", "nussbaumer"]
PerSet = Method | dict[Literal["44", "65", "87"], Method]


class Library(Table):
    """How the ML-DSA library multiplies the challenge by each part of a key, and fills lanes."""

    memory: Literal["fast", "small"] = "fast"
    leakage: Literal["default", "strict"] = "default"
    # Bytes of stack that are zeroed below a function that had secrets, if not the driver's default.
    wiped_stack: PositiveInt | None = None
    cs: PerSet = "sparse"
    ct0: PerSet = "ntt"
    ct1: PerSet = "ntt"
    # The jobs that a hybrid Keccak's scalar lane takes when no serial hash needs it.
    scalar_jobs: Literal["any", "remainder"] = "any"

    def method(self, product: str, parameter_set: str) -> str:
        choice, default = getattr(self, product), Library.model_fields[product].default
        method = str(choice if isinstance(choice, str) else choice.get(parameter_set, default))
        # The windows of a sparse product give the challenge's signs away.
        hides_signs = self.leakage == "strict" and self.memory == "fast" and product != "ct1"
        return "ntt" if hides_signs and method == "sparse" else method


class Settings(Table):
    description: str = ""
    extends: str | None = None
    core: str | None = None
    variants: tuple[str, ...] = ()
    scheduler: SchedulerName = "cp-sat"
    reserved: tuple[str, ...] = ()
    registers: dict[str, PositiveInt] = {}
    library: Library | None = None
    parameters: dict[Identifier, int] = {}
    rings: dict[Name, Ring] = {}
    butterflies: dict[Name, Butterfly] = {}
    multiplications: dict[Name, Multiplication] = {}
    reductions: dict[Name, Reduction] = {}
    routines: dict[Identifier, Routine] = {}
    recipes: dict[Name, Recipe] = {}
    defaults: dict[str, dict[str, Any]] = {}
    kernels: dict[Identifier, dict[str, Any]] = {}


@dataclass(frozen=True)
class Target:
    name: str
    lineage: tuple[str, ...]  # its own name, then those that it extends: where schedules are
    workspace: Workspace
    document: Document
    settings: Settings
    machine: Machine | None
    kernels: dict[str, Kernel]

    @property
    def library(self) -> Library:
        """Its own choices or, where it is no library, the defaults."""
        return self.settings.library or Library()


def load_target(name_or_path: str | Path, workspace: Workspace | None = None) -> Target:
    given = Path(name_or_path)
    if given.suffix.lower() == ".toml" or len(given.parts) > 1 or isinstance(name_or_path, Path):
        if not given.is_file():
            beside = [str(path) for path in given.parent.glob("*.toml")]
            mend = suggest(str(given), beside) if beside else "give a TOML file or a target's name"
            raise InputError(f"no target file {str(given)!r}; {mend}")
        home = given.absolute().parent
        workspace = workspace or Workspace(home.parent if home.name == "targets" else home)
        return _load(given, workspace)
    workspace = workspace or Workspace(Path.cwd())
    known = _target_files(workspace)
    if (name := str(name_or_path)).lower() not in known:
        raise InputError(f"unknown target {name!r}; {suggest(name, targets_in(workspace))}")
    return _load(known[name.lower()], workspace)


def load_variants(target: Target) -> list[Target]:
    """The targets between which this one chooses at run time, the preferred first."""
    known = _target_files(target.workspace)
    paths = [target.document.choose(("variants",), n, known) for n in target.settings.variants]
    variants = [_load(path, target.workspace) for path in dict.fromkeys(paths)]
    for variant in variants:
        if variant.machine is None or variant.settings.library is None:
            target.document.refuse(("variants",), f"{variant.name} is not a library for one core")
        if is_strict(variant) and not is_strict(target):
            target.document.refuse(
                ("variants",), f'{variant.name} is strict; set library.leakage = "strict" here too'
            )
    if variants and target.machine:
        target.document.refuse(("core",), "a target with variants has no core; leave one out")
    return [as_variant_of(target, variant) for variant in variants]


def is_small(target: Target) -> bool:
    return target.library.memory == "small"


def is_strict(target: Target) -> bool:
    return target.library.leakage == "strict"


def as_variant_of(target: Target, variant: Target) -> Target:
    """Whichever variant runs, the leakage policy is the target's."""
    if not is_strict(target):
        return variant
    library = variant.library.model_copy(update={"leakage": "strict"})
    return replace(variant, settings=variant.settings.model_copy(update={"library": library}))


def members(target: Target) -> list[Target]:
    """The targets that hold this one's kernels: its variants, or itself."""
    return load_variants(target) or [target]


def targets_in(workspace: Workspace) -> dict[str, Path]:
    """Without the TOML files of other tools, which may lie in the user's folder too."""
    own = {n: p for n, p in workspace.toml_files(".").items() if _SIGN.search(p.read_bytes())}
    return workspace.toml_files("targets") | own


def _target_files(workspace: Workspace) -> dict[str, Path]:
    return workspace.toml_files("targets") | workspace.toml_files(".")


def _load(path: Path, workspace: Workspace) -> Target:
    chain = _chain(path, workspace)
    common = workspace.toml_files("targets/common")
    document = chain[0]
    for base in [*chain[1:], *(Document.read(common[name]) for name in ALWAYS_LOADED)]:
        document = document.over(base)
    return from_document(document, tuple(stem_of(link.path) for link in chain), workspace)


def from_document(document: Document, lineage: tuple[str, ...], workspace: Workspace) -> Target:
    settings = document.validate(Settings)
    document = _with_defaults(document, settings)
    kernels = {
        name: document.validate(KINDS[table["kind"].lower()], ("kernels", name))
        for name, table in document.data["kernels"].items()
    }
    if kernels and not settings.core and not settings.library:
        document.refuse(("core",), 'kernels need a core; add one, such as core = "zen3"')
    machine = _machine(document, settings, settings.core, workspace) if settings.core else None
    return Target(lineage[0], lineage, workspace, document, settings, machine, kernels)


def _chain(path: Path, workspace: Workspace) -> list[Document]:
    chain = [Document.read(path)]
    while (parent := chain[-1].data.get("extends")) is not None:
        child = chain[-1]
        base = _find_base(child, str(parent), workspace)
        if any(base.samefile(link.path) for link in chain):
            child.refuse(("extends",), "these targets extend each other; break the cycle")
        if len(chain) > MAX_EXTENDS:
            child.refuse(("extends",), f"more than {MAX_EXTENDS} levels; merge some of them")
        chain.append(Document.read(base))
    return chain


def _find_base(child: Document, name: str, workspace: Workspace) -> Path:
    if name.lower().endswith(".toml"):
        if not (path := child.path.parent / name).is_file():
            child.refuse(("extends",), f"there is no file {str(path)!r}; correct the path")
        return path
    # A user's zen3.toml that extends "zen3" means the packaged one.
    known = {
        path.relative_to(folder).with_suffix("").as_posix().lower(): path
        for folder in (*reversed(workspace.folders("targets")), child.path.parent)
        for path in (*folder.glob("*.toml"), *folder.glob("common/*.toml"))
        if not path.samefile(child.path)
    }
    return child.choose(("extends",), name, known)


def _with_defaults(document: Document, settings: Settings) -> Document:
    """Lays each kernel's table over `[defaults.KIND]`."""
    for kind in settings.defaults:
        if kind not in KINDS:
            document.refuse(("defaults", kind), f"unknown kind {kind!r}; {suggest(kind, KINDS)}")
    kernels, origins = {}, dict(document.origins)
    for name, table in settings.kernels.items():
        if "kind" not in table:
            others = [other for other, entry in settings.kernels.items() if "kind" in entry]
            document.refuse(
                ("kernels", name),
                f"a new kernel needs a kind ({', '.join(KINDS)})"
                + (f"; to change an existing one, {suggest(name, others)}" if others else ""),
            )
        kind = str(table["kind"]).lower()
        document.choose(("kernels", name, "kind"), kind, KINDS)
        for stray in (table.keys() - KINDS[kind].model_fields) & Settings.model_fields.keys():
            document.refuse(("kernels", name, stray), "a key of the target; move it to the top")
        kernels[name] = merge(settings.defaults.get(kind, {}), table) | {"kind": kind}
        for key, origin in document.origins.items():
            if key[:2] == ("defaults", kind):
                origins.setdefault(("kernels", name, *key[2:]), origin)
    return replace(document, data={**document.data, "kernels": kernels}, origins=origins)


def _machine(document: Document, settings: Settings, name: str, workspace: Workspace) -> Machine:
    path = document.choose(("core",), name, workspace.toml_files("models/cores"))
    core, isa = load_core(workspace, Document.read(path))
    spellings = {
        isa.spell(name, register): register
        for name, view in isa.views.items()
        for register in isa.files[view.file].registers
    }
    reserved = {document.choose(("reserved",), name, spellings) for name in settings.reserved}
    if isa.result in reserved or reserved & set(isa.arguments):
        passing = ", ".join(dict.fromkeys((*isa.arguments, isa.result)))
        document.refuse(("reserved",), f"calls pass values in {passing}; reserve others")
    for file_name in settings.registers:
        document.choose(("registers", file_name), file_name, isa.files)
    budgets = {name.lower(): budget for name, budget in settings.registers.items()}
    registers = {
        name: tuple(r for r in file.registers if r not in reserved)[: budgets.get(name)]
        for name, file in isa.files.items()
    }
    return Machine(stem_of(path), core, isa, registers)
