"""How coefficients lie in memory and in lanes: as int32, as int16 widened, or as int16 in pairs."""

from dataclasses import dataclass

from ...contract import Interval
from ...describe.arithmetic import Ring
from ...describe.kernels import Modular
from ..operands import Memory, Register, Steps
from ..request import Request


@dataclass(frozen=True)
class Elements:
    bits: int
    packed: bool  # two neighbours share a 32-bit lane

    @property
    def type(self) -> str:
        return f"int{self.bits}"

    @property
    def per_lane(self) -> int:
        return 2 if self.packed else 1

    @property
    def lane_bytes(self) -> int:
        """In memory."""
        return self.per_lane * self.bits // 8

    @property
    def stored(self) -> Interval:
        return Interval.of_type(self.bits)

    @property
    def held(self) -> Interval:
        return Interval.of_type(32 // self.per_lane)

    def macro(self, name: str) -> str:
        return f"{name}_packed" if self.packed else name

    def combine(self, steps: Steps, op: str, a: Register, b: Register) -> Register:
        return steps.value(self.macro(op), a, b, *[self.bits] * self.packed)

    def load(self, steps: Steps, place: Memory) -> Register:
        if self.lane_bytes == 4:
            return steps.value("load", place)
        return steps.value("load_widened", place, self.bits, True)

    def store(self, steps: Steps, place: Memory, value: Register) -> None:
        if self.lane_bytes == 4:
            steps.do("store", place, value)
        else:
            steps.do("store_narrowed", place, value, self.bits)


def elements_of(kernel: Modular, ring: Ring, request: Request) -> Elements:
    if kernel.packed and kernel.element_bits != 16:
        request.refuse("packed", "only 16-bit elements pair up; add element_bits = 16")
    if kernel.packed and not request.isa.packs_halves:
        request.refuse("packed", "this core cannot multiply the halves of a word; leave it out")
    if kernel.packed and ring.n == 1 << ring.depth:
        request.refuse(
            "packed", f"the last layer would split each pair; give the ring {ring.depth - 1} layers"
        )
    multiplications = request.target.settings.multiplications
    if kernel.packed and not request.choose("mulmod", kernel.mulmod, multiplications).packed:
        request.refuse("mulmod", 'it has no packed form; choose "plantard"')
    return Elements(kernel.element_bits, kernel.packed)


def stored_range(key: str, interval: Interval, elements: Elements, request: Request) -> Interval:
    if not interval.within(elements.stored):
        request.refuse(key, f"{interval} does not fit {elements.type}; narrow it")
    return interval
