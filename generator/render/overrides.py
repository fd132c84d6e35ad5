"""An earlier folder of templates overrides a later one, macro by macro.

A macro belongs to a unit: the files UNIT.jinja and UNIT/*.jinja of every folder. Its override
takes effect however the macro is reached: by `idiom`, by an import, or from its own file.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Template, nodes
from jinja2.environment import TemplateModule
from jinja2.runtime import Context, Macro

from ..files import read_text
from ..reading import MAX_SOURCE_LENGTH
from .sandbox import Loader, Sandbox


def template_files(folder: Path, pattern: str) -> list[Path]:
    """Without the hidden companions that editors and archivers leave."""
    return sorted(p for p in folder.glob(pattern) if not p.name.startswith(".") and p.is_file())


class _Module(TemplateModule):
    """An imported file. What it lacks comes from the files of the same name that it hides."""

    def __init__(self, template: Template, context: Context) -> None:
        super().__init__(template, context)
        self._template = template

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and isinstance(layers := self._template.environment, Layers):
            for module in layers.modules_named(str(self._template.name)):
                if name in vars(module):
                    return vars(module)[name]
        raise AttributeError(name)


class _Template(Template):
    def make_module(self, *arguments: Any, **keywords: Any) -> TemplateModule:
        return _Module(self, self.new_context(*arguments, **keywords))


class Layers(Sandbox):
    """Jinja over several folders. Each call of a macro goes to its foremost override."""

    template_class = _Template

    def __init__(self, folders: tuple[Path, ...], **options: Any) -> None:
        super().__init__(loader=Loader(folders), **options)
        self._folders = folders
        self.unit = cache(self._unit)
        self.overriding = cache(self._overriding)
        self._module = cache(self._load)
        self._defined = cache(self._macro_names)

    def call(self, context: Context, callee: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if isinstance(callee, Macro) and callee.name:
            # A file that has its own macro of this name, and calls another, is wrapping that one.
            own = context.vars.get(callee.name, callee)
            if own is callee or not isinstance(own, Macro):
                callee = self.foremost(callee)
        return super().call(context, callee, *arguments, **keywords)

    def foremost(self, macro: Macro) -> Macro:
        source = macro._func.__globals__  # of the Python that its file was compiled to
        path, name = macro._func.__code__.co_filename, source["name"]
        return self.overriding(path, name, macro.name) or macro

    def modules_named(self, name: str) -> Iterator[TemplateModule]:
        folders = (folder for folder in self._folders if (folder / name).is_file())
        return (self._module(folder, folder / name) for folder in folders)

    def _unit(self, unit: str) -> dict[str, Macro]:
        return {
            name: value
            for folder in reversed(self._folders)
            for path in _files_of(unit, folder)
            for name, value in vars(self._module(folder, path)).items()
            if isinstance(value, Macro)
        }

    def _overriding(self, filename: str, template: str, name: str) -> Macro | None:
        unit = template.partition("/")[0].removesuffix(".jinja")
        for folder in self._folders:
            if folder / template == Path(filename):
                break
            for path in reversed(_files_of(unit, folder)):
                if name in self._defined(path):
                    macro: Macro = getattr(self._module(folder, path), name)
                    return macro
        return None

    def _load(self, folder: Path, path: Path) -> TemplateModule:
        name = path.relative_to(folder).as_posix()
        return Loader([folder]).load(self, name, self.globals).module

    def _macro_names(self, path: Path) -> set[str]:
        """Found without running the file, which may be a skeleton that needs values."""
        tree = self.parse(read_text(path, MAX_SOURCE_LENGTH), path.name, str(path))
        names = {node.name for node in tree.body if isinstance(node, nodes.Macro)}
        return {name for name in names if not name.startswith("_")}


def _files_of(unit: str, folder: Path) -> list[Path]:
    return [*template_files(folder, f"{unit}/*.jinja"), *template_files(folder, f"{unit}.jinja")]
