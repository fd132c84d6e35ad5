"""The arithmetic that a merging plan chooses for one pass."""

from dataclasses import dataclass

from ...contract import Interval
from ...describe.arithmetic import Multiplication, Reduction, Ring
from ..request import Request
from ..shared.barrett import Reduces, narrow_reducers
from ..shared.elements import Elements
from ..shared.modular import Multiplier, Reducer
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
    corrects_by_sign: bool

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
    if program.has_functions and elements.held_bits != 32:
        mend = "leave out packed" if elements.packed else "set lane_bits = 32"
        request.refuse("butterfly", f"the steps of {butterfly} need 32-bit lanes; {mend}")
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
        corrects_by_sign=request.has("single_element"),
    )


def read_butterfly(request: Request, ring: Ring, name: str) -> ButterflyProgram:
    description = request.choose("butterfly", name, request.definitions.butterflies)
    with request.document.blame(("butterflies", name, "steps")):
        return ButterflyProgram(description, ring, request)
