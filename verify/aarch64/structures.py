"""What the loads and stores of vector structures do: ld1 to ld4, their stores, and ld1r to ld4r."""

from collections.abc import Callable
from functools import partial

from ..core import bits
from ..core.graph import Node
from ..core.vectors import Vector, chunks, joined
from ..core.violation import refuse_instruction
from .operands import Address, Immediate, Operand, Register, VectorRegister
from .state import State

Access = Callable[[State, list[VectorRegister], int, Node], None]


def _read(m: State, pointer: Node, width: int) -> Vector:
    return m.memory.load(pointer, width // 8, 1, m.address)


def _load(m: State, targets: list[VectorRegister], members: int, pointer: Node) -> None:
    loaded = _read(m, pointer, len(targets) * targets[0].width)
    if members == 1:
        parts: list[Vector] = [*chunks(loaded, targets[0].width)]
    else:
        elements = chunks(loaded, targets[0].lane)
        parts = [joined(elements[member::members]) for member in range(members)]
    for target, part in zip(targets, parts, strict=True):
        m.write_vector(target, part)


def _replicate(m: State, targets: list[VectorRegister], members: int, pointer: Node) -> None:
    elements = chunks(_read(m, pointer, members * targets[0].lane), targets[0].lane)
    for target, element in zip(targets, elements, strict=True):
        m.write_vector(target, element * target.count)


def _store(m: State, sources: list[VectorRegister], members: int, pointer: Node) -> None:
    parts = [m.read_vector(source) for source in sources]
    if members > 1:
        rows = [chunks(part, sources[0].lane) for part in parts]
        parts = [element for structure in zip(*rows, strict=True) for element in structure]
    m.memory.store(pointer, joined(parts), 1, m.address)


def _transfer(access: Access, members: int, m: State, *operands: Operand) -> None:
    """The registers, then an address, and perhaps what it advances by."""
    data = [operand for operand in operands if isinstance(operand, VectorRegister)]
    match operands[len(data) :]:
        case [Address(base, Immediate(0), writes_back=False)]:
            access(m, data, members, m.read(base, 64))
        case [Address(base, Immediate(0), writes_back=False), Immediate() | Register() as step]:
            access(m, data, members, m.read(base, 64))
            m.write(base, bits.add(m.read(base, 64), m.read(step, 64)))
        case _:
            refuse_instruction()


SEMANTICS: dict[str, Callable[..., None]] = {
    pattern.format(members): partial(_transfer, access, members)
    for pattern, access in (("ld{}", _load), ("ld{}r", _replicate), ("st{}", _store))
    for members in (1, 2, 3, 4)
}
