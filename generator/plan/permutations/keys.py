"""What the table of a `permutation` or `keccak` kernel may say."""

from typing import Literal

from pydantic import Field

from ...describe.document import Name, Table
from ...describe.permutations import Rounds
from ..kind import Kernel
from .lazy_in_memory import LazyRounds

UnitName = Literal["vector", "scalar", "half", "lane"]  # the last two are parts of a vector


class UnitKeys(Table):
    state: Literal["memory", "registers"] = "memory"
    rotation: Literal["eager", "lazy"] = "eager"
    logic: Literal["binary", "ternary"] = "binary"  # ternary: three inputs, the first overwritten
    parity: Literal["running", "reload"] = "reload"  # the sums of a state in memory
    kept: int = Field(default=0, ge=0, le=4)  # words that skip memory between rounds


class PermutationKeys(Kernel):
    permutation: Name
    units: tuple[UnitName, ...] = Field(min_length=1, max_length=2)
    rounds: Rounds | None = None  # the last so many
    rounds_per_loop: Rounds = 2
    twist: int = Field(default=0, ge=0, le=63)
    lazy_rounds: LazyRounds = "three-in-four"  # on 32-bit cores
    interleaved: bool = False  # on 32-bit cores, whether callers hold 64-bit words so
    vector: UnitKeys = UnitKeys()
    scalar: UnitKeys = UnitKeys()
    half: UnitKeys = UnitKeys()
    lane: UnitKeys = UnitKeys()
