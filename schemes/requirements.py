"""Holds a library's contracts against what its C relies on."""

import tomllib
from collections.abc import Iterator, Mapping

from pydantic import ValidationError

from ..generator.contract import Contract as PlannedContract
from ..generator.describe.families import Values
from ..generator.provisions import machine_of
from ..generator.target import Target
from ..verify.contract import Contract
from ..verify.requirements import Shortfall, shortfalls
from .kernels import LibraryKernel

LibraryKernels = Mapping[str, LibraryKernel]


def unmet(kernels: LibraryKernels, contracts: Mapping[str, Contract]) -> list[str]:
    """`contracts` are a folder's, by file stem: KERNEL, VARIANT-KERNEL or ONE+OTHER-KERNEL."""
    variants: dict[str, list[tuple[str, Contract]]] = {}
    for stem, contract in contracts.items():
        users, dash, name = stem.rpartition("-")
        for variant in users.split("+"):
            variants.setdefault(variant + dash, []).append((name, contract))
    return [
        variant + shortfall.text
        for variant, own in variants.items()
        for name, contract in own
        if name in kernels
        for shortfall in _shortfalls(kernels[name], contract, _vector_width(dict(own)))
    ]


def require_meanings(
    target: Target,
    kernels: LibraryKernels,
    contracts: Mapping[str, PlannedContract],
    ranges: bool = False,
) -> None:
    """Blames the description that changes what a kernel computes, before C is made around it.

    The same check as `unmet`. That has the last word, on the contracts that were proved.
    Only with `ranges` does a range that is too wide or too narrow count here.
    """
    for name in (name for name in contracts if name in kernels):
        machine = machine_of(target)
        try:
            found = Contract.model_validate(tomllib.loads(contracts[name].toml(name, machine)))
        except ValidationError as error:
            target.document.refuse(("kernels", name), error.errors()[0]["msg"])
        shared = {"ways": max(2, machine.isa.vector_bytes // 8)}
        for shortfall in _shortfalls(kernels[name], found, shared):
            if ranges or not shortfall.of_range:
                mend = "undo the change, or give this kernel a name of its own"
                target.document.refuse(("kernels", name), f"{shortfall.text}; {mend}")


def _vector_width(contracts: Mapping[str, Contract]) -> Values:
    """The C takes it from the first of these, and ignores the others without that one."""
    for name, words in {"batch": 25, "hybrid": 25, "blocks": 24, "runs": 24}.items():
        if (contract := contracts.get(f"keccak_{name}")) and contract.arguments:
            states = contract.arguments[-1 if words == 24 else 0]
            return {"ways": max(2, states.count // words)}
    return {"ways": 8}


def _shortfalls(kernel: LibraryKernel, found: Contract, shared: Values) -> Iterator[Shortfall]:
    if not found.symbol.endswith(kernel.name):
        yield Shortfall(f"{kernel.name}: the library does not call the symbol {found.symbol}")
    try:
        needed = kernel.needed(found, shared)
    except ValidationError as error:
        reason = error.errors()[0]["msg"].removeprefix("Value error, ")
        yield Shortfall(f"{kernel.name}: the library's values do not fit its packing: {reason}")
    else:
        yield from shortfalls(kernel.name, found, needed)
