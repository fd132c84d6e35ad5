"""Jinja as it must be for templates that users write: confined, bounded, and clear in failure."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

from jinja2 import BaseLoader, Environment, TemplateNotFound
from jinja2.loaders import split_template_path
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment
from pydantic import BaseModel

from ..errors import InputError
from ..files import read_text
from ..formula import MAX_BITS
from ..reading import MAX_SOURCE_LENGTH


class Sandbox(SandboxedEnvironment):
    """Jinja's, which also keeps templates from the methods that open files or unpickle."""

    intercepted_binops = frozenset({"*", "**"})

    def is_safe_attribute(self, obj: object, attr: str, value: object) -> bool:
        inherited = isinstance(obj, BaseModel) and attr in vars(BaseModel)
        risky = inherited or isinstance(obj, PurePath)
        return not risky and super().is_safe_attribute(obj, attr, value)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        """Refuses what would exhaust memory."""
        if isinstance(left, int) and isinstance(right, int):
            size = left.bit_length() - 1
            if (size * right if operator == "**" else size + right.bit_length()) > MAX_BITS:
                raise OverflowError(f"a number exceeds {MAX_BITS} bits")
        for items, times in (left, right), (right, left):
            repeated = isinstance(items, str | list | tuple) and isinstance(times, int)
            if repeated and len(items) * times > MAX_SOURCE_LENGTH:
                raise OverflowError(f"a repetition is longer than {MAX_SOURCE_LENGTH:,}")
        return super().call_binop(context, operator, left, right)


class Loader(BaseLoader):
    """Takes a template from the first folder that has it."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders

    def get_source(
        self, environment: Environment, template: str
    ) -> tuple[str, str, Callable[[], bool] | None]:
        for folder in self._folders:
            if (path := folder.joinpath(*split_template_path(template))).is_file():
                return read_text(path, MAX_SOURCE_LENGTH), str(path), None
        raise TemplateNotFound(template, f"{template} is in no folder of templates")


@contextmanager
def reporting() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # a template is a program, and can fail as one
        if isinstance(error, OSError) and error.errno:  # the disk's fault
            raise
        frames = traceback.extract_tb(error.__traceback__)
        places = [f"{f.filename}: line {f.lineno}" for f in frames if _is_template(f.filename)]
        place = places[-1] if places else "templates"
        reason = "it nests too deeply" if isinstance(error, RecursionError) else f"{error!s:.300}"
        raise InputError(f"{place}: {reason}; correct the template") from None


def _is_template(filename: str) -> bool:
    return filename.endswith((".jinja", ".html"))
