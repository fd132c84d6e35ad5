"""Jinja, in its sandbox, with an instruction set's folders ahead of the common one."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import count
from pathlib import Path, PurePath

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from jinja2.runtime import Macro
from jinja2.sandbox import SandboxedEnvironment
from pydantic import BaseModel

from ..describe.machine import Isa
from ..errors import InputError
from ..files import PACKAGE, Workspace
from ..plan.operands import Memory, Register, argument, byte_rotation, constant, scalar


class MissingMacro(InputError):
    """Most often a kernel has an option that its instruction set lacks."""


class Sandbox(SandboxedEnvironment):
    """Jinja's, which also keeps templates from the methods that open files or unpickle."""

    def is_safe_attribute(self, obj: object, attr: str, value: object) -> bool:
        inherited = isinstance(obj, BaseModel) and attr in vars(BaseModel)
        risky = inherited or isinstance(obj, PurePath)
        return not risky and super().is_safe_attribute(obj, attr, value)


class Loader(FileSystemLoader):
    def __init__(self, folders: Sequence[Path]) -> None:
        super().__init__(folders, encoding="utf-8-sig")

    def get_source(
        self, environment: Environment, template: str
    ) -> tuple[str, str, Callable[[], bool]]:
        try:
            return super().get_source(environment, template)
        except UnicodeDecodeError:
            raise InputError(f"the template {template} is not UTF-8; save it as UTF-8") from None


class Templates:
    """Skeletons call `idiom(unit, name, ...)`: a macro of UNIT.jinja or of UNIT/*.jinja."""

    def __init__(self, folders: tuple[Path, ...], address: str) -> None:
        self._folders, self._address = folders, address
        self._units: dict[str, dict[str, Macro]] = {}
        self._environment = Sandbox(
            loader=Loader(folders),
            undefined=StrictUndefined,
            line_statement_prefix="%",
            trim_blocks=True,
            keep_trailing_newline=True,
            finalize=self._spell,
        )
        numbers = count()
        self._environment.globals.update(
            idiom=self._idiom,
            fresh=lambda view="vector": Register(f"temporary{next(numbers)}", view),
            argument=argument,
            scalar=scalar,
            memory=Memory,
            constant=constant,
            byte_rotation=byte_rotation,
            word_inverse=lambda q: pow(q, -1, 2**32),
        )
        self._environment.tests["memory"] = lambda value: isinstance(value, Memory)

    def render(self, template: str, /, **values: object) -> str:
        with _reporting():
            return self._environment.get_template(f"{template}.jinja").render(values)

    def macro(self, unit: str, name: str, *arguments: object) -> str:
        with _reporting():
            return self._idiom(unit, name, *arguments).strip()

    def address(self, place: Memory) -> str:
        spelt = self._address.format(base=place.base, offset=place.offset)
        return spelt.replace(" + 0]", "]").replace("+ -", "- ")

    def _idiom(self, unit: str, name: str, *arguments: object) -> str:
        if unit not in self._units:
            self._units[unit] = self._macros(unit)
        if name not in self._units[unit]:
            raise MissingMacro(f"no {unit} template defines the macro {name!r}")
        return str(self._units[unit][name](*arguments))

    def _macros(self, unit: str) -> dict[str, Macro]:
        """An earlier folder overrides a later one macro by macro."""
        macros: dict[str, Macro] = {}
        for folder in reversed(self._folders):
            loader = Loader([folder])
            for path in sorted([*folder.glob(f"{unit}.jinja"), *folder.glob(f"{unit}/*.jinja")]):
                name, shared = path.relative_to(folder).as_posix(), self._environment.globals
                module = loader.load(self._environment, name, shared).module
                macros |= {k: v for k, v in vars(module).items() if isinstance(v, Macro)}
        return macros

    def _spell(self, value: object) -> object:
        return self.address(value) if isinstance(value, Memory) else value


def templates_for(
    workspace: Workspace, isa: Isa | None = None, idioms: tuple[str, ...] = ()
) -> Templates:
    """For an instruction set's kernels or, without one, for the files of a library."""
    roots = workspace.folders("templates")
    names = (*idioms, *isa.templates) if isa else ("library",)
    folders = (
        *(root / name for name in names for root in roots),
        *([] if isa else sorted((PACKAGE / "schemes").resolve().glob("*/templates"))),
        *(root / "common" for root in roots),
    )
    edits = tuple((path, path.stat().st_mtime_ns) for f in folders for path in f.rglob("*.jinja"))
    return _compiled(folders, isa.address if isa else "", edits)


@cache
def _compiled(folders: tuple[Path, ...], address: str, _edits: object) -> Templates:
    return Templates(folders, address)


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # a template is a program, and can fail as one
        frames = traceback.extract_tb(error.__traceback__)
        places = [f"{f.filename}: line {f.lineno}" for f in frames if f.filename.endswith(".jinja")]
        place = places[-1] if places else "templates"
        raise InputError(f"{place}: {error}; correct the template") from None
