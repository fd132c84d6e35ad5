"""ML-DSA's parameter sets, and the kernels of its library."""

from pathlib import Path

from ...generator.describe.families import Values, parameter_sets
from ..kernels import LibraryKernel, library_kernels

FOLDER = Path(__file__).resolve().parent


def sets(round3: bool = False) -> dict[str, Values]:
    return parameter_sets(FOLDER, "round3" if round3 else None)


def kernels() -> dict[str, LibraryKernel]:
    return library_kernels("runtime", "products", "mldsa")
