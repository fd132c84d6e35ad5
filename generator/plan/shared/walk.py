"""Takes a fused recipe through the vectors of one loop iteration, in the order that they come.

Packed elements move only in strips: a few neighbouring vectors that fill whole bytes.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from ..operands import Memory, Register, Step, Steps, argument, scalar
from .fusion import Side
from .packing import C_TYPES, SEGMENT, Packing
from .packing_words import WordPacking

LONGEST_STRIP = 16  # vectors, unless a packing needs more


def is_in_strips(vectors: Collection[int], length: int) -> bool:
    return len({vector // length for vector in vectors}) * length == len(vectors)


def mapped(value: Any, change: Callable[[Register | Memory], Register | Memory]) -> Any:
    """A step or an operand, with each register and address in it changed."""
    match value:
        case Register() | Memory():
            return change(value)
        case tuple() | list():
            parts = [mapped(part, change) for part in value]
            return type(value)(*parts) if hasattr(value, "_fields") else type(value)(parts)
        case dict():
            return {name: mapped(part, change) for name, part in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        names = (field.name for field in fields(value))
        return replace(value, **{name: mapped(getattr(value, name), change) for name in names})
    return value


class Walk:
    """Vectors are numbered from where the buffers' pointers stand.

    `pointers` replace the arguments, by name. If the kernel moves its own buffer, `own` has the
    step that loads or stores each vector.
    """

    def __init__(
        self,
        side: Side,
        steps: Steps,
        vectors: Collection[int],
        *,
        pointers: Mapping[str, Register] | None = None,
        own: Mapping[int, Step] | None = None,
    ) -> None:
        self._side, self._steps, self._own = side, steps, own
        self._pointers = {a.name: argument(a.name) for a in side.buffers.values()}
        self._pointers |= pointers or {}
        self._length = side.least_vectors
        assert is_in_strips(vectors, self._length)
        while self._length < LONGEST_STRIP and is_in_strips(vectors, 2 * self._length):
            self._length *= 2
        self._given: dict[int, Register] = {}
        self._inputs: dict[tuple[str, int], Register] = {}
        self._results: dict[int, dict[str, Register]] = {}
        self.aims_pointers = False  # it copies one, which a pipelined loop cannot follow

    def load(self, vector: int) -> Register:
        for earlier in range(vector - vector % self._length, vector + 1):
            self._run(earlier)
        return self._results[vector][self._side.value]

    def store(self, vector: int, value: Register) -> None:
        self._given[vector] = value
        first = vector - vector % self._length
        for waiting in range(first, first + self._length):
            if waiting not in self._given:
                return
            self._run(waiting)

    def _run(self, vector: int) -> None:
        if vector in self._results:
            return
        side, steps = self._side, self._steps
        read = [name for name, a in side.buffers.items() if a.access != "write"]
        inputs = {name: self._input(name, vector) for name in read}
        wanted = [*side.written, *["flag"] * bool(side.condition)]
        if side.loads:
            wanted.append(side.value)
        else:
            inputs[side.value] = self._given[vector]
        results = dict(zip(wanted, side.bound.evaluate(steps, inputs, wanted), strict=True))
        self._results[vector] = results
        if side.condition:
            steps.do("bit_or", side.flags, side.flags, results["flag"])
        for name in side.written:
            self._output(name, vector)

    def _input(self, name: str, vector: int) -> Register:
        if self._own and name == self._side.value:
            return self._steps.value(self._own[vector].op, *self._own[vector].operands[1:])
        packing, buffer = self._packing(name, vector), self._side.buffers[name]
        # A packed vector's store spills over into the next, which must have been read by then.
        is_overwritten = buffer.access == "read-write" and buffer.bits not in C_TYPES
        first = vector - vector % self._length
        last = first + self._length - 1 if is_overwritten and self._lanes > 1 else vector
        for each in range(vector, last + 1):
            if (name, each) not in self._inputs:
                aside = self._steps.aside()
                self._inputs[name, each] = packing.load(aside, each - first, self._length)
                self._place(aside, name, vector)
        return self._inputs[name, vector]

    def _output(self, name: str, vector: int) -> None:
        if self._own and name == self._side.value:
            place, _, *rest = self._own[vector].operands
            self._steps.do(self._own[vector].op, place, self._results[vector][name], *rest)
            return
        packing = self._packing(name, vector)
        first = vector + 1 - packing.group
        if first % packing.group == 0:  # this vector completes a group
            aside = self._steps.aside()
            values = [self._results[each][name] for each in range(first, vector + 1)]
            packing.store(aside, values, first % self._length, self._length)
            self._place(aside, name, vector)

    @property
    def _lanes(self) -> int:
        return self._side.request.lanes

    def _packing(self, name: str, vector: int) -> Packing | WordPacking:
        """With a pointer for each strip, since the scheduler tells memory apart by pointer."""
        buffer = self._side.buffers[name]
        strip = scalar(f"{buffer.name}_strip{vector // self._length}")
        return replace(self._side.bound.packing(buffer), pointer=strip)

    def _place(self, aside: Steps, name: str, vector: int) -> None:
        """Reaches the strip by offsets from the buffer's pointer, or else aims its own."""
        buffer, packing = self._side.buffers[name], self._packing(name, vector)
        pointer, size = self._pointers[buffer.name], packing.size(self._length)
        start = vector // self._length * size
        unit = packing.size(1) if buffer.bits in C_TYPES else None
        offsets = range(start, start + size, unit or 1)
        if start and not all(
            self._side.request.isa.can_address(x, unit or SEGMENT) for x in offsets
        ):
            self.aims_pointers = True
            aim = Step("copy", (packing.pointer, pointer), "scalar")
            self._steps.extend((aim, Step("advance", (packing.pointer, start), "scalar")))
            self._steps.extend(aside.take())
            return

        def direct(operand: Register | Memory) -> Register | Memory:
            if isinstance(operand, Memory) and operand.base == packing.pointer:
                return Memory(pointer, start + operand.offset)
            return operand

        self._steps.extend(mapped(aside.take(), direct))
