"""Plans kernels that run a recipe in every lane: rounding, norm checks and packing."""

from dataclasses import dataclass, replace
from functools import cached_property

from ...contract import Argument, Contract, Interval
from ...describe.arithmetic import Buffer, Recipe
from ...describe.kernels import MAX_UNROLL, Lanewise
from ...formula import FormulaError, integer, specialise
from ..operands import RESULT, Loop, Register, Steps, argument
from ..request import LoopPlan, Request
from ..shared.packing import Stream
from ..shared.packing_permuted import PermutedStream
from ..shared.packing_words import WordStream
from ..shared.recipe import Expander

FLAGS = Register("flags")
CONDITIONS = ("flag", "accept")


@dataclass(frozen=True)
class BoundRecipe:
    """A recipe with one kernel's parameters."""

    kernel: Lanewise
    request: Request
    absent: int = 0  # the lanes that the first vector lacks

    @cached_property
    def recipe(self) -> Recipe:
        recipes = self.request.target.settings.recipes
        return self.request.choose("recipe", self.kernel.recipe, recipes)

    @cached_property
    def parameters(self) -> dict[str, int]:
        names = dict(self.request.target.settings.parameters)
        with self.request.blame("parameters"):
            for name, formula in self.kernel.parameters.items():
                names[name] = integer(formula, names)
        return {name: v for name, v in names.items() if name not in self.recipe.arguments}

    @cached_property
    def arguments(self) -> tuple[Argument, ...]:
        return tuple(self._argument(*entry) for entry in self.recipe.arguments.items())

    def _argument(self, name: str, buffer: Buffer) -> Argument:
        document, key = self.request.target.document, self._key("arguments", name)
        with document.blame(key):
            bits = integer(buffer.bits, self.parameters)
            stream = self._stream(name, bits, buffer.signed)
            if fault := stream.fault(written=buffer.access != "read"):
                raise FormulaError(f"{bits} bits: {fault}")
            given, promised = (
                ends and Interval(*(integer(end, self.parameters) for end in ends))
                for ends in (buffer.input, buffer.output)
            )
        kind = f"{'' if buffer.signed else 'u'}int{bits}"
        return Argument(
            name, kind, self.kernel.count, buffer.access, buffer.secret, given, promised
        )

    def stream(self, buffer: Argument) -> Stream | WordStream:
        return self._stream(buffer.name, buffer.bits, buffer.type.startswith("int"))

    def _stream(self, name: str, bits: int, signed: bool) -> Stream | WordStream:
        isa = self.request.isa
        if isa.permutes_bytes:
            return PermutedStream(argument(name), bits, signed, isa.lanes, self.absent)
        if isa.lanes == 1:
            return WordStream(argument(name), bits, signed)
        return Stream(argument(name), bits, signed, isa.lanes)

    def vectors_per_iteration(self, walked: tuple[Argument, ...]) -> int:
        """The fewest, from `unroll` up, that suit every buffer's packing."""
        lanes, count = self.request.isa.lanes, self.kernel.count + self.absent
        unroll = count if self.absent else self.kernel.unroll  # no loop has a short first vector
        for vectors in range(min(unroll, count // lanes) or 1, MAX_UNROLL + 1):
            if count % (vectors * lanes) == 0 and all(
                self.stream(a).fits(vectors, a.access != "write", a.access != "read")
                for a in walked
            ):
                return vectors
        self.request.refuse("count", f"does not fill whole vectors; try a multiple of {32 * lanes}")

    def loop(self, walked: tuple[Argument, ...], vectors: int) -> Loop:
        streams = map(self.stream, walked)
        count = (self.kernel.count + self.absent) // (vectors * self.request.isa.lanes)
        return Loop(count, tuple((stream.pointer, stream.size(vectors)) for stream in streams))

    def run(self, steps: Steps, index: int, vectors: int, wanted: list[str]) -> list[Register]:
        """Loads vector `index` of each input, and computes the wanted names."""
        inputs = {
            buffer.name: self.stream(buffer).load(steps, index, vectors)
            for buffer in self.arguments
            if buffer.access != "write"
        }
        routines = self.request.target.settings.routines
        expander = Expander(steps, self.parameters, routines, self.request.isa.has_masks)
        with self.request.target.document.blame(self._key("steps")):
            values = expander.run(self.recipe.steps, inputs)
            if unset := [name for name in wanted if name not in values]:
                raise FormulaError(f"no step sets {unset[0]!r}; add one")
            return [
                (expander.as_condition if name in CONDITIONS else expander.in_lanes)(values[name])
                for name in wanted
            ]

    def promise(self, text: str | None, *key: str) -> str:
        """A formula of the contract, with the parameters filled in."""
        with self.request.target.document.blame(self._key(*key)):
            if text is None:
                raise FormulaError("say what the steps compute, so that it can be proved")
            return specialise(text, self.parameters)

    def _key(self, *parts: str) -> tuple[str, ...]:
        return "recipes", self.kernel.recipe, *parts


def plan_lanewise(kernel: Lanewise, request: Request) -> LoopPlan:
    bound = BoundRecipe(kernel, request)
    recipe, vectors = bound.recipe, bound.vectors_per_iteration(bound.arguments)
    outputs = {a.name: bound.stream(a) for a in bound.arguments if a.access != "read"}
    flagged = recipe.returns_any is not None
    if not outputs and not flagged:
        request.refuse("recipe", "it neither writes nor returns anything; give it an output")

    steps, flags = Steps(), FLAGS["mask"] if request.isa.has_masks else FLAGS
    if flagged:
        steps.do("zero", flags)
    before = steps.take()
    results = []
    for index in range(vectors):
        results.append(bound.run(steps, index, vectors, [*outputs, *["flag"] * flagged]))
        if flagged:
            steps.do("bit_or", flags, flags, results[-1][-1])
        for position, stream in enumerate(outputs.values()):
            if (first := index + 1 - stream.group) % stream.group == 0:
                stream.store(steps, [row[position] for row in results[first:]], first, vectors)
    body = steps.take()
    if flagged:
        steps.do("any_set", RESULT, flags)

    ensures = {name: bound.promise(recipe.ensures.get(name), "ensures", name) for name in outputs}
    function: dict[str, object] = {"kind": "lanewise", "outputs": ensures}
    summary = [recipe.summary, *(f"{name} = {formula}" for name, formula in ensures.items())]
    if flagged:
        function["returns_any"] = condition = bound.promise(recipe.returns_any, "returns_any")
        summary.append(f"Returns 1 if any element has {condition}, else 0.")
    contract = Contract(tuple(filter(None, summary)), function, bound.arguments, returns=flagged)
    loop = replace(bound.loop(bound.arguments, vectors), pipeline=kernel.pipeline)
    return LoopPlan("loop", contract, (), loop, body, before, steps.take())
