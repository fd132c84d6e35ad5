"""Plans an NTT: groups its layers into passes, and tracks layouts and bounds through them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, chain
from typing import TypeVar

from ...contract import Argument, Contract, Interval
from ...describe.kernels import Pipeline
from ...formula import integer
from ..operands import Memory
from ..request import Request
from ..shared.corrections import OverflowAt
from ..shared.elements import elements_of, stored_range
from ..shared.layout import natural
from ..shared.modular import Multiplier, TwiddleTable
from ..shared.order import repeated, stored_layout
from .keys import NttKeys
from .listed import as_layout, check_order, swapping_pass
from .loops import TWIDDLES, Layer, NttPlan, Pass, looped, places_of
from .passes import PassBuilder, hull
from .rules import Rules, rules_for
from .tile import Router, Tile, Visit
from .transform import Misfit, Stage, Transform, Vector

Setting = TypeVar("Setting")
MAX_VECTORS = 64


class Planner:
    def __init__(self, kernel: NttKeys, request: Request, limit: Interval | None) -> None:
        self.kernel, self.request = kernel, request
        ring = request.choose("ring", kernel.ring, request.definitions.rings)
        self.elements = elements = elements_of(kernel, ring, request)
        # No layer parts a packed pair, so the transform is that of half as many words.
        self.ring = ring.model_copy(update={"n": ring.n // elements.per_lane})
        self.transform = Transform(self.ring, kernel.inverse)
        names = {"q": ring.q, "n": ring.n}
        usual = "gentleman-sande" if kernel.inverse else "cooley-tukey"
        butterfly = kernel.butterfly or usual
        chosen = zip(
            self._for_each_pass("butterfly", butterfly),
            self._for_each_pass("mulmod", kernel.mulmod),
            self._for_each_pass("reduction", kernel.reduction),
            strict=True,
        )
        self.rules = [rules_for(request, ring, elements, *choice) for choice in chosen]
        first, last = kernel.first_mulmod, kernel.last_mulmod
        self.first_multiplier = first and Multiplier(request, "first_mulmod", first, ring.q)
        self.last_multiplier = last and Multiplier(request, "last_mulmod", last, ring.q)
        with request.blame("scale"):
            self.scale = integer(kernel.scale, names) % ring.q
        given = request.interval("input", kernel.input, names)
        self.input = stored_range("input", given, elements, request)
        self.limit = limit or (kernel.output and request.interval("output", kernel.output, names))
        self.between = kernel.between and request.interval("between", kernel.between, names)
        self.ranges = [self.input] * self.ring.n
        self.output_weights: Vector | None = None
        # The last shuffles of a forward transform reach `stored_layout`; swaps do any more.
        if isinstance(kernel.order, tuple):
            check_order(kernel.order, ring.n, request)
            shuffles_last = ring.n >> ring.depth <= request.lanes
            layout = as_layout(kernel.order, request) if shuffles_last else None
            self.order, self.stored_layout = kernel.order, layout or natural(request.lanes)
        else:
            self.stored_layout = stored_layout(kernel, self.ring, request)
            self.order = repeated(self.stored_layout, ring.n)

    def plan(self) -> NttPlan:
        kernel, depth = self.kernel, self.ring.depth
        if sum(kernel.merge) != depth:
            self.request.refuse(
                "merge", f"adds up to {sum(kernel.merge)} layers; make it the ring's {depth}"
            )
        unrolls = self._for_each_pass("unroll", kernel.unroll)
        pipelines: tuple[Pipeline, ...] = self._for_each_pass("pipeline", kernel.pipeline)
        passes = [*map(self._pass, self._stages(), self.rules, unrolls, pipelines)]
        if self.order != repeated(self.stored_layout, len(self.order)):
            swaps = swapping_pass(self.order, self.elements.bits, undo=kernel.inverse)
            passes.insert(0 if kernel.inverse else len(passes), swaps)
        return NttPlan("ntt", self._contract(), tuple(one.table for one in passes), tuple(passes))

    def _for_each_pass(self, key: str, given: Setting | tuple[Setting, ...]) -> tuple[Setting, ...]:
        merge = self.kernel.merge
        if isinstance(given, tuple) and len(given) != len(merge):
            one = "name" if key in ("butterfly", "mulmod", "reduction") else "number"
            self.request.refuse(key, f"give one {one}, or one for each of {list(merge)}")
        return given if isinstance(given, tuple) else (given,) * len(merge)

    def _stages(self) -> list[list[Stage]]:
        """Those of each pass, with their twiddles."""
        merge = self.kernel.merge
        passes: list[list[Stage]] = []
        for size, end, rules in zip(merge, accumulate(merge), self.rules, strict=True):
            butterfly, distance = rules.butterfly, self.transform.distance
            if size % butterfly.layers:
                self.request.refuse(
                    "merge",
                    f"pass {len(passes) + 1} has an odd count of layers, but {rules.butterfly_name}"
                    " takes two at a time; make it even, or list a butterfly for each pass and"
                    " give that one cooley-tukey or gentleman-sande",
                )
            firsts = range(end - size + 1, end + 1, butterfly.layers)
            numbers = (range(first, first + butterfly.layers) for first in firsts)
            passes.append([Stage(butterfly, x.start, (*map(distance, x),)) for x in numbers])
        try:
            self.output_weights = self.transform.fit([*chain(*passes)], self.scale)
        except Misfit as misfit:
            rules = next(x for x in self.rules if x.butterfly is misfit.stage.butterfly)
            self.request.document.refuse(
                ("butterflies", rules.butterfly_name, "steps"),
                f"no twiddles fit layer {misfit.stage.number}, as {rules.butterfly.misshapen}",
            )
        return passes

    def _tile(self, distances: Sequence[int], group: int, unroll: int) -> Tile:
        lanes, n = self.request.lanes, self.ring.n
        stride, span = max(lanes, min(distances)), max(group * lanes, 2 * max(distances))
        if span > n:
            self.request.refuse(
                "butterfly", f"its four vectors hold more than the {n} coefficients; choose another"
            )
        for _ in range(unroll.bit_length() - 1):
            # Each doubling takes more columns while there are any, and then more blocks.
            if stride > lanes:
                stride //= 2
            else:
                span = min(n, 2 * span)
        if span // stride > MAX_VECTORS:
            self.request.refuse(
                "merge", f"a pass would hold {span // stride} vectors, over {MAX_VECTORS}; split it"
            )
        return Tile(n=n, lanes=lanes, stride=stride, bits=(span // stride).bit_length() - 1)

    def _pass(self, stages: list[Stage], rules: Rules, unroll: int, pipeline: Pipeline) -> Pass:
        request, lanes = self.request, self.request.lanes
        distances = [distance for stage in stages for distance in stage.distances]
        first, last = stages[0].number == 1, stages[0].number + len(distances) > self.ring.depth
        stored = self.stored_layout if (first if self.kernel.inverse else last) else natural(lanes)
        group = max(len(stored) // lanes, rules.butterfly.size if min(distances) < lanes else 2)
        tile = self._tile(distances, group, unroll)
        router, stored = Router(request.shuffles, lanes, group), repeated(stored, group * lanes)
        start, end = (stored, router.natural) if self.kernel.inverse else (router.natural, stored)
        met = [stage.distances for stage in stages]
        legs = [
            ([router.moves[x] for x in leg.shuffles], leg.layout)
            for leg in router.legs(start, met, end)
        ]

        places = places_of(tile, self.elements.lane_bytes, request.isa)
        table = TwiddleTable(TWIDDLES, request, pipelined=bool(pipeline))
        builder = PassBuilder(tile, rules, table, self.ranges, start)
        visits: Iterable[Visit] = [(at, range(tile.vectors)) for at in range(len(stages))]
        if not request.has("shuffle"):  # which would take the whole tile at once
            visits = tile.depth_first(met, rules.butterfly.multiplies_first)
        bounds = [0] * len(stages)
        for at, vectors in visits:
            if at == 0:
                self._enter(builder, rules, stages[0], places, vectors)
            builder.shuffle(*legs[at])
            bounds[at] = max(bounds[at], self._stage(builder, rules, stages[at], vectors))
            if at == len(stages) - 1:
                builder.shuffle(*legs[-1])
                self._leave(builder, rules, last, places, vectors)
        layers = tuple(
            Layer(number, distance, bound)
            for stage, bound in zip(stages, bounds, strict=True)
            for number, distance in enumerate(stage.distances, stage.number)
        )
        name, size = f"twiddles{stages[0].number}", self.elements.lane_bytes
        return looped(name, tile, size, places, table, layers, builder.steps.take(), pipeline)

    def _enter(
        self,
        builder: PassBuilder,
        rules: Rules,
        stage: Stage,
        places: Sequence[Memory],
        vectors: Sequence[int],
    ) -> None:
        builder.load(places, vectors)
        if stage.weights:
            with self._refusing(rules, "mulmod", "scaling the input"):
                builder.weigh(stage.weights, rules.scaler, vectors)

    def _stage(
        self, builder: PassBuilder, rules: Rules, stage: Stage, vectors: Sequence[int]
    ) -> int:
        is_last = stage.number + len(stage.distances) > self.ring.depth
        key, multiplier = "reduction", rules.multiplier
        if stage.number == 1 and self.first_multiplier:
            key, multiplier = "first_mulmod", self.first_multiplier
        elif is_last and self.last_multiplier:
            key, multiplier = "last_mulmod", self.last_multiplier
        ends_in_sums = is_last and rules.butterfly.is_plain and rules.butterfly.multiplies_first
        if self.limit and self.elements.narrow and ends_in_sums and not self.kernel.inverse:
            builder.make_room(self.limit, stage, multiplier)
        with self._refusing(rules, key, f"layer {stage.number}"):
            return builder.butterflies(stage, multiplier, vectors)

    def _leave(
        self,
        builder: PassBuilder,
        rules: Rules,
        last: bool,
        places: Sequence[Memory],
        vectors: Sequence[int],
    ) -> None:
        if last and self.output_weights:
            key = "last_mulmod" if self.last_multiplier else "mulmod"
            with self._refusing(rules, key, "scaling the output"):
                builder.weigh(self.output_weights, self.last_multiplier or rules.scaler, vectors)
        if last and self.limit:
            with self._refusing(rules, "output", "the output", self.limit):
                builder.confine(self.limit, vectors)
        if not last and self.between:
            with self._refusing(rules, "between", "the end of a pass", self.between):
                builder.confine(self.between, vectors)
        with self._refusing(rules, "reduction", "the end of a pass", self.elements.stored):
            builder.confine(self.elements.stored, vectors)
        builder.store(places, vectors)

    @contextmanager
    def _refusing(
        self, rules: Rules, key: str, where: str, limit: Interval | None = None
    ) -> Iterator[None]:
        try:
            yield
        except OverflowAt as overflow:
            other = (
                "choose another mulmod"
                if rules.reduction == "mulmod"
                else 'set reduction = "mulmod"'
            )
            fault, mend = f"overflows int{self.elements.held_bits}", f"narrow the input, or {other}"
            if limit:
                fault = f"leaves {self.elements.type if key == 'reduction' else limit}"
            if key in ("first_mulmod", "last_mulmod"):
                mend = "narrow the input, or leave this key out"
            elif limit and limit.high - limit.low + 1 < rules.q:
                mend = 'widen it to hold every residue, as [0, "q - 1"] does'
            elif key in ("between", "output"):
                mend = "widen it, or choose another mulmod or reduction"
                mend = "widen it, or leave out packed" if self.elements.packed else mend
            elif rules.is_crowded and rules.may_reduce and rules.multiplier.macro != "montgomery":
                key, mend = "mulmod", 'so large a q leaves room only for "montgomery"'
            self.request.refuse(key, f"{where} {fault}, reaching {overflow.reached}; {mend}")

    def _contract(self) -> Contract:
        ring, scale, inverse = self.ring, self.scale, self.kernel.inverse
        n = ring.n * self.elements.per_lane
        function = {"kind": "ntt", **ring.splitting, "n": n, "inverse": inverse, "scale": scale}
        function |= {"input": "a", "output": "a"}
        order = "standard (bit-reversed)"
        if self.order != tuple(range(n)):
            function["order"] = list(self.order)
            order = (
                f"standard, but each {len(self.stored_layout)} stored as {list(self.stored_layout)}"
            )
            order = "as the contract lists it" if isinstance(self.kernel.order, tuple) else order
        summary = (
            f"a = {f'{scale} * ' if scale != 1 else ''}NTT{'^-1' if inverse else ''}(a)"
            f" mod {ring.q}, in {ring.depth} layers with root {ring.zeta}"
            f"{', modulo x^n - 1' if ring.cyclic else ''}.",
            f"Order of the transform: {order}.",
        )
        a = Argument(
            name="a",
            type=self.elements.type,
            count=n,
            access="read-write",
            secret=self.kernel.secret,
            input=self.input,
            output=hull(self.ranges),
        )
        return Contract(summary, function, (a,))
