"""Generates, schedules and proves assembly for ML-DSA. The functions are the CLI's verbs."""

from .api import (
    CheckFailed,
    InputError,
    bench,
    build,
    check,
    export,
    generate,
    list,
    optimize,
    verify,
)

__all__ = [
    "CheckFailed",
    "InputError",
    "bench",
    "build",
    "check",
    "export",
    "generate",
    "list",
    "optimize",
    "verify",
]
