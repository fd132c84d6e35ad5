"""The places that the library has for kernels, and which of them a target fills."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ...generator.describe.document import Document, Table
from ...generator.describe.target import Library, Target
from .methods import PRODUCTS, chosen_methods, methods

Q = 8380417


class Slot(Table):
    kernel: str
    returns: str = "void"
    parameters: str
    twin: str | None = None
    otherwise: str | None = None  # the field whose function serves if the kernel is not generated


class _SmallSlots(Table):
    verifying: tuple[str, ...]
    signing: tuple[str, ...]
    scheme: dict[str, Slot]
    transforms: dict[str, dict[str, Slot]]


class _SlotsFile(Table):
    sets: dict[str, dict[str, int]]
    scheme: dict[str, Slot]
    keccak: dict[str, Slot]
    small: _SmallSlots


@dataclass(frozen=True)
class ParameterSet:
    name: str
    values: Mapping[str, int]
    slots: Mapping[str, Slot]


@cache
def _slots_file() -> _SlotsFile:
    return Document.read(Path(__file__).parent / "slots.toml").validate(_SlotsFile)


def keccak_slots(library: Library) -> Mapping[str, Slot]:
    slots = _slots_file().keccak
    return {"single": slots["single"]} if library.memory == "small" else slots


def parameter_sets(library: Library) -> list[ParameterSet]:
    """Each with only the slots that its choice of products uses."""
    sets = []
    for name, given in _slots_file().sets.items():
        values = given | {
            "set": int(name),
            "l_plus_1": given["l"] + 1,
            "beta": given["tau"] * given["eta"],
            "gamma2": (Q - 1) // given["rounding"],
            "eta_bytes": 32 * (2 * given["eta"]).bit_length(),
            "z_bytes": 32 * given["z_bits"],
            "w1_bytes": 32 * (given["rounding"] // 2 - 1).bit_length(),
            "modulus": 257 if 2 * given["tau"] * given["eta"] < 257 else 769,
        }
        used = _small_slots if library.memory == "small" else _fast_slots
        slots = {
            field: slot.model_copy(
                update={
                    "kernel": slot.kernel.format_map(values),
                    "twin": slot.twin and slot.twin.format_map(values),
                }
            )
            for field, slot in used(library, name).items()
        }
        sets.append(ParameterSet(name, values, slots))
    return sets


def _fast_slots(library: Library, parameter_set: str) -> dict[str, Slot]:
    sparse = {p for p in PRODUCTS if library.method(p, parameter_set) == "sparse"}
    unused = set(PRODUCTS) - sparse
    unused |= set() if library.method("cs", parameter_set) == "ntt" else {"center"}
    unused |= set() if "ct1" in sparse else {"subtract_t1"}
    return {field: slot for field, slot in _slots_file().scheme.items() if field not in unused}


def _small_slots(library: Library, parameter_set: str) -> dict[str, Slot]:
    small = _slots_file().small
    shared = {field: _slots_file().scheme[field] for field in small.verifying + small.signing}
    return shared | small.scheme | small.transforms.get(library.method("cs", parameter_set), {})


def signing_fields(library: Library) -> frozenset[str]:
    """Those that -DASMLOOM_VERIFY_ONLY leaves empty."""
    small = _slots_file().small
    fields = [*small.signing, *small.scheme, *small.transforms["ntt"]]
    return frozenset(fields if library.memory == "small" else ())


def _kernels_of(library: Library) -> set[str]:
    tables = [keccak_slots(library), *(one.slots for one in parameter_sets(library))]
    names = {name for one in _slots_file().sets for name in chosen_methods(library, one).values()}
    composed = {kernel for name in names for kernel in methods()[name].kernels}
    return composed | {slot.kernel for table in tables for slot in table.values()}


@cache
def library_kernels() -> frozenset[str]:
    """Every name that some library has a slot for."""
    all_sparse = Library(cs="sparse", ct0="sparse", ct1="sparse")
    small = (Library(memory="small", cs=cs) for cs in ("ntt", "plantard", "fnt"))
    libraries = all_sparse, Library(cs="ntt"), *small
    tables = [*map(_kernels_of, libraries), *(method.kernels for method in methods().values())]
    return frozenset(kernel for table in tables for kernel in table)


def generated_kernels(target: Target) -> list[str]:
    """The target's own kernels, and those of the library that it uses and does not leave to C."""
    library = target.settings.library
    unused = library_kernels() - _kernels_of(library) if library else frozenset()
    if target.machine is None:
        return []
    return [n for n, kernel in target.kernels.items() if n not in unused and not kernel.portable]
