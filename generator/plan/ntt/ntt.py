"""Plans an NTT: groups its layers into passes, and tracks layouts and bounds through them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import accumulate, combinations, count, pairwise
from typing import TypeVar

from pydantic import Field, PositiveInt

from ...contract import Argument, Contract, Interval
from ...describe.arithmetic import Formula, Multiplication, Reduction
from ...describe.kernels import Pipeline, Range, Unroll
from ...formula import integer
from ..kind import Axis, axis
from ..operands import Register
from ..request import Plan, Request
from ..shared.barrett import Reduces, narrow_reducers
from ..shared.elements import Elements, Modular, elements_of, stored_range
from ..shared.layout import exactly, natural, pairs_at, route
from ..shared.modular import Multiplier, Reducer, TwiddleTable
from ..shared.order import repeated, stored_layout
from ..shared.widths import in_narrowest_lanes
from .butterfly import ButterflyProgram
from .loops import DATA, TWIDDLES, Layer, Pass, looped
from .passes import OverflowAt, PassBuilder, Rules, Tile, Visit, hull
from .transform import Transform

Setting = TypeVar("Setting")
MAX_VECTORS = 64
EXPLORED_PASSES, EXPLORED_MERGE_PLANS = 4, 4  # at most


@dataclass(frozen=True)
class NttPlan(Plan):
    passes: tuple[Pass, ...]
    data: Register = DATA
    twiddles: Register = TWIDDLES


class Ntt(Modular):
    merge: tuple[PositiveInt, ...] = Field(min_length=1)
    unroll: Unroll | tuple[Unroll, ...] = 1
    pipeline: Pipeline | tuple[Pipeline, ...] = 0.0
    inverse: bool = False
    butterfly: str | None = None
    first_mulmod: str | None = None
    last_mulmod: str | None = None
    reduction: str = "mulmod"
    scale: Formula = 1
    input: Range = ("1 - q", "q - 1")
    between: Range | None = None  # passes
    output: Range | None = None
    secret: bool = True

    def plan(self, request: Request) -> NttPlan:
        return in_narrowest_lanes(self, request, lambda *given: _Planner(self, *given).plan())

    def choices(self, request: Request) -> Iterator[Axis]:
        yield axis("merge", _merge_plans(self, request))
        yield axis("butterfly", request.definitions.butterflies)
        yield axis("mulmod", request.definitions.multiplications)
        yield axis("unroll", (1, 2))
        yield from super().choices(request)


class _Planner:
    def __init__(self, kernel: Ntt, request: Request, limit: Interval | None) -> None:
        self.kernel, self.request = kernel, request
        ring = request.choose("ring", kernel.ring, request.definitions.rings)
        self.elements = elements = elements_of(kernel, ring, request)
        # No layer parts a packed pair, so the transform is that of half as many words.
        self.ring = ring.model_copy(update={"n": ring.n // elements.per_lane})
        names = {"q": ring.q, "n": ring.n}
        self.rules = _rules(kernel, request, ring.q, elements)
        first, last = kernel.first_mulmod, kernel.last_mulmod
        self.first_multiplier = first and Multiplier(request, "first_mulmod", first, ring.q)
        self.last_multiplier = last and Multiplier(request, "last_mulmod", last, ring.q)
        with request.blame("scale"):
            scale = integer(kernel.scale, names) % ring.q
        self.transform = Transform(
            self.ring, kernel.inverse, self.rules.butterfly.multiplies_first, scale
        )
        given = request.interval("input", kernel.input, names)
        self.input = stored_range("input", given, elements, request)
        self.limit = limit or (kernel.output and request.interval("output", kernel.output, names))
        self.between = kernel.between and request.interval("between", kernel.between, names)
        self.ranges = [self.input] * self.ring.n
        self.stored_layout = stored_layout(kernel, self.ring, request)

    def plan(self) -> NttPlan:
        merge, depth = self.kernel.merge, self.ring.depth
        if sum(merge) != depth:
            self.request.refuse(
                "merge", f"adds up to {sum(merge)} layers; make it the ring's {depth}"
            )
        unrolls = self._for_each_pass("unroll", self.kernel.unroll)
        pipelines: tuple[Pipeline, ...] = self._for_each_pass("pipeline", self.kernel.pipeline)
        order = range(depth)[:: -1 if self.kernel.inverse else 1]
        passes = tuple(
            self._pass(order[end - size : end], factor, pipeline, end - size)
            for size, end, factor, pipeline in zip(
                merge, accumulate(merge), unrolls, pipelines, strict=True
            )
        )
        return NttPlan("ntt", self._contract(), tuple(one.table for one in passes), passes)

    def _for_each_pass(self, key: str, given: Setting | tuple[Setting, ...]) -> tuple[Setting, ...]:
        merge = self.kernel.merge
        if isinstance(given, tuple) and len(given) != len(merge):
            self.request.refuse(key, f"give one number, or one for each of {list(merge)}")
        return given if isinstance(given, tuple) else (given,) * len(merge)

    def _tile(self, layers: range, unroll: int) -> Tile:
        lanes, n = self.request.lanes, self.ring.n
        distances = [max(lanes, self.transform.distance(layer)) for layer in layers]
        stride, span = min(distances), 2 * max(distances)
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

    def _pass(self, layers: range, unroll: int, pipeline: Pipeline, done: int) -> Pass:
        kernel, transform, lanes = self.kernel, self.transform, self.request.lanes
        first, last = done == 0, done + len(layers) == self.ring.depth
        start = self.stored_layout if first and kernel.inverse else natural(lanes)
        end = self.stored_layout if last and not kernel.inverse else natural(lanes)
        distances = [transform.distance(layer) for layer in layers]
        goals = [pairs_at(d) if d < lanes else exactly(natural(lanes)) for d in distances]
        *legs, last_leg = route(start, [*goals, exactly(end)], self.request.shuffles)

        tile = self._tile(layers, unroll)
        table = TwiddleTable(TWIDDLES, self.request, pipelined=bool(pipeline))
        builder = PassBuilder(tile, self.rules, table, self.ranges, start)
        # Each visit takes some of the tile's vectors through the layer at one place in `layers`.
        visits: Iterable[Visit] = [(at, range(tile.vectors)) for at in range(len(layers))]
        if not self.request.has("shuffle"):  # which would take the whole tile at once
            visits = tile.depth_first(distances, self.rules.butterfly.multiplies_first)
        bounds = [0] * len(layers)
        for at, vectors in visits:
            if at == 0:
                self._enter(builder, vectors, first)
            builder.shuffle(legs[at])
            bounds[at] = max(bounds[at], self._layer(builder, vectors, layers[at], done + at + 1))
            if at == len(layers) - 1:
                builder.shuffle(last_leg)
                self._leave(builder, vectors, last)
        planned = map(Layer, count(done + 1), distances, bounds)
        body, size = builder.steps.take(), self.elements.lane_bytes
        return looped(f"twiddles{done + 1}", tile, size, table, (*planned,), body, pipeline)

    def _enter(self, builder: PassBuilder, vectors: Sequence[int], first: bool) -> None:
        builder.load(DATA, vectors)
        if first and not self.kernel.inverse:
            with self._refusing("mulmod", "scaling the input"):
                builder.weigh(self.transform.weight, self.rules.scaler, vectors)

    def _layer(self, builder: PassBuilder, vectors: Sequence[int], layer: int, number: int) -> int:
        key, multiplier = "reduction", self.rules.multiplier
        if number == 1 and self.first_multiplier:
            key, multiplier = "first_mulmod", self.first_multiplier
        elif number == self.ring.depth and self.last_multiplier:
            key, multiplier = "last_mulmod", self.last_multiplier
        ends_in_sums = number == self.ring.depth and self.rules.butterfly.multiplies_first
        if self.limit and self.elements.narrow and ends_in_sums and not self.kernel.inverse:
            builder.make_room(self.limit, self.transform.distance(layer), multiplier)
        with self._refusing(key, f"layer {number}"):
            twiddle = cache(partial(self.transform.twiddle, layer))
            return builder.butterflies(self.transform.distance(layer), twiddle, multiplier, vectors)

    def _leave(self, builder: PassBuilder, vectors: Sequence[int], last: bool) -> None:
        if last and self.kernel.inverse:
            key = "last_mulmod" if self.last_multiplier else "mulmod"
            with self._refusing(key, "scaling the output"):
                scaler = self.last_multiplier or self.rules.scaler
                builder.weigh(self.transform.weight, scaler, vectors)
        if last and self.limit:
            with self._refusing("output", "the output", f"leaves {self.limit}"):
                builder.confine(self.limit, vectors)
        if not last and self.between:
            with self._refusing("between", "the end of a pass", f"leaves {self.between}"):
                builder.confine(self.between, vectors)
        with self._refusing("reduction", "the end of a pass", f"leaves {self.elements.type}"):
            builder.confine(self.elements.stored, vectors)
        builder.store(DATA, vectors)

    @contextmanager
    def _refusing(self, key: str, where: str, fault: str = "") -> Iterator[None]:
        try:
            yield
        except OverflowAt as overflow:
            mends = {
                "first_mulmod": "narrow the input, or leave this key out",
                "last_mulmod": "narrow the input, or leave this key out",
                "between": "widen it, or choose another mulmod or reduction",
                "output": "widen it, or choose another mulmod or reduction",
            }
            reduces = self.kernel.reduction.lower() == "mulmod"
            other = "choose another mulmod" if reduces else 'set reduction = "mulmod"'
            mend = mends.get(key, f"narrow the input, or {other}")
            fault = fault or f"overflows int{self.elements.held_bits}"
            self.request.refuse(key, f"{where} {fault}, reaching {overflow.reached}; {mend}")

    def _contract(self) -> Contract:
        ring, scale, inverse = self.ring, self.transform.scale, self.kernel.inverse
        n = ring.n * self.elements.per_lane
        function: dict[str, object] = {"kind": "ntt", "q": ring.q, "n": n}
        function |= {"layers": ring.depth, "root": ring.zeta, "inverse": inverse, "scale": scale}
        function |= {"input": "a", "output": "a"}
        order = "standard (bit-reversed)"
        if self.stored_layout != natural(self.request.lanes):
            size = len(self.stored_layout)
            function["order"] = list(repeated(self.stored_layout, ring.n))
            order = f"standard, but each {size} stored as {list(self.stored_layout)}"
        summary = (
            f"a = {f'{scale} * ' if scale != 1 else ''}NTT{'^-1' if inverse else ''}(a)"
            f" mod {ring.q}, in {ring.depth} layers with root {ring.zeta}.",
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


def _merge_plans(kernel: Ntt, request: Request) -> list[list[int]]:
    """The kernel's own, and those with the fewest passes whose vectors fit in registers."""
    ring = request.choose("ring", kernel.ring, request.definitions.rings)
    offered = len(request.machine.registers[request.isa.views["vector"].file])
    across = (ring.n // request.lanes).bit_length() - 1  # layers that pair whole vectors

    def vectors(plan: list[int]) -> int:
        ends = [min(end, across) for end in accumulate(plan, initial=0)]
        return 1 << max(end - start for start, end in pairwise(ends))

    plans = (
        [end - start for start, end in pairwise((0, *cuts, ring.depth))]
        for passes in range(EXPLORED_PASSES)
        for cuts in combinations(range(1, ring.depth), passes)
    )
    fitting = [plan for plan in plans if vectors(plan) <= offered]
    fitting.sort(key=lambda plan: (len(plan), vectors(plan)))
    own = list(kernel.merge)
    others = [plan[::-1] if kernel.inverse else plan for plan in fitting]
    return [own, *(plan for plan in others if plan != own)][:EXPLORED_MERGE_PLANS]


def _rules(kernel: Ntt, request: Request, q: int, elements: Elements) -> Rules:
    settings, document = request.definitions, request.document
    name = kernel.butterfly or ("gentleman-sande" if kernel.inverse else "cooley-tukey")
    with document.blame(("butterflies", name, "steps")):
        butterfly = ButterflyProgram(request.choose("butterfly", name, settings.butterflies))
    multiplier = Multiplier(request, "mulmod", kernel.mulmod, q)
    known = {"mulmod": None, "none": None, **settings.multiplications, **settings.reductions}
    scaler = multiplier
    reducers: tuple[Reduces, ...] = narrow_reducers(q) if elements.narrow else ()
    match request.choose("reduction", kernel.reduction, known):
        case Reduction() if elements.packed:
            request.refuse("reduction", 'its steps need whole words; choose "mulmod"')
        case Reduction() as steps:
            reducers = (Reducer(request, kernel.reduction, steps, q),)
        case Multiplication():
            scaler = Multiplier(request, "reduction", kernel.reduction, q)
    may_reduce = kernel.reduction.lower() != "none"
    return Rules(q, butterfly, multiplier, elements, scaler, reducers, may_reduce)
