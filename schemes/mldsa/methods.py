"""The challenge products that lib/methods.toml puts together from several kernels."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from ...generator.describe.document import Document, Table
from ...generator.describe.target import Library, Target

PRODUCTS = ("cs", "ct0", "ct1")
T0_BOUND = 2**12


class Method(Table):
    product: str
    largest: int  # coefficient that comes out right
    group_bytes: int  # of a prepared polynomial
    scratch_polys: int = 0  # that `multiply` needs after its output
    prepare: str
    prepare_challenge: str
    multiply: str

    @property
    def kernels(self) -> list[str]:
        calls = self.prepare + self.prepare_challenge + self.multiply
        return list(dict.fromkeys(re.findall(r"\{(\w+)\}", calls)))


class _MethodsFile(Table):
    methods: dict[str, Method]


@cache
def methods() -> Mapping[str, Method]:
    return Document.read(Path(__file__).parent / "methods.toml").validate(_MethodsFile).methods


def chosen_methods(library: Library, parameter_set: str) -> dict[str, str]:
    """The name of each product's method, where it is one of these."""
    if library.memory == "small":
        return {}
    names = {product: library.method(product, parameter_set) for product in PRODUCTS}
    return {product: name for product, name in names.items() if name in methods()}


def check_method(
    target: Target, product: str, name: str, values: Mapping[str, int], lacking: Sequence[str]
) -> None:
    """`values` are those of the parameter set, and `lacking` the kernels that are not generated."""
    method, key = methods()[name], ("library", product)
    bound = values["beta"] if product == "cs" else values["tau"] * T0_BOUND
    if method.product != product:
        target.document.refuse(key, f'"{name}" serves only {method.product}; choose another')
    if bound > method.largest:
        target.document.refuse(
            key,
            f'"{name}" is exact up to {method.largest}, and ML-DSA-{values["set"]} reaches {bound};'
            f' choose for each set, as in {product} = {{ 44 = "{name}", 65 = "ntt" }}',
        )
    if lacking:
        target.document.refuse(
            key, f'"{name}" has no C twin of {lacking[0]}; name a core, and do not make it portable'
        )
