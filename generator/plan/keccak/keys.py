"""What the table of a Keccak kernel may say."""

from typing import Literal

from pydantic import Field, model_validator

from ...describe.document import Table
from ..kind import Kernel

KeccakUnit = Literal["vector", "scalar", "half", "lane"]  # the last two are parts of a vector
LazyRounds = Literal["none", "three-in-four", "all"]


class KeccakStream(Table):
    state: Literal["memory", "registers"] = "memory"
    rotation: Literal["eager", "lazy"] = "eager"
    logic: Literal["binary", "ternary"] = "binary"  # ternary: three inputs, the first overwritten
    parity: Literal["running", "reload"] = "reload"  # of a state in memory
    kept: int = Field(default=0, ge=0, le=4)  # lanes that skip memory between rounds


class KeccakKeys(Kernel):
    units: tuple[KeccakUnit, ...] = Field(min_length=1, max_length=2)
    rounds_per_loop: Literal[1, 2, 3, 4, 6, 8, 12, 24] = 2
    twist: int = Field(default=0, ge=0, le=63)
    lazy_rounds: LazyRounds = "three-in-four"  # on 32-bit cores
    vector: KeccakStream = KeccakStream()
    scalar: KeccakStream = KeccakStream()
    half: KeccakStream = KeccakStream()
    lane: KeccakStream = KeccakStream()

    @model_validator(mode="before")
    @classmethod
    def _has_every_round(cls, keys: dict[str, object]) -> dict[str, object]:
        if "rounds" in keys:  # its nearest keys mean something else
            raise ValueError("there is no key 'rounds', as all 24 always run; leave it out")
        return keys
