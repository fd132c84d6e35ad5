"""The C files that make up a library."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ...generator.describe.target import Target, is_small
from ...generator.files import PACKAGE
from ...generator.render.templates import Templates, templates_for
from .. import runtime
from ..names import renamed
from .editions import HEADER, ROUND3_HEADER, Scheme

FOLDER = PACKAGE / "schemes" / "mldsa" / "c"
ROUND3_DRIVER_HEADER = "round3_driver.h"  # see mldsa_edition.h
ROUND3_PREFIX = "asmloom_round3_"
RANDOM_SOURCE = runtime.RANDOM_SOURCE
_GENERATED = ("mldsa_backend.h", "mldsa_backend.c")


def c_files(target: Target, backend: Mapping[str, Any], sets: Collection[str]) -> dict[str, str]:
    """For the parameter sets named. `backend` is what the generated files are made from."""
    templates, shared = templates_for(target.workspace), _runtime(backend)
    in_runtime = {function.symbol for function in shared.functions}
    own = [function for function in backend["functions"] if function.symbol not in in_runtime]
    values = {**backend, "functions": own}
    files = {
        **runtime.runtime_files(templates, shared),
        **runtime.c_files_in(FOLDER),
        **runtime.c_files_in(FOLDER / ("small" if is_small(target) else "fast")),
        **{name: templates.render(name, **values) for name in _GENERATED},
    }
    others = {f"mldsa_{name}.c" for name in ("44", "65", "87") if name not in sets}
    others |= {"mldsa_select.c"} if others else set()
    return {name: text for name, text in files.items() if name not in others}


def _runtime(backend: Mapping[str, Any]) -> runtime.Runtime:
    def function(filled: Any) -> runtime.RuntimeFunction:
        twin = None if filled.generated else filled.slot.twin
        return runtime.RuntimeFunction(
            symbol=filled.symbol, parameters=filled.slot.parameters, twin=twin
        )

    variants = [
        runtime.RuntimeVariant(
            name=one.name,
            needs=one.needs,
            ways=one.ways,
            remainder_only=one.library.scalar_jobs == "remainder",
            keccak={field: function(filled) for field, filled in one.keccak.items()},
            clear_registers=function(one.schemes[0].functions["wipe_registers"]),
        )
        for one in backend["backends"]
    ]
    return runtime.Runtime(
        target=backend["target"],
        variants=variants,
        small=backend["small"],
        interleaved=backend["interleaved"],
        wiped_stack=backend["wiped_stack"],
        public_wipe=not backend["round3"],
    )


def as_round3(
    templates: Templates, library: Mapping[str, str], sets: Sequence[Scheme]
) -> dict[str, str]:
    """Puts round 3's interface over the driver, whose own prefix lets it link beside ML-DSA."""
    driver = {ROUND3_DRIVER_HEADER if n == HEADER else n: text for n, text in library.items()}
    facade = {
        n: templates.render(f"export/{n}", schemes=sets) for n in (ROUND3_HEADER, "dilithium.c")
    }
    return renamed(driver, ROUND3_PREFIX) | facade
