"""Plans rejection sampling: a recipe picks lanes, and those are appended to the output."""

from dataclasses import replace

from ...contract import Contract
from ..operands import RESULT, DataTable, Steps, argument, scalar
from ..request import LoopPlan, Request
from .lanewise import BoundRecipe, Lanewise


class Sample(Lanewise):
    def plan(self, request: Request) -> LoopPlan:
        # With masks, the count may leave half a vector. That goes first, where its store has room.
        half = request.lanes // 2
        is_uneven = request.has("compare_to_mask") and self.count > half == self.count % (2 * half)
        bound = BoundRecipe(self, request, absent=half if is_uneven else 0)
        accesses = [buffer.access for buffer in bound.arguments]
        if accesses != ["write", "read"] or bound.arguments[0].type != "int32":
            request.refuse("recipe", "a sampler's arguments are one int32 output, then one input")
        out, source = bound.arguments
        vectors = bound.vectors_per_iteration((source,))
        tables, table = _compress_table(request), scalar("compress")

        setup = Steps("scalar")
        setup.do("set", RESULT, 0)
        for data in tables:
            setup.do("table_address", table, data.name, 0)
        steps = Steps()
        for index in range(vectors):
            value, accepted = bound.compute(steps, index, vectors, [out.name, "accept"])
            if is_uneven and index == 0:
                accepted = steps.value("keep_first", accepted, half, view="mask")
            steps.do("append", argument(out.name), RESULT, value, accepted, table)

        accept = bound.promise(bound.recipe.accepts, "accepts")
        formula = bound.promise(bound.recipe.ensures.get(out.name), "ensures", out.name)
        summary = (
            bound.recipe.summary,
            f"For each element with {accept}, appends {formula} to {out.name}.",
            f"Returns how many; the rest of {out.name} is unspecified."
            " Which were accepted may leak.",
        )
        function = {"kind": "sample", "input": source.name, "output": out.name}
        function |= {"accept": accept, "value": formula}
        contract = Contract(tuple(filter(None, summary)), function, bound.arguments, returns=True)
        loop = replace(bound.loop((source,), vectors), pipeline=self.pipeline)
        return LoopPlan("loop", contract, tables, loop, steps.take(), setup.take())


def _compress_table(request: Request) -> tuple[DataTable, ...]:
    """For each mask of accepted lanes, the permutation that brings them to the front."""
    if request.isa.compress == "native":
        return ()
    parts = request.lane_bits // 8 if request.isa.compress == "byte-indices" else 1
    values = []
    for mask in range(1 << request.lanes):
        accepted = [lane for lane in range(request.lanes) if mask >> lane & 1]
        order = accepted + [0] * (request.lanes - len(accepted))
        values += [parts * lane + part for lane in order for part in range(parts)]
    return (DataTable("compress", 8, tuple(values)),)
