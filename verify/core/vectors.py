"""A vector is a run of pieces of any widths, cut into lanes only when an instruction needs them."""

from collections.abc import Callable, Iterable, Sequence

from . import bits
from .graph import Node

Vector = Sequence[Node]


def chunks(vector: Vector, width: int) -> list[list[Node]]:
    """Groups the pieces into runs of `width` bits, cutting those that straddle two."""
    groups: list[list[Node]] = []
    room = 0
    for piece in vector:
        low = 0
        while low < piece.width:
            if not room:
                groups.append([])
                room = width
            taken = min(room, piece.width - low)
            groups[-1].append(bits.extract(piece, low, taken))
            low, room = low + taken, room - taken
    return groups


def lanes(vector: Vector, width: int) -> Vector:
    for piece in vector:
        if piece.width != width:
            return [bits.concat(group) for group in chunks(vector, width)]
    return vector


def joined(groups: Iterable[Vector]) -> Vector:
    return [piece for group in groups for piece in group]


def lanewise(operation: Callable[..., Node], width: int, *vectors: Vector) -> Vector:
    return list(map(operation, *[lanes(vector, width) for vector in vectors]))


def bitwise(operation: Callable[..., Node], *vectors: Vector) -> Vector:
    """Any lane width is right here; that of the operands keeps the graph small."""
    widths = [piece.width for vector in vectors for piece in vector if piece.op != "const"]
    widest = min(max(widths, default=64), 64)
    return lanewise(operation, 1 << (widest - 1).bit_length(), *vectors)
