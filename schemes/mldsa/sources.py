"""The C files that make up a library."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from ...generator.describe.target import Target, is_small
from ...generator.files import PACKAGE, read_text
from ...generator.render.templates import Templates, templates_for
from ..names import renamed
from .editions import HEADER, ROUND3_HEADER, Scheme

ROUND3_DRIVER_HEADER = "round3_driver.h"
ROUND3_PREFIX = "asmloom_round3_"
RANDOM_SOURCE = "mldsa_random.c"  # which an export with another interface leaves out
_FAST_ONLY = ("mldsa_expand", "mldsa_methods", "mldsa_signing_key", "mldsa_waves")


def c_files(target: Target, backend: Mapping[str, object], sets: Collection[str]) -> dict[str, str]:
    """For the parameter sets named. `backend` is what the generated files are made from."""
    files = {path.name: read_text(path) for path in _driver(target)}
    templates = templates_for(target.workspace)
    files |= {n: templates.render(n, **backend) for n in ("mldsa_backend.h", "mldsa_backend.c")}
    others = {f"mldsa_{name}.c" for name in ("44", "65", "87") if name not in sets}
    others |= {"mldsa_select.c"} if others else set()
    return {name: text for name, text in files.items() if name not in others}


def _driver(target: Target) -> list[Path]:
    """A later file replaces an earlier one of the same name."""
    shared = sorted((PACKAGE / "schemes/mldsa/c").glob("*.[ch]"))
    if not is_small(target):
        return shared
    own = sorted((PACKAGE / "schemes/mldsa/c/small").glob("*.[ch]"))
    return [path for path in shared if path.stem not in _FAST_ONLY] + own


def as_round3(
    templates: Templates, library: Mapping[str, str], sets: Sequence[Scheme]
) -> dict[str, str]:
    """The same driver with round 3's constants, under hidden names: it links beside ML-DSA."""
    files = {name: text.replace(HEADER, ROUND3_DRIVER_HEADER) for name, text in library.items()}
    header = files.pop(HEADER).replace('visibility("default")', 'visibility("hidden")')
    header = header.replace(
        "ML-DSA (FIPS 204): the public interface", "The round-3 driver: private"
    )
    for one in sets:
        for part, size in ("SECRET_KEY", one.sk_bytes), ("SIGNATURE", one.sig_bytes):
            header = re.sub(rf"(?<=MLDSA{one.set}_{part}_BYTES )\d+", str(size), header)
    files[ROUND3_DRIVER_HEADER] = header.replace("ASMLOOM_API", "ASMLOOM_ROUND3_API")
    files["mldsa_edition.h"] = read_text(PACKAGE / "schemes/mldsa/c" / "round3" / "mldsa_edition.h")
    facade = {
        n: templates.render(f"export/{n}", schemes=sets) for n in (ROUND3_HEADER, "dilithium.c")
    }
    return renamed(files, ROUND3_PREFIX) | facade
