"""Plans kernels that run a recipe in every lane: rounding, norm checks and packing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

from pydantic import Field

from ...contract import Argument, Contract, Interval
from ...describe.arithmetic import Buffer, Formula, Recipe, RecipeForm
from ...describe.document import Identifier
from ...describe.kernels import MAX_UNROLL, Pipeline
from ...describe.machine import LANE_BITS
from ...formula import FormulaError, integer, specialise
from ..kind import Axis, Kernel, loop_choices
from ..operands import RESULT, Loop, Register, Steps, argument
from ..request import LoopPlan, Request
from ..shared.lanes import width
from ..shared.packing import C_TYPES, Packing
from ..shared.packing_permuted import PermutedPacking
from ..shared.packing_words import WordPacking
from ..shared.recipe import Expander

FLAGS = Register("flags")
CONDITIONS = ("flag", "accept")


class Lanewise(Kernel):
    recipe: str
    parameters: dict[Identifier, Formula] = {}
    count: int = Field(default=256, ge=1, le=4096)
    unroll: Annotated[int, Field(ge=1, le=MAX_UNROLL)] = 1
    pipeline: Pipeline = 0.0

    def plan(self, request: Request) -> LoopPlan:
        bound = BoundRecipe(self, request)
        recipe, vectors = bound.recipe, bound.vectors_per_iteration(bound.arguments)
        outputs = {a.name: bound.packing(a) for a in bound.arguments if a.access != "read"}
        flagged = recipe.returns_any is not None
        if not outputs and not flagged:
            request.refuse("recipe", "it neither writes nor returns anything; give it an output")

        steps, flags = Steps(), FLAGS["mask"] if bound.has_masks else FLAGS
        of_masks = width(bound.lane_bits) if bound.has_masks else ()
        if flagged:
            steps.do("zero", flags)
        before = steps.take()
        wanted = [*outputs, "flag"] if flagged else [*outputs]
        results = []  # for each vector so far, the wanted values
        for index in range(vectors):
            results.append(bound.compute(steps, index, vectors, wanted))
            if flagged:
                steps.do("bit_or", flags, flags, results[-1][-1], *of_masks)
            for position, packing in enumerate(outputs.values()):
                first = index + 1 - packing.group
                if first % packing.group == 0:  # this vector completes a group
                    packing.store(steps, [row[position] for row in results[first:]], first, vectors)
        body = steps.take()
        if flagged:
            steps.do("any_set", RESULT, flags, *of_masks)

        ensures = {
            name: bound.promise(recipe.ensures.get(name), "ensures", name) for name in outputs
        }
        function: dict[str, object] = {"kind": "lanewise", "outputs": ensures}
        summary = [recipe.summary, *(f"{name} = {formula}" for name, formula in ensures.items())]
        if flagged:
            function["returns_any"] = condition = bound.promise(recipe.returns_any, "returns_any")
            summary.append(f"Returns 1 if any element has {condition}, else 0.")
        contract = Contract(
            tuple(filter(None, summary)), function, bound.arguments, returns=flagged
        )
        loop = replace(bound.loop(bound.arguments, vectors), pipeline=self.pipeline)
        return LoopPlan("loop", contract, (), loop, body, before, steps.take())

    def choices(self, request: Request) -> Iterator[Axis]:
        yield from loop_choices(self.unroll)
        yield from super().choices(request)


@dataclass(frozen=True)
class BoundRecipe:
    """A recipe with one kernel's parameters."""

    kernel: Lanewise
    request: Request
    absent: int = 0  # the lanes that the first vector lacks

    @cached_property
    def recipe(self) -> Recipe:
        recipes = self.request.definitions.recipes
        return self.request.choose("recipe", self.kernel.recipe, recipes)

    @cached_property
    def _folder(self) -> str | None:
        """Of this instruction set's templates, the first that the recipe has other steps for."""
        return next((name for name in self.request.isa.templates if name in self.recipe.isa), None)

    @property
    def form(self) -> RecipeForm:
        return self.recipe.isa[self._folder] if self._folder else self.recipe

    @property
    def lane_bits(self) -> int:
        return self.form.lane_bits or self.recipe.lane_bits or LANE_BITS

    @property
    def lanes(self) -> int:
        isa = self.request.isa
        return 1 if isa.has("single_element") else 8 * isa.vector_bytes // self.lane_bits

    @property
    def has_masks(self) -> bool:
        return self.request.isa.has("compare_to_mask", self.lane_bits)

    @cached_property
    def parameters(self) -> dict[str, int]:
        names = dict(self.request.definitions.parameters)
        with self.request.blame("parameters"):
            for name, formula in self.kernel.parameters.items():
                names[name] = integer(formula, names)
        return {name: v for name, v in names.items() if name not in self.recipe.arguments}

    @cached_property
    def arguments(self) -> tuple[Argument, ...]:
        return tuple(self._argument(*entry) for entry in self.recipe.arguments.items())

    def _argument(self, name: str, buffer: Buffer) -> Argument:
        document, key = self.request.document, self._key("arguments", name)
        with document.blame(key):
            bits = integer(buffer.bits, self.parameters)
            packing = self._packing(name, bits, buffer.signed)
            if fault := packing.fault(written=buffer.access != "read"):
                raise FormulaError(f"{bits} bits: {fault}")
            given, promised = (
                ends and Interval(*(integer(end, self.parameters) for end in ends))
                for ends in (buffer.input, buffer.output)
            )
        kind = f"{'' if buffer.signed else 'u'}int{bits}"
        return Argument(
            name, kind, self.kernel.count, buffer.access, buffer.secret, given, promised
        )

    def packing(self, buffer: Argument) -> Packing | WordPacking:
        return self._packing(buffer.name, buffer.bits, buffer.type.startswith("int"))

    def _packing(self, name: str, bits: int, signed: bool) -> Packing | WordPacking:
        pointer, lanes, lane_bits = argument(name), self.lanes, self.lane_bits
        if self.request.has("permute_bytes"):
            return PermutedPacking(pointer, bits, signed, lanes, lane_bits, absent=self.absent)
        if self.request.has("bit_fields"):
            return WordPacking(pointer, bits, signed, lane_bits)
        return Packing(pointer, bits, signed, lanes, lane_bits)

    def vectors_per_iteration(self, walked: tuple[Argument, ...]) -> int:
        """The fewest, from `unroll` up, that suit every buffer's packing."""
        lanes, count = self.lanes, self.kernel.count + self.absent
        unroll = count if self.absent else self.kernel.unroll  # no loop has a short first vector
        suitable = [
            vectors
            for vectors in range(1, MAX_UNROLL + 1)
            if all(
                self.packing(a).fits(vectors, a.access != "write", a.access != "read")
                for a in walked
            )
        ]
        for vectors in suitable:
            if vectors >= min(unroll, count // lanes) and count % (vectors * lanes) == 0:
                return vectors
        enough = lanes * (suitable[0] if self.lane_bits != LANE_BITS and suitable else 32)
        self.request.refuse("count", f"does not fill whole vectors; try a multiple of {enough}")

    def loop(self, walked: tuple[Argument, ...], vectors: int) -> Loop:
        packings = map(self.packing, walked)
        count = (self.kernel.count + self.absent) // (vectors * self.lanes)
        return Loop(count, tuple((packing.pointer, packing.size(vectors)) for packing in packings))

    def compute(self, steps: Steps, index: int, vectors: int, wanted: list[str]) -> list[Register]:
        """Loads vector `index` of each input, and computes the wanted names."""
        inputs = {
            buffer.name: self.packing(buffer).load(steps, index, vectors)
            for buffer in self.arguments
            if buffer.access != "write"
        }
        expander = Expander(
            steps,
            parameters=self.parameters,
            lane_bits=self.lane_bits,
            routines=self.request.definitions.routines,
            has_masks=self.has_masks,
            isa=self.request.isa,
        )
        finish = dict.fromkeys(CONDITIONS, expander.as_condition)
        for buffer in self.arguments:
            if buffer.name in inputs:
                whole = Interval.of_type(buffer.bits, buffer.type.startswith("int"))
                expander.assume(inputs[buffer.name], buffer.input or whole)
            if buffer.bits not in C_TYPES:
                finish.setdefault(buffer.name, expander.zero_extended)
        within = ("isa", self._folder) if self._folder else ()
        with self.request.document.blame(self._key(*within, "steps")):
            values = expander.expand(self.form.steps, inputs)
            if unset := [name for name in wanted if name not in values]:
                raise FormulaError(f"no step sets {unset[0]!r}; add one")
            return [finish.get(name, expander.in_lanes)(values[name]) for name in wanted]

    def promise(self, text: str | None, *key: str) -> str:
        """A formula of the contract, with the parameters filled in."""
        with self.request.document.blame(self._key(*key)):
            if text is None:
                raise FormulaError("say what the steps compute, so that it can be proved")
            return specialise(text, self.parameters)

    def _key(self, *parts: str) -> tuple[str, ...]:
        return "recipes", self.kernel.recipe, *parts
