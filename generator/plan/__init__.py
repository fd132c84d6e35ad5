"""One planner for each family of kernels. Planners compute numbers and name no instruction."""

from collections.abc import Callable
from typing import Any

from ..describe.machine import Machine
from ..describe.target import Target
from .clear import plan_clear
from .keccak.interleave import plan_interleave
from .keccak.keccak import plan_keccak
from .keccak.transpose import plan_transpose
from .lanewise.lanewise import plan_lanewise
from .lanewise.sample import plan_sample
from .ntt.ntt import plan_ntt
from .products.basemul import plan_basemul, plan_matrices
from .products.nussbaumer import plan_nussbaumer
from .products.pointwise import plan_pointwise
from .request import Plan, Request
from .sparse.sparse import plan_sparse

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
