"""What a target's schemes make of it: which kernels it needs, and the files of its library."""

import re
from collections.abc import Sequence

from ..generator.describe.target import Target, as_variant_of, load_target, members
from ..generator.errors import InputError, suggest
from ..generator.files import PACKAGE, Workspace, read_text
from ..generator.generate import Generated, generate
from ..generator.library.bundle import kernel_bundle, prefix_of
from ..generator.pipeline import PREFIX
from ..generator.progress import Progress, quiet
from .mldsa import slots
from .mldsa.backend import Sets, Variant, backend_values
from .mldsa.slots import library_kernels
from .mldsa.sources import c_files


def generated_kernels(target: Target) -> list[str]:
    return slots.generated_kernels(target)


def select(target: Target, wanted: Sequence[str]) -> list[str]:
    """The kernels asked for, or by default all that the target uses."""
    known = {name.lower(): name for name in target.kernels} if target.machine else {}
    for name in wanted:
        if name.lower() not in known:
            raise InputError(
                f"{target.name} has no kernel {name!r}; {suggest(name, known.values())}"
            )
    chosen = [name if name in target.kernels else known[name.lower()] for name in wanted]
    return list(dict.fromkeys(chosen)) or generated_kernels(target)


def generate_all(
    target: Target, on_progress: Progress = quiet, wanted: Sequence[str] = ()
) -> tuple[Generated, ...]:
    """The kernels of the target, or of each of its variants."""
    return tuple(generate(one, select(one, wanted), on_progress) for one in members(target))


def library_bundle(target: Target, parts: Sequence[Generated], sets: Sets = None) -> dict[str, str]:
    """The kernels and the whole library. C twins stand in for kernels that the target lacks."""
    variants = [
        Variant(p.target, prefix_of(target, p.target), {k.name: k.plan.contract for k in p.kernels})
        for p in parts
    ]
    if target.settings.variants:
        fallback = as_variant_of(target, load_target("portable", Workspace(PACKAGE)))
        variants.append(Variant(fallback, PREFIX, {}))
    chain = [PACKAGE / "schemes/mldsa/chain.toml"] * bool(target.settings.library)
    sources = {path.name: read_text(path) for path in chain}
    sources |= c_files(target, backend_values(target, variants, sets), sets or ("44", "65", "87"))
    if sets is not None:
        parts = [_called(target, part, sources["mldsa_backend.c"]) for part in parts]
    return kernel_bundle(target, parts) | sources


def _called(target: Target, part: Generated, backend: str) -> Generated:
    """Without the kernels of parameter sets that are left out."""
    prefix, names = prefix_of(target, part.target), set(re.findall(r"\w+", backend))
    kernels = (
        k for k in part.kernels if k.name not in library_kernels() or prefix + k.name in names
    )
    return Generated(part.target, tuple(kernels))
