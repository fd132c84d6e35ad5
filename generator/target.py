"""A target: its file, the files that it extends, and the machine that it names."""

import re
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, PositiveInt

from .describe.definitions import Definitions
from .describe.document import Document, Identifier, Table, merge, stem_of
from .describe.families import as_target, family_files
from .describe.kernels import SchedulerName
from .describe.machine import Core, Machine
from .describe.machine_files import load_core
from .errors import InputError, suggest
from .files import PACKAGE, Workspace
from .plan import KINDS
from .plan.kind import Kernel

ALWAYS_LOADED = (
    "rings",
    "butterflies",
    "multiplications",
    "permutations",
    "accumulators",
    "recipes",
)
MAX_EXTENDS = 8
_SIGN = re.compile(rb"(?m)^[^\w\n]*(core|extends|variants)\s*=")  # of a target


class Library(Table):
    """How a library is built. Its other keys are a scheme's own, and the scheme checks them."""

    model_config = ConfigDict(extra="allow")

    memory: Literal["fast", "small"] = "fast"
    leakage: Literal["default", "strict"] = "default"
    # Bytes of stack that are zeroed below a function that had secrets, if not the driver's default.
    wiped_stack: PositiveInt | None = None
    # The jobs that a hybrid Keccak's scalar lane takes when no serial hash needs it.
    scalar_jobs: Literal["any", "remainder"] = "any"


class SchemeChoices(Table):
    """How a target computes a further scheme's kernels. Its own [defaults] do not reach them."""

    scheduler: SchedulerName | None = None
    defaults: dict[str, dict[str, Any]] = {}
    kernels: dict[Identifier, dict[str, Any]] = {}


class Settings(Definitions):
    description: str = ""
    extends: str | tuple[str, ...] = ()
    core: str | None = None
    variants: tuple[str, ...] = ()
    scheduler: SchedulerName = "cp-sat"
    registers: dict[str, PositiveInt] = {}
    library: Library | None = None
    defaults: dict[str, dict[str, Any]] = {}
    kernels: dict[Identifier, dict[str, Any]] = {}
    schemes: dict[Identifier, SchemeChoices] = {}


@dataclass(frozen=True)
class Target:
    name: str
    lineage: tuple[str, ...]  # its own name, then those that it extends: where schedules are
    workspace: Workspace
    document: Document
    settings: Settings
    machine: Machine | None
    kernels: dict[str, Kernel]
    schemes: tuple[str, ...] = ()  # the folders of those that were asked for, if not the default
    cores: tuple[str, ...] = ()  # those that the files of its lineage name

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
    return [as_variant_of(target, for_schemes(variant, target.schemes)) for variant in variants]


def base_cores(target: Target) -> list[Core]:
    """The other cores of the targets that this one extends, the nearest first."""
    known = target.workspace.toml_files("models/cores")
    own = str(target.settings.core).lower()
    others = (name for name in target.cores if name in known and name != own)
    return [Document.read(known[name]).validate(Core) for name in others]


def for_schemes(target: Target, schemes: tuple[str, ...]) -> Target:
    """With their kernels. Those of a scheme whose file has [library] come by `extends`."""
    for scheme in schemes:
        if "library" not in as_target(family_files()[scheme]).data:
            target = _with_scheme(target, scheme)
    return replace(target, schemes=schemes)


def _with_scheme(target: Target, scheme: str) -> Target:
    """A target that has no table for the scheme leaves its kernels to C."""
    family = _flattened(_chain(family_files()[scheme], Workspace(PACKAGE)))
    for name in family.data["kernels"].keys() & target.kernels.keys():
        target.document.refuse(("kernels", name), f"{scheme} has a kernel of that name; rename it")
    choices = target.settings.schemes.get(scheme)
    if choices is not None:
        for name in choices.kernels:
            target.document.choose(
                ("schemes", scheme, "kernels", name), name, family.data["kernels"]
            )
        family = target.document.inside(("schemes", scheme)).over(family)
    family = _with_defaults(family, family.validate(Settings))
    shared = {"scheduler": choices.scheduler} if choices else {"portable": True}
    tables = {name: shared | table for name, table in family.data["kernels"].items()}
    added = {key: family.data[key] for key in family.data.keys() & Definitions.model_fields.keys()}
    document = target.document.over(replace(family, data=added | {"kernels": tables}))
    kernels = target.kernels | {
        name: document.validate(KINDS[table["kind"]], ("kernels", name))
        for name, table in tables.items()
    }
    return replace(target, document=document, settings=document.validate(Settings), kernels=kernels)


def list_scheduled(target: Target, name: str) -> Target:
    """So that generating this kernel runs no solver. Its stored schedules still serve."""
    quick = target.kernels[name].model_copy(update={"scheduler": "list"})
    return replace(target, kernels=target.kernels | {name: quick})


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
    own = {n: p for n, p in workspace.toml_files(".").items() if _is_target(p)}
    return workspace.toml_files("targets") | own


def _is_target(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_SIGN.search(file.read(1 << 20)))


def _target_files(workspace: Workspace) -> dict[str, Path]:
    return workspace.toml_files("targets") | workspace.toml_files(".")


def _load(path: Path, workspace: Workspace) -> Target:
    chain = _chain(path, workspace)
    common = workspace.toml_files("targets/common")
    always = [*(common[name] for name in ALWAYS_LOADED), *PACKAGE.glob("schemes/*/recipes.toml")]
    document = _flattened([*chain, *map(Document.read, always)])
    target = from_document(document, tuple(stem_of(link.path) for link in chain), workspace)
    cores = (str(link.data["core"]).lower() for link in chain if "core" in link.data)
    return replace(target, cores=tuple(dict.fromkeys(cores)))


def _flattened(chain: list[Document]) -> Document:
    return reduce(Document.over, chain)


def from_document(document: Document, lineage: tuple[str, ...], workspace: Workspace) -> Target:
    settings = document.validate(Settings)
    document = _with_defaults(document, settings)
    for scheme in settings.schemes:
        folders = {path.parent.name: path for path in PACKAGE.glob("schemes/*/kernels")}
        document.choose(("schemes", scheme), scheme, folders)
    _require_known_folders(document, settings, workspace)
    kernels = {
        name: document.validate(KINDS[table["kind"].lower()], ("kernels", name))
        for name, table in document.data["kernels"].items()
    }
    spellings: dict[str, str] = {}
    for name in kernels:
        if (other := spellings.setdefault(name.lower(), name)) != name:
            reason = (
                f"its files and those of {other} are the same where case is ignored; rename one"
            )
            document.refuse(("kernels", name), reason)
    if kernels and not settings.core and not settings.library:
        document.refuse(("core",), 'kernels need a core; add one, such as core = "zen3"')
    machine = _machine(document, settings, settings.core, workspace) if settings.core else None
    return Target(lineage[0], lineage, workspace, document, settings, machine, kernels)


def _require_known_folders(document: Document, settings: Settings, workspace: Workspace) -> None:
    """Steps for a misspelt instruction set would silently never run."""
    for name, recipe in settings.recipes.items():
        for folder in recipe.isa:
            roots = workspace.folders("templates")
            if not any((root / folder).is_dir() for root in roots):
                known = {path.name for root in roots for path in root.glob("*/")}
                reason = f"no such folder of templates; {suggest(folder, sorted(known))}"
                document.refuse(("recipes", name, "isa", folder), reason)


def _chain(path: Path, workspace: Workspace) -> list[Document]:
    """The file, then all that it extends: each before its own bases, and in the order given."""
    bases_first: dict[Path, Document] = {}

    def visit(path: Path, children: tuple[Path, ...]) -> None:
        is_family = path.resolve() in family_files().values()
        document = as_target(path.resolve()) if is_family else Document.read(path)
        given, trail = document.data.get("extends", []), (*children, path.resolve())
        for name in reversed(given if isinstance(given, list) else [given]):
            base = _find_base(document, str(name), workspace)
            if base.resolve() in trail:
                document.refuse(("extends",), "these targets extend each other; break the cycle")
            if len(trail) > MAX_EXTENDS and base.resolve() not in family_files().values():
                document.refuse(("extends",), f"more than {MAX_EXTENDS} levels; merge some of them")
            if base.resolve() not in bases_first:
                visit(base, trail)
        bases_first[path.resolve()] = document

    visit(path, ())
    return list(reversed(bases_first.values()))


def _find_base(child: Document, name: str, workspace: Workspace) -> Path:
    if name.lower().endswith(".toml"):
        if not (path := child.path.parent / name).is_file():
            child.refuse(("extends",), f"there is no file {str(path)!r}; correct the path")
        return path
    # A user's zen3.toml that extends "zen3" means the packaged one.
    known = {f"{at}{stem}": path for stem, path in family_files().items() for at in ("", "common/")}
    known |= {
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
