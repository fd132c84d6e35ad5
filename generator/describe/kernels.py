"""What a `[kernels.NAME]` table may say, for each kind of kernel."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from .arithmetic import Formula
from .document import Identifier, Table

MAX_UNROLL = 64
Unroll = Literal[1, 2, 4, 8, 16]
SchedulerName = Literal["none", "list", "cp-sat", "slothy"]
# The share of a loop that runs an iteration early, or the solver that picks those instructions.
Pipeline = Annotated[float, Field(ge=0, lt=1)] | Literal["slothy"]
KeccakUnit = Literal["vector", "scalar", "half", "lane"]  # the last two are parts of a vector
Range = tuple[Formula, Formula]


class Kernel(Table):
    kind: str
    scheduler: SchedulerName | None = None
    registers: dict[str, PositiveInt] = {}  # a budget for each file, within the target's
    idioms: tuple[str, ...] = ()  # folders of templates that come before the instruction set's
    portable: bool = False  # leave this library kernel to its C twin


class Modular(Kernel):
    ring: str
    mulmod: str = "montgomery"
    element_bits: Literal[16, 32] = 32
    packed: bool = False  # two 16-bit elements stay together in a register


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
    order: Literal["standard", "native"] = "standard"
    input: Range = ("1 - q", "q - 1")
    between: Range | None = None  # passes
    output: Range | None = None
    secret: bool = True


class Pointwise(Kernel):
    ring: str
    terms: int = Field(default=1, ge=1, le=MAX_UNROLL)
    left: Range = ("1 - q", "q - 1")
    right: Range = ("1 - q", "q - 1")
    unroll: Unroll = 1
    pipeline: Pipeline = 0.0
    into: Literal["new", "left", "sum"] = "new"
    secret: bool = True
    products: Literal["long", "limbs"] = "long"
    odd_lanes: tuple[Literal["load", "shuffle"], ...] = Field(default=("load",), min_length=1)


class Matrices(Modular):
    input: Range = ("1 - q", "q - 1")
    unroll: Unroll = 1


class Basemul(Modular):
    terms: int = Field(default=1, ge=1, le=MAX_UNROLL)
    left: Range = ("1 - q", "q - 1")
    right: Range = ("1 - q", "q - 1")
    asymmetric: bool = False  # `right` is the output of a `matrices` kernel
    into: Literal["new", "left"] = "new"
    scale: Formula = 1
    unroll: Unroll = 1


class Nussbaumer(Kernel):
    n: Literal[64, 128, 256] = 256
    modulus_bits: PositiveInt
    element_bits: Literal[16, 32] = 32
    left: Range | None = None
    right: Range | None = None
    rows: Literal[4, 8, 16]  # polynomials that a factor is cut into
    merge: tuple[PositiveInt, ...] = Field(min_length=1)
    splits: int = Field(default=0, ge=0, le=4)  # of each Toeplitz product into three


class KeccakStream(Table):
    state: Literal["memory", "registers"] = "memory"
    rotation: Literal["eager", "lazy"] = "eager"
    logic: Literal["binary", "ternary"] = "binary"  # ternary: three inputs, the first overwritten
    parity: Literal["running", "reload"] = "reload"  # of a state in memory
    kept: int = Field(default=0, ge=0, le=4)  # lanes that skip memory between rounds


class Keccak(Kernel):
    units: tuple[KeccakUnit, ...] = Field(min_length=1, max_length=2)
    rounds_per_loop: Literal[1, 2, 3, 4, 6, 8, 12, 24] = 2
    twist: int = Field(default=0, ge=0, le=63)
    lazy_rounds: Literal["none", "three-in-four", "all"] = "three-in-four"  # on 32-bit cores
    vector: KeccakStream = KeccakStream()
    scalar: KeccakStream = KeccakStream()
    half: KeccakStream = KeccakStream()
    lane: KeccakStream = KeccakStream()


class Interleave(Kernel):
    lanes: int = Field(ge=1, le=25)
    absorb: bool = False
    unroll: int = Field(default=1, ge=1, le=25)


class Transpose(Kernel):
    rows: int = Field(ge=1, le=MAX_UNROLL)
    pitch: int | None = Field(default=None, ge=1, le=4096)  # words between the states' outputs
    half: bool = False  # the states fill half a vector


class Lanewise(Kernel):
    recipe: str
    parameters: dict[Identifier, Formula] = {}
    count: int = Field(default=256, ge=1, le=4096)
    unroll: Annotated[int, Field(ge=1, le=MAX_UNROLL)] = 1
    pipeline: Pipeline = 0.0


class Sample(Lanewise):
    pass


class Sparse(Kernel):
    n: Literal[64, 128, 256, 512, 1024] = 256
    terms: int = Field(ge=1, le=256)
    bound: PositiveInt
    output_bits: Literal[16, 32] = 32
    packing: Literal["lanes", "fields"] = "lanes"
    word_bits: Literal[8, 16, 32, 64] = 32
    fields: int = Field(default=8, ge=1, le=8)
    accumulators: Literal[2, 4, 8, 16] = 8
    unroll: int = Field(default=1, ge=1, le=MAX_UNROLL)  # windows in an iteration


class Clear(Kernel):
    pass


KINDS: dict[str, type[Kernel]] = {
    "ntt": Ntt,
    "pointwise": Pointwise,
    "basemul": Basemul,
    "matrices": Matrices,
    "nussbaumer": Nussbaumer,
    "keccak": Keccak,
    "interleave": Interleave,
    "transpose": Transpose,
    "lanewise": Lanewise,
    "sample": Sample,
    "sparse": Sparse,
    "clear": Clear,
}
