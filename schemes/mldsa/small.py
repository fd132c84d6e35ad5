"""What `memory = "small"` changes in a library: its sources, and parts of its tables."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ...generator.describe.target import Library, Target, is_small
from ...generator.formula import bit_reversed, centered
from .methods import PRODUCTS, check_method, methods
from .slots import ParameterSet, parameter_sets, signing_fields

_PAIRS = 128  # of coefficients, in a transform mod 257 or 769


@dataclass(frozen=True)
class SmallRing:
    q: int
    q_inverse: int
    scale: int
    zetas: tuple[int, ...]


def small_values(target: Target, libraries: Sequence[Library]) -> dict[str, object]:
    """For the back end's templates. `libraries` are those of the target's variants."""
    for library in libraries:
        _check(target, library)
    sets = [(library, one) for library in libraries for one in parameter_sets(library)]
    moduli = {
        one.values["modulus"] for library, one in sets if library.method("cs", one.name) == "ntt"
    }
    return {
        "small": is_small(target),
        "wiped_stack": target.library.wiped_stack,
        "signing_fields": signing_fields(target.library),
        "small_rings": [_ring(q) for q in sorted(moduli) if is_small(target)],
    }


def check_small_product(
    target: Target, parameters: ParameterSet, generated: Collection[str]
) -> None:
    method = target.library.method("cs", parameters.name)
    if is_small(target) and method in methods():
        needed = [slot.kernel for slot in parameters.slots.values() if not slot.twin]
        lacking = [kernel for kernel in needed if kernel not in generated]
        check_method(target, "cs", method, parameters.values, lacking)


def _check(target: Target, library: Library) -> None:
    if (library.memory == "small") != is_small(target):
        target.document.refuse(
            ("variants",), "a small library is for one core; extend one of these instead"
        )
    for product in PRODUCTS:
        chosen = {library.method(product, one.name) for one in parameter_sets(library)}
        if "kronecker" in chosen and (product != "cs" or not is_small(target)):
            target.document.refuse(
                ("library", product), 'only cs can be "kronecker", and only with memory = "small"'
            )


def _ring(q: int) -> SmallRing:
    zeta = next(root for root in range(2, q) if pow(root, _PAIRS, q) == q - 1)
    powers = (pow(zeta, bit_reversed(node, 7), q) for node in range(_PAIRS))
    zetas = tuple(centered(power << 16, q) for power in powers)
    return SmallRing(q, pow(q, -1, 2**16), centered(2**32 // _PAIRS, q), zetas)
