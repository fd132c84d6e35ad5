"""ML-KEM's parameter sets, and the kernels of its library."""

from pathlib import Path

from ...generator.describe.families import Values, parameter_sets
from ..kernels import LibraryKernel, library_kernels

FOLDER = Path(__file__).resolve().parent


def sets() -> dict[str, Values]:
    return parameter_sets(FOLDER)


def kernels() -> dict[str, LibraryKernel]:
    return library_kernels("runtime", "mlkem")
