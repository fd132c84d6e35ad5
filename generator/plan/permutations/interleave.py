"""Plans absorbing bytes into a bit-interleaved Keccak state, and squeezing them out of it.

Interleaving turns the six bits of a bit's index round by one place. That is five exchanges of
fields between a lane's two words, each of which undoes itself.
"""

from pydantic import Field

from ...contract import Argument, Contract
from ..kind import Kernel
from ..operands import Loop, Memory, Register, Steps, argument
from ..request import LoopPlan, Request

STATE, DATA = argument("state"), argument("data")
WIDTHS = (16, 8, 4, 2, 1)


class Interleave(Kernel):
    lanes: int = Field(ge=1, le=25)
    absorb: bool = False
    unroll: int = Field(default=1, ge=1, le=25)

    def plan(self, request: Request) -> LoopPlan:
        if not request.has("bit_fields"):
            request.refuse("kind", "only 32-bit cores interleave their Keccak state; leave it out")
        iterations, rest = divmod(self.lanes, min(self.unroll, self.lanes))
        steps, stride = Steps(), 8 * min(self.unroll, self.lanes)
        for offset in range(0, 8 * rest, 8):
            _lane(steps, self.absorb, iterations * stride + offset)
        before = steps.take()
        for offset in range(0, stride, 8):
            _lane(steps, self.absorb, offset)

        state = Argument("state", "uint64", self.lanes, "read-write" if self.absorb else "read")
        data = Argument("data", "uint8", 8 * self.lanes, "read" if self.absorb else "write")
        verb = "XORs data into" if self.absorb else "Sets data to"
        contract = Contract(
            (f"{verb} the first {self.lanes} lanes of a bit-interleaved Keccak state.",),
            {"kind": "interleave", "state": "state", "data": "data", "absorb": self.absorb},
            (state, data) if self.absorb else (data, state),
        )
        loop = Loop(iterations, ((STATE, stride), (DATA, stride)))
        return LoopPlan("loop", contract, (), loop, steps.take(), before)


def converted(steps: Steps, source: Memory, interleaving: bool) -> tuple[Register, ...]:
    """The two halves of a 64-bit word, bit-interleaved or the reverse."""
    words = tuple(steps.value("load", source + half) for half in (0, 4))
    for width in WIDTHS if interleaving else reversed(WIDTHS):
        words = steps.pair("exchange", *words, width, (2**32 - 1) // (2**width + 1))
    return words


def _lane(steps: Steps, absorb: bool, offset: int) -> None:
    source, target = (DATA, STATE) if absorb else (STATE, DATA)
    words = converted(steps, Memory(source, offset), interleaving=absorb)
    for half, word in zip((0, 4), words, strict=True):
        place = Memory(target, offset + half)
        if absorb:
            word = steps.value("bit_xor", word, steps.value("load", place))
        steps.do("store", place, word)
