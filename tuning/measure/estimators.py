"""Chooses how to get the cycles of whole operations on a core that is not this machine's."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ...generator.describe.machine import Machine
from ...generator.errors import InputError
from ...generator.library import simavr
from ...generator.target import Target
from .modelled import Estimate, model_operations
from .simulated import simulate_operations

Estimator = Callable[[Path, Target, Sequence[str]], list[Estimate]]


def estimator_for(machine: Machine) -> Estimator | None:
    """None if nothing here can trace or simulate it."""
    if machine.isa.architecture == simavr.ARCHITECTURE:
        if reason := simavr.why_missing():
            raise InputError(reason)
        return simulate_operations
    return model_operations if machine.isa.disassembly else None
