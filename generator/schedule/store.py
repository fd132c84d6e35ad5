"""Schedules on disk: `NAME.schedule.json`, with each block under its problem's key."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import StringConstraints, TypeAdapter, ValidationError

from ..describe.document import Table
from ..errors import InputError
from ..files import read_text
from .problem import Problem, Schedule, Slot
from .validate import fault

SUFFIX = ".schedule.json"
_SLOT = TypeAdapter(Slot)


class _Block(Table):
    scheduler: Annotated[str, StringConstraints(pattern=r"^[a-z][a-z, -]*$")]
    cycles: float
    pipelined: tuple[int, ...] = ()
    steps: tuple[Annotated[str, StringConstraints(pattern=r"^\w+ \d+( \w+)*$")], ...]


class _File(Table):
    format: Literal[1] = 1
    blocks: dict[str, _Block]


def dumps(schedules: Mapping[str, Schedule]) -> str:
    blocks = {
        key: {
            "scheduler": schedule.scheduler,
            "cycles": float(schedule.cycles),
            **({"pipelined": schedule.pipelined} if schedule.pipelined else {}),
            "steps": [" ".join((s.action, str(s.number), *s.registers)) for s in schedule.slots],
        }
        for key, schedule in schedules.items()
    }
    return json.dumps({"format": 1, "blocks": blocks}, indent=1) + "\n"


def find(paths: Iterable[Path], problems: Iterable[Problem]) -> dict[str, Schedule]:
    """The stored schedule of each problem that has one, from the first file that holds it."""
    wanted = {problem.key: problem for problem in problems}
    found: dict[str, Schedule] = {}
    for path in paths:
        if found.keys() == wanted.keys() or not path.is_file():
            continue
        mend = "restore the file, or delete it to schedule afresh"
        try:
            stored = _File.model_validate_json(read_text(path)).blocks
            fresh = {key: _schedule(stored[key]) for key in (wanted.keys() - found) & stored.keys()}
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "contents"
            raise InputError(f"{path}: {place}: {first['msg']}; {mend}") from None
        for key, schedule in fresh.items():
            if reason := fault(wanted[key], schedule.slots):
                raise InputError(f"{path}: block {key}: {reason}; {mend}")
        found |= fresh
    return found


def _schedule(block: _Block) -> Schedule:
    words = map(str.split, block.steps)
    slots = tuple(_SLOT.validate_python((action, n, rest)) for action, n, *rest in words)
    return Schedule(slots, block.scheduler, block.cycles, block.pipelined)
