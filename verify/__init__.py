"""The independent checker: proves assembled code against its contract."""

from importlib import import_module
from typing import TYPE_CHECKING

from .report import Finding, Report, VerifyError

if TYPE_CHECKING:
    from .check import check_file, check_files, check_folder
    from .contract import Contract, load_contract

__all__ = [
    "Contract",
    "Finding",
    "Report",
    "VerifyError",
    "check_file",
    "check_files",
    "check_folder",
    "load_contract",
]


def __getattr__(name: str) -> object:
    """Import pydantic and the rest only when they are first needed."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = ".check" if name.startswith("check_") else ".contract"
    return getattr(import_module(module, __name__), name)
