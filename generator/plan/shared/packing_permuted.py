"""Packing where one instruction permutes a whole vector's bytes, and masks can shorten a store."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..operands import Memory, Register, Steps, constant
from .packing import Packing


@dataclass(frozen=True)
class PermutedPacking(Packing):
    absent: int = 0  # the lanes that the first vector lacks, at its end

    def size(self, vectors: int) -> int:
        return max(0, vectors * self.lanes - self.absent) * self.bits // 8

    @property
    def group(self) -> int:
        return 1 if self.bits == 1 else super().group

    @property
    def _load_bytes(self) -> int:
        return max(self._lane_bytes, 1 << (self.lanes * self.bits // 8 - 1).bit_length())

    def load(self, steps: Steps, index: int, vectors: int) -> Register:
        if self._is_c_type:
            return super().load(steps, index, vectors)
        offset = min(self.size(index), self.size(vectors) - self._load_bytes)
        place, skipped = Memory(self.pointer, offset), 8 * (self.size(index) - offset)
        shifts = [skipped + lane * self.bits for lane in range(self.lanes)]
        if self._load_bytes == self._lane_bytes:
            value = steps.value("broadcast", place)
        else:
            # Each lane takes all the bytes that it can hold, and masks away what is not its own.
            indices = [
                (start // 8 + byte) % self._load_bytes
                for start in shifts
                for byte in range(self._lane_bytes)
            ]
            value = steps.value("gather_bytes", place, self._load_bytes, constant(indices, 8))
            shifts = [start % 8 for start in shifts]
        if any(shifts):
            value = steps.value("shift_right_each", value, tuple(shifts))
        return steps.value("bit_and", value, constant([(1 << self.bits) - 1], self.lane_bits))

    def store(self, steps: Steps, values: Sequence[Register], index: int, vectors: int) -> None:
        if self.bits == 1:
            steps.do("store_bits", Memory(self.pointer, self.size(index)), *values)
        else:
            super().store(steps, values, index, vectors)

    @property
    def _segment(self) -> int:
        return self._lane_bytes * self.lanes

    def _pick_bytes(self, steps: Steps, value: Register, sources: list[int | None]) -> Register:
        indices = [source or 0 for source in sources] + [0] * (self._segment - len(sources))
        value = steps.value("permute_bytes", value, constant(indices, 8))
        if None not in sources:
            return value
        kept = [0 if source is None else 0xFF for source in sources]
        return steps.value("bit_and", value, constant(kept + indices[len(kept) :], 8))

    def _store_segment(
        self, steps: Steps, place: Memory, value: Register, segment: int, length: int
    ) -> None:
        steps.do("store_bytes", place, value, length)
