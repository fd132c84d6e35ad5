"""One planner for each family of kernels. Planners compute numbers and name no instruction."""

from collections.abc import Callable
from typing import Any

from ..describe.machine import Machine
from ..describe.target import Target
from .basemul import plan_basemul, plan_matrices
from .clear import plan_clear
from .interleave import plan_interleave
from .keccak import plan_keccak
from .lanewise import plan_lanewise
from .ntt import plan_ntt
from .nussbaumer import plan_nussbaumer
from .pointwise import plan_pointwise
from .request import Plan, Request
from .sampling import plan_sample
from .sparse import plan_sparse
from .transpose import plan_transpose

_PLANNERS: dict[str, Callable[[Any, Request], Plan]] = {
    "ntt": plan_ntt,
    "pointwise": plan_pointwise,
    "basemul": plan_basemul,
    "matrices": plan_matrices,
    "nussbaumer": plan_nussbaumer,
    "keccak": plan_keccak,
    "interleave": plan_interleave,
    "transpose": plan_transpose,
    "lanewise": plan_lanewise,
    "sample": plan_sample,
    "sparse": plan_sparse,
    "clear": plan_clear,
}


def plan(target: Target, machine: Machine, name: str) -> Plan:
    kernel, request = target.kernels[name], Request(name, target, machine.isa)
    planned = _PLANNERS[kernel.kind](kernel, request)
    if len(planned.contract.arguments) > (most := len(machine.isa.arguments)):
        request.refuse("recipe", f"only {most} arguments fit in registers; split the recipe")
    return planned
