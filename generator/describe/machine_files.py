"""Reads a core's file and its instruction set's, with the tables that those extend."""

from dataclasses import replace
from pathlib import Path

from pydantic import ConfigDict, Field

from ..files import Workspace
from .consistency import require_among, require_consistent
from .document import Document, Table, merge
from .machine import Core, Isa

MAX_LEVELS = 8  # of tables that extend one another


class _Switches(Table):
    """Another spelling of four operations, for lanes of 32 bits."""

    model_config = ConfigDict(extra="ignore")
    memory_operand: bool = Field(default=False, alias="memory_operands")
    multiply_by_lane: bool = Field(default=False, alias="lane_operands")
    multiply_halves: bool = Field(default=False, alias="packs_halves")
    permute_bytes: bool = Field(default=False, alias="permutes_bytes")


def _without_switches(document: Document) -> Document:
    given = document.validate(_Switches).model_dump(exclude_unset=True)
    operations = {operation: [32] if is_on else [] for operation, is_on in given.items()}
    switches = {field.alias for field in _Switches.model_fields.values()}
    rest = {key: value for key, value in document.data.items() if key not in switches}
    return replace(document, data=merge({"operations": operations}, rest))


def _without_foreign_shuffles(base: Document, child: Document) -> Document:
    """A table that resizes the vectors inherits no shuffle that it does not restate."""
    match child.data, base.data:
        case {"views": {"vector": {"bytes": size}}, "shuffles": dict(own)}, {
            "views": {"vector": {"bytes": base_size}},
            "shuffles": dict(inherited),
        } if size != base_size:
            kept = {name: shuffle for name, shuffle in inherited.items() if name in own}
            return replace(base, data={**base.data, "shuffles": kept})
    return base


def _isa_document(workspace: Workspace, naming: Document, key: str, *children: Path) -> Document:
    """A table that `extends` another lays its keys over it, and its instructions before it."""
    path = naming.choose((key,), str(naming.data[key]), workspace.toml_files("models/isa"))
    if path in children:
        naming.refuse((key,), "these tables extend each other; break the cycle")
    if len(children) >= MAX_LEVELS:
        naming.refuse((key,), f"more than {MAX_LEVELS} levels; merge some of them")
    document = _without_switches(Document.read(path))
    joined = "instructions", "fusions", "disassembly"
    for name in joined:
        if not isinstance(document.data.get(name, []), list):
            document.refuse((name,), "should be a list; write it in [ ]")
    if "extends" not in document.data:
        return document
    base = _isa_document(workspace, document, "extends", path, *children)
    whole = document.over(_without_foreign_shuffles(base, document))
    lists = {name: [*document.data.get(name, ()), *base.data.get(name, ())] for name in joined}
    return replace(whole, data={**whole.data, **lists})


def load_core(workspace: Workspace, document: Document) -> tuple[Core, Isa]:
    core = document.validate(Core)
    table = _isa_document(workspace, document, "isa")
    isa = table.validate(Isa)
    require_consistent(table, isa)
    require_among(table, ("lacks",), isa.lacks, [f.needs for f in isa.instructions if f.needs])
    kept = tuple(form for form in isa.instructions if form.needs not in isa.lacks)
    # Unlike a copy, this has none of the properties that were cached for the whole table.
    fields = {key: getattr(isa, key) for key in Isa.model_fields}
    isa = Isa.model_validate(fields | {"instructions": kept})

    classes = isa.timing_classes.items()
    if lacking := [f"{t} ({', '.join(m)})" for t, m in classes if t not in core.timings]:
        document.refuse(("timings",), f"add a timing for {'; '.join(lacking)}")

    # A misspelling in these would silently switch a rule off.
    require_among(document, ("first_slot",), core.first_slot, core.ports)
    require_among(document, ("last_slot",), filter(None, [core.last_slot]), core.ports)
    for name, entry in core.timings.items():
        require_among(document, ("timings", name, "source"), [entry.source], core.sources)
        for choices in entry.ports:
            require_among(document, ("timings", name, "ports"), choices.split() or [""], core.ports)
    return core, isa
