"""The files of an export: flat, so that `cc -c *.c *.S` builds them."""

import re
from collections.abc import Sequence

from ..describe.target import Target, load_target
from ..emit import Scheduled
from ..files import PACKAGE, Workspace, read_text
from ..generate import Generated
from ..pipeline import PREFIX, kernel_files
from ..render.templates import templates_for
from .backend import Variant, backend_files


def kernel_bundle(target: Target, parts: Sequence[Generated]) -> dict[str, str]:
    """Assembly, contracts and a header. A variant's files and symbols carry its name."""
    files = {}
    for part in parts:
        prefix = _prefix(target, part.target)
        stem = f"{part.target.name}-" if target.settings.variants else ""
        for kernel in part.kernels:
            written = kernel_files(part.target, kernel, prefix)
            files |= {stem + name: text for name, text in written.items()}
    if contracts := {name: k.plan.contract for name, k in symbols(target, parts).items()}:
        header, templates = "asmloom_kernels.h", templates_for(target.workspace)
        files[header] = templates.render(header, target=target.name, contracts=contracts)
    return files


def library_bundle(target: Target, parts: Sequence[Generated]) -> dict[str, str]:
    """The kernels and the whole library. C twins stand in for kernels that the target lacks."""
    variants = [
        Variant(p.target, _prefix(target, p.target), {k.name: k.plan.contract for k in p.kernels})
        for p in parts
    ]
    if target.settings.variants:
        variants.append(Variant(load_target("portable", Workspace(PACKAGE)), PREFIX, {}))
    patterns = ["*.c", "*.h", *["chain.toml"] * bool(target.settings.library)]
    sources = {
        p.name: read_text(p) for pattern in patterns for p in (PACKAGE / "lib").glob(pattern)
    }
    return kernel_bundle(target, parts) | sources | backend_files(target, variants)


def symbols(target: Target, parts: Sequence[Generated]) -> dict[str, Scheduled]:
    return {_prefix(target, part.target) + k.name: k for part in parts for k in part.kernels}


def _prefix(target: Target, member: Target) -> str:
    return PREFIX + re.sub(r"\W", "_", member.name) + "_" if target.settings.variants else PREFIX
