"""A sweep's table, its Pareto front, and its three files."""

import csv
import io
import json
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from ...generator.errors import InputError
from ...generator.files import Workspace, read_text, write_files
from ..picture.pages import write_page
from .evaluate import PICTURE, Figures
from .variants import Choices

Status = Literal["proved", "failed", "pending"]
Cell = str | float | None
JSON, CSV, PAGE = "results.json", "results.csv", "results.html"


@dataclass(frozen=True)
class Point:
    number: int  # 0 is the target as it stands
    choices: Choices
    status: Status
    reason: str
    folder: str  # of its assembly, within the sweep's
    figures: Figures | None = None
    ticks: float | None = None  # measured, for one call
    pareto: bool = False


@dataclass(frozen=True)
class Sweep:
    target: str
    kernel: str
    core: str
    measured_on: str | None
    folder: str
    adopting: str  # the command, up to a point's number
    points: Annotated[tuple[Point, ...], Field(min_length=1)]
    format: Literal[1] = 1

    @property
    def keys(self) -> list[str]:
        return list(self.points[0].choices)

    def rows(self) -> list[dict[str, Cell]]:
        """Flat, and with the same columns in each."""
        own = self.points[0].choices
        blank = dict.fromkeys(k for p in self.points if p.figures for k in _columns(p.figures))
        return [
            {"point": point.number, "pareto": "yes" if point.pareto else ""}
            | {key: _text(point.choices.get(key, _unvaried(key, own))) for key in self.keys}
            | {"status": point.status, "measured_ticks": point.ticks}
            | (_columns(point.figures) if point.figures else blank)
            | {"reason": point.reason}
            for point in self.points
        ]


def with_front(points: Sequence[Point], ticks: Mapping[str, float]) -> tuple[Point, ...]:
    """On it are those that no other beats in one of the costs without losing in another."""
    front: set[tuple[float, ...]] = set()
    for costs in sorted({_costs(point.figures) for point in points if point.figures}):
        if not any(all(a <= b for a, b in zip(best, costs, strict=True)) for best in front):
            front.add(costs)
    return tuple(
        replace(p, ticks=ticks.get(p.folder), pareto=_costs(p.figures) in front) if p.figures else p
        for p in points
    )


def write_results(sweep: Sweep, folder: Path, workspace: Workspace) -> None:
    rows = sweep.rows()
    write_files(folder, {JSON: json.dumps(asdict(sweep), indent=2) + "\n", CSV: as_csv(rows)})
    pictures = (
        (p.number, read_text(folder / p.folder / PICTURE)) for p in sweep.points if p.figures
    )
    write_page(folder / PAGE, "sweep.html", workspace, sweep=sweep, rows=rows, pictures=pictures)


def read_results(folder: Path) -> Sweep:
    path = folder / JSON
    if not path.is_file():
        raise InputError(f"there is no {path}; run `asmloom explore` first, or give its --output")
    try:
        return TypeAdapter(Sweep).validate_json(read_text(path))
    except ValidationError:
        raise InputError(
            f"{path}: not the results of a sweep; delete it and run the sweep again"
        ) from None


def as_csv(rows: Sequence[Mapping[str, Cell]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in (rows[0], *(r.values() for r in rows)))
    return text.getvalue()


def _inert(cell: Cell) -> Cell:
    """A spreadsheet would run these as formulas. After an apostrophe they are text."""
    if not isinstance(cell, str) or not cell:
        return cell
    risky = cell.lstrip().startswith(tuple("=+-@")) or unicodedata.category(cell[0])[0] == "C"
    return f"'{cell}" if risky else cell


def _costs(figures: Figures) -> tuple[float, ...]:
    size = figures.code_bytes + figures.table_bytes
    return figures.cycles, size, figures.stack_bytes, sum(figures.registers.values())


def _columns(figures: Figures) -> dict[str, Cell]:
    columns = asdict(figures)
    registers = {f"{file}_registers": count for file, count in columns.pop("registers").items()}
    return {"modelled_cycles": columns.pop("cycles"), **columns, **registers}


def _unvaried(key: str, own: Choices) -> object:
    return "list" if key == "scheduler" else own[key]


def _text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
