"""The files of an export: flat, so that `cc -c *.c *.S` builds them."""

import re
from collections.abc import Sequence

from ..describe.target import Target, as_variant_of, load_target
from ..emit import Scheduled
from ..files import PACKAGE, Workspace, read_text
from ..generate import Generated
from ..pipeline import PREFIX, kernel_files
from ..render.templates import templates_for
from .backend import Sets, Variant, backend_files
from .slots import library_kernels
from .small import driver_sources

KERNELS_HEADER = "asmloom_kernels.h"


def kernel_bundle(target: Target, parts: Sequence[Generated]) -> dict[str, str]:
    """Assembly, contracts and a header. A variant's files and symbols carry its name."""
    files: dict[str, str] = {}
    for part in parts:
        prefix = _prefix(target, part.target)
        stem = f"{_spelt(part.target, '-')}-" if target.settings.variants else ""
        for kernel in part.kernels:
            written = kernel_files(part.target, kernel, prefix)
            files |= {stem + name: text for name, text in written.items()}
    if contracts := {name: k.plan.contract for name, k in symbols(target, parts).items()}:
        templates = templates_for(target.workspace)
        files[KERNELS_HEADER] = templates.render(
            KERNELS_HEADER, target=target.name, contracts=contracts
        )
    return files


def library_bundle(target: Target, parts: Sequence[Generated], sets: Sets = None) -> dict[str, str]:
    """The kernels and the whole library. C twins stand in for kernels that the target lacks."""
    variants = [
        Variant(p.target, _prefix(target, p.target), {k.name: k.plan.contract for k in p.kernels})
        for p in parts
    ]
    if target.settings.variants:
        fallback = as_variant_of(target, load_target("portable", Workspace(PACKAGE)))
        variants.append(Variant(fallback, PREFIX, {}))
    chain = [PACKAGE / "lib" / "chain.toml"] * bool(target.settings.library)
    sources = {path.name: read_text(path) for path in driver_sources(target) + chain}
    sources |= backend_files(target, variants, sets)
    if sets is not None:
        others = {f"mldsa_{name}.c" for name in ("44", "65", "87") if name not in sets}
        others |= {"mldsa_select.c"} if others else set()
        sources = {name: text for name, text in sources.items() if name not in others}
        parts = [_called(target, part, sources["mldsa_backend.c"]) for part in parts]
    return kernel_bundle(target, parts) | sources


def _called(target: Target, part: Generated, backend: str) -> Generated:
    """Without the kernels of parameter sets that are left out."""
    prefix, names = _prefix(target, part.target), set(re.findall(r"\w+", backend))
    kernels = (
        k for k in part.kernels if k.name not in library_kernels() or prefix + k.name in names
    )
    return Generated(part.target, tuple(kernels))


def symbols(target: Target, parts: Sequence[Generated]) -> dict[str, Scheduled]:
    return {_prefix(target, part.target) + k.name: k for part in parts for k in part.kernels}


def _prefix(target: Target, member: Target) -> str:
    return f"{PREFIX}{_spelt(member, '_')}_" if target.settings.variants else PREFIX


def _spelt(member: Target, joiner: str) -> str:
    """Its name, as make and assemblers can take it."""
    return re.sub(r"\W", joiner, member.name, flags=re.ASCII)
