"""A folder of an export, and what another project needs around its sources."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version

from ..files import PACKAGE, read_text
from ..generate import Generated
from ..library.compile import Product
from ..render.templates import templates_for
from ..target import Target
from ..tools import optimization_flag, target_flags

BUILD_FILES = "Makefile", "package.pc.in", "package-config.cmake.in", "package-version.cmake"


@dataclass(frozen=True)
class Project:
    """One flat folder, which `cc -c *.c *.S` builds."""

    files: Mapping[str, str]
    product: Product
    place: str = "."  # within the output folder


def licence() -> dict[str, str]:
    return {"LICENSE": read_text(PACKAGE / "runtime" / "LICENSE")}


def build_files(
    target: Target, parts: Sequence[Generated], product: Product, **choices: object
) -> dict[str, str]:
    values = {
        "product": product,
        "machine": parts[0].target.machine,
        "flags": " ".join(target_flags(target)),
        "optimization": optimization_flag(target),
        "version": version("asmloom"),
        **choices,
    }
    templates = templates_for(target.workspace)
    return {name: templates.render(f"export/{name}", **values) for name in BUILD_FILES}
