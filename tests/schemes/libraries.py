"""Libraries that are quick to make: a shipped target with all but a few kernels left to C."""

from functools import cache

import tomli_w

from asmloom.generator.describe.document import merge
from asmloom.generator.target import load_target


@cache
def _kernel_names(base):
    return list(load_target(base).kernels)


def with_only(base, kept, changes=None):
    """The text of a target that generates only the kernels `kept`."""
    kernels = {name: {"portable": name not in kept} for name in _kernel_names(base)}
    return tomli_w.dumps(merge({"extends": base, "kernels": kernels}, changes or {}))
