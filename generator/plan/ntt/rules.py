"""The arithmetic that a merging plan chooses for one pass."""

from dataclasses import dataclass

from ...contract import Interval
from ...describe.arithmetic import Multiplication, Reduction, Ring
from ..operands import Steps
from ..request import Request
from ..shared.barrett import Reduces, narrow_reducers
from ..shared.elements import Elements
from ..shared.modular import Multiplier, Reducer
from ..shared.recipe import Expander
from .butterfly import ButterflyProgram


@dataclass(frozen=True)
class Rules:
    q: int
    butterfly_name: str
    butterfly: ButterflyProgram
    multiplier: Multiplier
    elements: Elements
    reduction: str
    scaler: Multiplier  # for the factors outside the butterflies
    reducers: tuple[Reduces, ...]  # the cheapest first; without any, scale by one
    request: Request

    def expander(self, steps: Steps) -> Expander:
        request = self.request
        has_masks = request.has("compare_to_mask")
        return Expander(steps, {}, request.lane_bits, has_masks=has_masks, isa=request.isa)

    @property
    def may_reduce(self) -> bool:
        return self.reduction != "none"

    @property
    def may_correct(self) -> bool:
        return self.may_reduce and not self.elements.packed

    @property
    def is_crowded(self) -> bool:
        """Whether a lane is too small for the sum of two values below q."""
        return not self.elements.narrow and not Interval(0, 2 * self.q).within(Interval.of_type(32))


def rules_for(
    request: Request, ring: Ring, elements: Elements, butterfly: str, mulmod: str, reduction: str
) -> Rules:
    settings, q = request.definitions, ring.q
    program = read_butterfly(request, ring, butterfly)
    if program.has_functions and elements.packed:
        request.refuse("butterfly", f"the steps of {butterfly} need whole words; leave out packed")
    multiplier = Multiplier(request, "mulmod", mulmod, q)
    known = {"mulmod": None, "none": None, **settings.multiplications, **settings.reductions}
    scaler = multiplier
    reducers: tuple[Reduces, ...] = narrow_reducers(q) if elements.narrow else ()
    match request.choose("reduction", reduction, known):
        case Reduction() if elements.packed:
            request.refuse("reduction", 'its steps need whole words; choose "mulmod"')
        case Reduction() as steps:
            reducers = (Reducer(request, reduction, steps, q),)
        case Multiplication():
            scaler = Multiplier(request, "reduction", reduction, q)
    return Rules(
        q=q,
        butterfly_name=butterfly,
        butterfly=program,
        multiplier=multiplier,
        elements=elements,
        reduction=reduction.lower(),
        scaler=scaler,
        reducers=reducers,
        request=request,
    )


def read_butterfly(request: Request, ring: Ring, name: str) -> ButterflyProgram:
    description = request.choose("butterfly", name, request.definitions.butterflies)
    with request.document.blame(("butterflies", name, "steps")):
        return ButterflyProgram(description, ring, request)
