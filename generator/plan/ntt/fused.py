"""Puts recipes in place of the loads of an NTT's first pass, and of the stores of its last."""

from dataclasses import dataclass, replace
from typing import Any, NoReturn

from ...contract import Argument
from ...describe.machine import LANE_BITS
from ..operands import ONCE, Loop, Memory, Register, Step, Steps, argument
from ..request import Plan, Request
from ..shared.elements import Modular
from ..shared.fusion import Fusable, Fusion, Side
from ..shared.walk import Walk, is_in_strips, mapped
from .loops import DATA, NttPlan, Pass

BUFFER = "a"
_LOADS, _STORES = ("load", "load_widened"), ("store", "store_narrowed")


class FusableModular(Modular, Fusable):
    """The keys of a transform that this module reads."""


@dataclass(frozen=True)
class FusedPlan(NttPlan):
    before: tuple[Step, ...] = ()
    after: tuple[Step, ...] = ()


class _ForRecipes(Request):
    """Blames a recipe for the range that it gives the transform, or asks of it."""

    def refuse(self, key: str, reason: str) -> NoReturn:
        side = {"input": "load", "output": "store"}.get(key)
        if side in self.document.data["kernels"][self.name]:
            key, reason = f"{side}.recipe", f"its value's range is the {key}'s, and {reason}"
        super().refuse(key, reason)


def fused(kernel: FusableModular, request: Request) -> NttPlan:
    ring = request.choose("ring", kernel.ring, request.definitions.rings)
    if kernel.packed or kernel.lane_bits not in (None, LANE_BITS):
        key = "packed" if kernel.packed else "lane_bits"
        request.refuse(key, f"fused recipes need {LANE_BITS}-bit lanes; leave this key out")
    whole = BUFFER, ring.n
    fusion = Fusion.of(kernel, request, reads=whole, writes=whole, q=ring.q)
    changes: dict[str, Any] = {"lane_bits": LANE_BITS, "load": None, "store": None}
    for side in fusion.sides:
        own = side.buffers.get(side.value)
        if own and own.type != (needed := f"int{kernel.element_bits}"):
            reason = f"it is read-write, so lies in the transform's buffer of {needed}"
            request.refuse(f"{side.key}.value", f"{reason}; give it that type, not {own.type}")
        changes["input" if side.loads else "output"] = side.range
    alone = kernel.model_copy(update=changes).plan(_ForRecipes(**vars(request)))
    assert isinstance(alone, NttPlan)
    passes = list(alone.passes)
    ends: dict[int, list[Side]] = {at: [] for at in (0, len(passes) - 1)}
    for side in fusion.sides:
        ends[0 if side.loads else len(passes) - 1].append(side)
    for at, sides in ends.items():
        if sides:
            passes[at] = _with_recipes(passes[at], sides, kernel.element_bits * request.lanes // 8)
    return FusedPlan(
        template="fused_ntt",
        contract=fusion.contract(alone.contract, "input", _arguments(fusion, alone)),
        tables=alone.tables,
        passes=tuple(passes),
        before=fusion.before,
        after=fusion.after,
    )


def _arguments(fusion: Fusion, alone: Plan) -> tuple[Argument, ...]:
    """The transform's buffer stays, to hold the coefficients between passes."""
    (a,), load, store = alone.contract.arguments, fusion.load, fusion.store
    if load:
        own = load.buffers.get(load.value)
        a = replace(a, input=own.input) if own else replace(a, access="write", input=None)
    if store:
        own = store.buffers.get(store.value)
        a = replace(a, output=own.output if own else None)
    after, before = (
        [buffer for name, buffer in side.buffers.items() if name != side.value] if side else []
        for side in (load, store)
    )
    return *before, a, *after


def _with_recipes(one: Pass, sides: list[Side], vector_bytes: int) -> Pass:
    request, key = sides[0].request, sides[0].key
    aims: dict[object, Any] = {DATA: 0}  # how far beyond DATA each of the buffer's pointers stands
    aims |= {step.operands[0]: step.operands[1] for step in one.setup if step.op == "advance"}

    def vector_of(step: Step, side: Side) -> int | None:
        """Which vector the step moves, if it is one that the recipe replaces."""
        if step.op in (_LOADS if side.loads else _STORES):
            place = step.operands[1 if side.loads else 0]
            if isinstance(place, Memory) and place.base in aims:
                return int(aims[place.base] + place.offset) // vector_bytes
        return None

    def moves(side: Side) -> dict[int, Step]:
        return {at: step for step in one.body if (at := vector_of(step, side)) is not None}

    if not moves(sides[0]):
        reason = f"it takes a pass of swaps, where the {key} recipe would have to run"
        request.refuse("order", f'{reason}; choose "standard" or "native"')
    one = replace(one, invariant=_renamed(one.invariant, one, 0), body=_renamed(one.body, one, 0))
    while not all(is_in_strips(moves(side), side.least_vectors) for side in sides):
        if one.inner.count == one.outer.count == 1:
            request.refuse(f"{key}.recipe", "its packed buffers need more elements than the ring's")
        one = _doubled(one)

    steps = Steps()
    values: dict[object, Register] = {}  # what the recipe gives in place of each load
    walks = [(side, Walk(side, steps, moves(side), own=moves(side))) for side in sides]
    for original in one.body:
        step = mapped(original, lambda operand: values.get(operand, operand))
        for side, walk in walks:
            if (vector := vector_of(step, side)) is not None:
                if side.loads:
                    values[step.operands[0]] = walk.load(vector)
                else:
                    walk.store(vector, step.operands[1])
                break
        else:
            steps.extend([step])

    def advancing(loop: Loop) -> Loop:
        elements = dict(loop.advances).get(DATA, 0) * request.lanes // vector_bytes
        theirs = (x for side in sides for x in side.advances(elements) if x[0] != argument(BUFFER))
        pipeline = 0 if any(walk.aims_pointers for _, walk in walks) else loop.pipeline
        return Loop(loop.count, (*loop.advances, *theirs), pipeline)

    return replace(one, body=steps.take(), inner=advancing(one.inner), outer=advancing(one.outer))


def _doubled(one: Pass) -> Pass:
    """The same work in half as many iterations."""
    if one.inner.count == 1:
        one = replace(one, inner=one.outer, outer=ONCE, body=one.invariant + one.body, invariant=())
    distances = dict(one.inner.advances)

    def further(operand: Register | Memory) -> Register | Memory:
        return operand + distances.get(operand.base, 0) if isinstance(operand, Memory) else operand

    body = one.body + mapped(_renamed(one.body, one, len(one.body)), further)
    inner = Loop(one.inner.count // 2, tuple((to, 2 * by) for to, by in distances.items()))
    outer = one.outer
    if inner.count == 1:  # which advances nothing, so the outer loop must
        advances = tuple((to, rest + 2 * distances[to]) for to, rest in outer.advances)
        outer = replace(outer, advances=advances)
    return replace(one, body=body, inner=inner, outer=outer)


def _renamed(steps: tuple[Step, ...], one: Pass, number: int) -> tuple[Step, ...]:
    """Gives a copy of the body registers of its own. Those of the invariant steps are shared."""
    shared = {operand for step in one.invariant for operand in step.operands} if number else set()

    def rename(operand: Register | Memory) -> Register | Memory:
        if isinstance(operand, Memory) or operand.word is not None or operand in shared:
            return operand
        return replace(operand, name=f"{operand.name}_{number}")

    renamed: tuple[Step, ...] = mapped(steps, rename)
    return renamed
