"""The keys of an `ntt` kernel."""

from pydantic import Field, PositiveInt

from ...describe.arithmetic import Formula
from ...describe.kernels import Pipeline, Range, Unroll
from ..shared.elements import NamedOrder
from .fused import FusableModular


class NttKeys(FusableModular):
    merge: tuple[PositiveInt, ...] = Field(min_length=1)
    unroll: Unroll | tuple[Unroll, ...] = 1
    pipeline: Pipeline | tuple[Pipeline, ...] = 0.0
    inverse: bool = False
    # A list of names or numbers has one for each pass, but `order` has one for each coefficient.
    butterfly: str | tuple[str, ...] | None = None
    mulmod: str | tuple[str, ...] = "montgomery"  # type: ignore[assignment]
    first_mulmod: str | None = None
    last_mulmod: str | None = None
    reduction: str | tuple[str, ...] = "mulmod"
    scale: Formula = 1
    order: NamedOrder | tuple[int, ...] = "standard"  # type: ignore[assignment]
    input: Range = ("1 - q", "q - 1")
    between: Range | None = None  # passes
    output: Range | None = None
    secret: bool = True

    @property
    def mulmods(self) -> tuple[str, ...]:
        return self.mulmod if isinstance(self.mulmod, tuple) else (self.mulmod,)
