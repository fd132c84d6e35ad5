"""Moves elements of any width between memory and the lanes of vectors.

Byte shuffles work within 16-byte segments of a vector. No access leaves the bytes of the current
loop iteration, so none leaves the buffer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import lcm

from ..operands import Memory, Register, Steps, constant

SEGMENT = 16
ZERO = 0x80  # in a byte shuffle


@dataclass(frozen=True)
class Packing:
    """A buffer as a loop sees it."""

    pointer: Register
    bits: int
    signed: bool
    lanes: int
    lane_bits: int

    @property
    def _is_c_type(self) -> bool:
        return self.bits in (8, 16, 32, 64) and self.bits <= self.lane_bits

    @property
    def _lane_bytes(self) -> int:
        return self.lane_bits // 8

    def fault(self, written: bool) -> str | None:
        if self._is_c_type:
            return None
        most = self.lane_bits - 8  # an element can start anywhere in its first byte
        if self.signed or not 0 < self.bits <= most:
            return f"use 8, 16 or 32 bits, or up to {most} with signed = false"
        if written and self.bits % 2 and self.bits > 14:
            return "outputs over 14 bits need an even width"
        return None

    def size(self, vectors: int) -> int:
        return vectors * self.lanes * self.bits // 8

    def fits(self, vectors: int, read: bool, written: bool) -> bool:
        """Whether an iteration of so many vectors has whole bytes, loads and stores."""
        whole = lcm(self.lanes * self.bits, 8) // (self.lanes * self.bits)
        if vectors % whole or (written and vectors % self.group):
            return False
        return not read or self._is_c_type or self.size(vectors) >= self._load_bytes

    @property
    def group(self) -> int:
        """How many vectors are narrowed into one before they are stored."""
        if self._is_c_type:
            return self.lane_bits // self.bits
        # Fields are merged by signed multiply-adds, whose factor 2^bits must fit.
        container = 8 if self.bits <= 6 else 16 if self.bits <= 14 else self.lane_bits
        return self.lane_bits // container

    @property
    def _load_bytes(self) -> int:
        """One lane's, which are broadcast, if they hold all of a vector's elements."""
        bits = self.bits * self.lanes
        fits_a_lane = bits <= self.lane_bits and (bits % 8 == 0 or bits == 4)
        return self._lane_bytes if fits_a_lane else SEGMENT

    def load(self, steps: Steps, index: int, vectors: int) -> Register:
        if self.bits == self.lane_bits:
            return steps.value("load", Memory(self.pointer, self.size(index)))
        if self._is_c_type:
            place = Memory(self.pointer, self.size(index))
            return steps.value("load_widened", place, self.bits, self.signed)
        starts = [(index * self.lanes + lane) * self.bits for lane in range(self.lanes)]
        last_load = self.size(vectors) - self._load_bytes
        if self._load_bytes == self._lane_bytes:
            offset = min(starts[0] // 8, last_load)
            value = steps.value("broadcast", Memory(self.pointer, offset))
            shifts = [start - 8 * offset for start in starts]
        else:
            value = self._gather(steps, starts, last_load)
            shifts = [start % 8 for start in starts]
        if any(shifts):
            value = steps.value("shift_right_each", value, tuple(shifts))
        if self.bits % 8:
            value = steps.value("bit_and", value, constant([(1 << self.bits) - 1], self.lane_bits))
        return value

    def _gather(self, steps: Steps, starts: list[int], last_load: int) -> Register:
        """Brings the bytes of each element into its lane."""
        spans = [range(start // 8, (start + self.bits + 7) // 8) for start in starts]
        per_segment = SEGMENT // self._lane_bytes
        one_load = spans[-1].stop - spans[0].start <= SEGMENT
        offsets = [min(spans[0 if one_load else lane].start, last_load) for lane in self._heads]
        # If the segments can lie end to end, one load fetches them all.
        first = spans[per_segment % self.lanes].start - SEGMENT
        adjacent = [first + self._lane_bytes * lane for lane in self._heads]
        if (
            not one_load
            and 0 <= first <= adjacent[-1] <= last_load
            and all(
                0 <= span.start - adjacent[lane // per_segment] <= SEGMENT - len(span)
                for lane, span in enumerate(spans)
            )
        ):
            offsets = adjacent
        indices = [
            span[byte] - offsets[lane // per_segment] if byte < len(span) else ZERO
            for lane, span in enumerate(spans)
            for byte in range(self._lane_bytes)
        ]
        places = tuple(Memory(self.pointer, offset) for offset in offsets)
        whole = len(places) > 1 and offsets == adjacent
        value = steps.value("load", places[0]) if whole else steps.value("load_segments", places)
        return steps.value("shuffle_bytes", value, constant(indices, 8))

    @property
    def _segment(self) -> int:
        return SEGMENT

    @property
    def _heads(self) -> range:
        """The first lane of each segment."""
        return range(0, self.lanes, self._segment // self._lane_bytes)

    def store(self, steps: Steps, values: Sequence[Register], index: int, vectors: int) -> None:
        """Stores one group, whose first vector is number `index` of the iteration."""
        place = Memory(self.pointer, self.size(index))
        value = values[0] if self.group == 1 else steps.value("narrow", (*values,), self.signed)
        width, container = self.bits, self.lane_bits // self.group
        if width == container:
            steps.do("store", place, value)
            return
        while width % 8 and container < self.lane_bits:
            value = steps.value("merge_fields", value, container, width)
            width, container = 2 * width, 2 * container
        value = self._compact(steps, value, width, container)
        length = self._segment * width // container
        for segment in range(len(self._heads)):
            start = place + segment * length
            # Later stores cover what a whole segment writes too much.
            has_room = start.offset + self._segment <= self.size(vectors)
            self._store_segment(steps, start, value, segment, self._segment if has_room else length)

    def _store_segment(
        self, steps: Steps, place: Memory, value: Register, segment: int, length: int
    ) -> None:
        steps.do("store_segment", place, value, segment, _pieces(length))

    def _compact(self, steps: Steps, value: Register, width: int, container: int) -> Register:
        """Closes the gaps between fields, leaving each segment's bytes at its start."""
        fields = 8 * self._segment // container
        if width % 8:
            shifts = tuple(field * width % 8 for field in range(fields)) * len(self._heads)
            value = steps.value("shift_left_each", value, shifts)
        sources: list[list[int]] = [[] for _ in range(fields * width // 8)]
        for field in range(fields):
            covered = range(field * width // 8, ((field + 1) * width + 7) // 8)
            for byte, position in enumerate(covered):
                sources[position].append(field * container // 8 + byte)
        result = None
        for rank in range(max(map(len, sources))):
            ranked = [found[rank] if rank < len(found) else None for found in sources]
            part = self._pick_bytes(steps, value, ranked)
            result = steps.value("bit_or", result, part) if result else part
        assert result is not None
        return result

    def _pick_bytes(self, steps: Steps, value: Register, sources: list[int | None]) -> Register:
        """Fills the start of each segment, with a zero for None."""
        indices = [ZERO if source is None else source for source in sources]
        padded = indices + [ZERO] * (SEGMENT - len(indices))
        return steps.value("shuffle_bytes", value, constant(padded, 8))


def _pieces(length: int) -> tuple[tuple[int, int], ...]:
    """Naturally aligned (offset, size) stores that cover `length` bytes."""
    return tuple((length & -2 * size, size) for size in (16, 8, 4, 2, 1) if length & size)
