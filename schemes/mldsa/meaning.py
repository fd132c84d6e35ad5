"""Refuses a target that changes what a library kernel computes, rather than how."""

from collections.abc import Mapping
from functools import cache

from ...generator.contract import Contract
from ...generator.describe.target import Target, load_target
from ...generator.files import PACKAGE, Workspace
from ...generator.pipeline import machine_of
from ...generator.plan import plan

# The driver adapts to the packing of a sparse product, and a target may reserve registers.
_FREE_KEYS = ("fields", "field_bits", "bias", "registers")


@cache
def _stock() -> Target:
    return load_target(PACKAGE / "targets" / "common" / "mldsa.toml", Workspace(PACKAGE))


def check_meanings(target: Target, contracts: Mapping[str, Contract]) -> None:
    """Ranges are left to the chain check, which has the proved ones."""
    for name, contract in contracts.items():
        found = _meaning(contract)
        for key, wanted in _meaning(plan(_stock(), machine_of(target), name).contract).items():
            if found.get(key) != wanted:
                target.document.refuse(
                    ("kernels", name),
                    f"the library needs {key} = {wanted}, not {found.get(key)};"
                    " undo the change, or give this kernel a name of its own",
                )


def _meaning(contract: Contract) -> dict[str, object]:
    function = {key: value for key, value in contract.function.items() if key not in _FREE_KEYS}
    meaning = function | {"order": "native" if "order" in function else "standard"}
    if function["kind"] != "sparse":
        return meaning | {
            "arguments": [(a.name, a.type, a.count, a.secret) for a in contract.arguments]
        }
    out, table, windows = contract.arguments
    assert table.input is not None
    bound = (table.input.high - table.input.low) // 2
    return meaning | {"output_bits": out.bits, "terms": windows.count, "bound": bound}
