"""The tables that give the C driver its kernels, and the sizes that follow from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...generator.contract import Contract
from ...generator.describe.arithmetic import Ring
from ...generator.describe.target import Library, Target, is_strict
from ...generator.formula import bit_reversed, centered
from ...generator.plan.keccak.constants import ROUND_CONSTANTS
from .meaning import check_meanings
from .methods import PRODUCTS, check_method, chosen_methods, methods
from .slots import ParameterSet, Q, Slot, keccak_slots, library_kernels, parameter_sets
from .small import check_small_product, small_values

EXPANDED_BYTES_PER_SECRET = 1536  # fixed by the public header
# The parameter sets to build, each with any values that differ from FIPS 204's. None means all.
Sets = Mapping[str, Mapping[str, int]] | None


@dataclass(frozen=True)
class Variant:
    """A target's generated kernels, and how their symbols begin."""

    target: Target
    prefix: str
    contracts: Mapping[str, Contract]


@dataclass(frozen=True)
class _Function:
    symbol: str
    slot: Slot
    generated: bool


@dataclass(frozen=True)
class _Product:
    symbol: str | None = None
    word_bytes: int = 0
    fields: int = 1
    field_bits: int = 0
    bias: int = 0
    group_bytes: int = 1024
    scratch_polys: int = 0
    calls: Mapping[str, str] | None = None  # of a method that is made of several kernels
    prototypes: tuple[str, ...] = ()

    def table_bytes(self, polynomials: int) -> int:
        return -(-polynomials // self.fields) * self.group_bytes


@dataclass(frozen=True)
class _Scheme:
    parameters: ParameterSet
    functions: dict[str, _Function]
    products: dict[str, _Product]

    @property
    def cs_polys(self) -> dict[str, int]:
        fields, values = self.products["cs"].fields, self.parameters.values
        return {n: values[n] + -values[n] % fields for n in "kl"}

    @property
    def secret_bytes(self) -> int:
        return sum(self.products["cs"].table_bytes(self.parameters.values[n]) for n in "kl")


@dataclass(frozen=True)
class _Backend:
    name: str
    needs: tuple[str, ...]
    ways: int
    library: Library
    keccak: dict[str, _Function]
    schemes: list[_Scheme]


def backend_values(
    target: Target, variants: Sequence[Variant], sets: Sets = None
) -> dict[str, object]:
    """With several variants, the first that the processor suits is chosen at run time."""
    backends = [_backend(variant, f"variant_{n}", sets) for n, variant in enumerate(variants)]
    schemes = [scheme for backend in backends for scheme in backend.schemes]
    tables = [*(backend.keccak for backend in backends), *(scheme.functions for scheme in schemes)]
    functions = {f.symbol: f for table in tables for f in table.values()}
    products = {
        name: [p for scheme in schemes if (p := scheme.products[name]).symbol] for name in PRODUCTS
    }
    ring = Ring(q=Q, n=256)
    powers = (pow(ring.zeta, bit_reversed(node, 8), Q) for node in range(256))
    return {
        "target": target.name,
        "strict": is_strict(target),
        "backends": backends,
        "schemes": schemes,
        "functions": list(functions.values()),
        "products": products,
        "composed": {p.symbol: p for same in products.values() for p in same if p.calls}.values(),
        "interleaved": any(
            contract.function.get("interleaved")
            for variant in variants
            if (contract := variant.contracts.get("keccak"))
        ),
        "zetas": [centered(power << 32, Q) for power in powers],
        "round_constants": ROUND_CONSTANTS,
        **small_values(target, [backend.library for backend in backends]),
    }


def _backend(variant: Variant, name: str, sets: Sets) -> _Backend:
    target, library = variant.target, variant.target.library
    # In a target that is not a library, a kernel's name means nothing to it.
    names = library_kernels() if target.settings.library else ()
    usable = {k: c for k, c in variant.contracts.items() if k in names}
    check_meanings(target, usable)

    def fill(slots: Mapping[str, Slot]) -> dict[str, _Function]:
        filled = {
            field: _Function(
                (variant.prefix if generated else "portable_") + s.kernel, s, generated
            )
            for field, s in slots.items()
            if (generated := s.kernel in usable) or s.twin
        }
        lacking = {f: s.otherwise for f, s in slots.items() if s.kernel not in usable}
        return filled | {
            field: filled[other] for field, other in lacking.items() if other in filled
        }

    keccak = _working_together(fill(keccak_slots(library)))
    batch = keccak.get("batch")
    ways = usable[batch.slot.kernel].arguments[0].count // 25 if batch else 0

    schemes = []
    for parameters in parameter_sets(library):
        if sets is not None:
            if parameters.name not in sets:
                continue
            parameters = replace(parameters, values={**parameters.values, **sets[parameters.name]})
        functions = fill(parameters.slots)
        products = {product: _product(functions.get(product), usable) for product in PRODUCTS}
        check_small_product(target, parameters, usable)
        for product, method in chosen_methods(library, parameters.name).items():
            lacking = [kernel for kernel in methods()[method].kernels if kernel not in usable]
            check_method(target, product, method, parameters.values, lacking)
            products[product] = _composed(method, variant, name)
        schemes.append(scheme := _Scheme(parameters, functions, products))
        room = EXPANDED_BYTES_PER_SECRET * (parameters.values["k"] + parameters.values["l"])
        if scheme.secret_bytes > room:
            target.document.refuse(
                ("kernels", f"cs_{parameters.name}"),
                f"its tables take {scheme.secret_bytes} bytes, and an expanded key has {room};"
                " use narrower words or more fields",
            )
    core = target.machine.core if target.machine else None
    needs = core.features + core.prefers if core else ()
    return _Backend(name, needs, ways, library, keccak, schemes)


def _working_together(keccak: dict[str, _Function]) -> dict[str, _Function]:
    """Without the kernels for several states that lack a partner, or that waves replace."""
    halves = {"half", "half_runs"}
    if keccak.keys() >= {"batch", "runs"}:
        idle = {"hybrid", "blocks"} | (set() if keccak.keys() >= halves else halves)
    elif keccak.keys() >= {"batch", "blocks"}:
        idle = halves
    else:
        idle = {"batch", "hybrid", "blocks", "runs"} | halves
    return {field: function for field, function in keccak.items() if field not in idle}


def _product(function: _Function | None, contracts: Mapping[str, Contract]) -> _Product:
    if function is None:
        return _Product()
    if not function.generated:
        return _Product(function.symbol, word_bytes=1, group_bytes=768)
    contract = contracts[function.slot.kernel]
    packing = {key: value for key, value in contract.function.items() if isinstance(value, int)}
    return _Product(
        function.symbol,
        contract.arguments[1].bits // 8,
        packing.get("fields", 1),
        packing.get("field_bits", 0),
        packing.get("bias", 0),
        96 * contract.arguments[1].bits,
    )


def _composed(name: str, variant: Variant, backend: str) -> _Product:
    method = methods()[name]
    symbols = {kernel: variant.prefix + kernel for kernel in method.kernels}
    calls = method.model_dump(include={"prepare", "prepare_challenge", "multiply"})
    return _Product(
        f"{backend}_by_{name}",
        group_bytes=method.group_bytes,
        scratch_polys=method.scratch_polys,
        calls={step: call.format_map(symbols) for step, call in calls.items()},
        prototypes=tuple(variant.contracts[k].prototype(symbol) for k, symbol in symbols.items()),
    )
