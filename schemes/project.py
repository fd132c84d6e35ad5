"""The folders of an export: sources, and what a project needs around them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version

from ..generator.describe.target import Target
from ..generator.errors import InputError
from ..generator.export.names import renamed
from ..generator.export.options import Options
from ..generator.files import PACKAGE, read_text
from ..generator.generate import Generated
from ..generator.library.bundle import KERNELS_HEADER, kernel_bundle, symbols
from ..generator.library.compile import Product
from ..generator.pipeline import PREFIX
from ..generator.render.templates import templates_for
from ..generator.tools import optimization_flag, target_flags
from .libraries import library_bundle
from .mldsa import apis, pqm4
from .mldsa.editions import HEADER, ROUND3_HEADER, ROUND3_VALUES, Scheme, schemes
from .mldsa.sources import as_round3


@dataclass(frozen=True)
class Project:
    """One flat folder, which `cc -c *.c *.S` builds."""

    files: Mapping[str, str]
    product: Product
    place: str = "."  # within the output folder


def projects(
    target: Target, parts: Sequence[Generated], options: Options, only_kernels: bool
) -> list[Project]:
    only_kernels = only_kernels or target.settings.library is None
    if options.api == "pqm4" and not only_kernels:
        return [_pqm4_scheme(target, parts, options, one) for one in schemes(options.round3)]
    if options.api == "pqm4" and len(parts) == 1 and pqm4.is_keccak_alone(parts[0]):
        files = pqm4.keccak_files(parts[0]) | _licence()
        return [Project(files, Product("keccakf1600", (pqm4.HEADER,)))]
    if only_kernels:
        project = _kernels(target, parts, options)
    else:
        project = library_project(target, parts, options)
    around = _surroundings(target, parts, options, project.product, only_kernels)
    return [replace(project, files={**project.files, **around, **_licence()})]


def library_project(
    target: Target, parts: Sequence[Generated], options: Options, only: Scheme | None = None
) -> Project:
    if options.api == "pqm4" and not only:
        raise InputError("pqm4 has a build of its own; use `asmloom export --api pqm4`")
    sets = [only] if only else schemes(options.round3)
    templates = templates_for(target.workspace)
    values = {one.set: ROUND3_VALUES if options.round3 else {} for one in sets}
    files = library_bundle(target, parts, values)
    headers: tuple[str, ...] = (ROUND3_HEADER if options.round3 else HEADER,)
    if options.api:
        files |= apis.adapter_files(templates, options, sets)
        headers += (apis.HEADER,)
    if options.round3:
        files = as_round3(templates, files, sets)
    spaces = apis.namespaces(options, sets) if options.api == "pqcrystals" else []
    name = options.prefix + ("dilithium" if options.round3 else "mldsa")
    product = Product(name, headers, {space.name: space.unit for space in spaces})
    return Project(renamed(files, options.prefix), product)


def _kernels(target: Target, parts: Sequence[Generated], options: Options) -> Project:
    if options.api or options.round3:
        raise InputError(
            f"{f'--api {options.api}' if options.api else f'--scheme {options.scheme}'} needs"
            " the whole library; leave out --kernel, and use a target that extends common/mldsa"
            + ("; pqm4 also takes --kernel keccak alone" if options.api == "pqm4" else "")
        )
    if not (files := kernel_bundle(target, parts)):
        raise InputError(f"{target.document.path}: nothing to export; add a [kernels.NAME] table")
    product = Product(options.prefix + "kernels", (KERNELS_HEADER,))
    return Project(renamed(files, options.prefix), product)


def _pqm4_scheme(
    target: Target, parts: Sequence[Generated], options: Options, scheme: Scheme
) -> Project:
    """pqm4 has its own build, and measures the size of all that a folder holds."""
    project = library_project(target, parts, options, scheme)
    implementation = re.sub(r"[^A-Za-z0-9]+", "-", options.prefix + target.name)
    place = f"crypto_sign/{scheme.name.lower()}/{implementation}"
    return replace(project, files={**project.files, **_licence()}, place=place)


def _licence() -> dict[str, str]:
    return {"LICENSE": read_text(PACKAGE / "runtime" / "LICENSE")}


def _surroundings(
    target: Target,
    parts: Sequence[Generated],
    options: Options,
    product: Product,
    only_kernels: bool,
) -> dict[str, str]:
    templates = templates_for(target.workspace)
    values = {
        "product": product,
        "machine": parts[0].target.machine,
        "flags": " ".join(target_flags(target)),
        "optimization": optimization_flag(target),
        "options": options,
        "version": version("asmloom"),
        "only_kernels": only_kernels,
        # api.h, and headers whose names are not those of their symbols, must not displace others.
        "include_folder": f"/{product.name}" if options.api or options.prefix != PREFIX else "",
    }
    if only_kernels:
        contracts = {name: kernel.plan.contract for name, kernel in symbols(target, parts).items()}
        example = templates.render("export/kernels_example.c", contracts=contracts)
    else:
        scheme = schemes(options.round3)[0]
        spaces = apis.namespaces(options, [scheme])
        example = templates.render("export/example.c", scheme=scheme, spaces=spaces, **values)
    names = "Makefile", "package.pc.in", "package-config.cmake.in", "package-version.cmake"
    return renamed({"example/example.c": example}, options.prefix) | {
        name: templates.render(f"export/{name}", **values) for name in names
    }
