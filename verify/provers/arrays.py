"""Evaluates nodes of up to 64 bits on many inputs at once."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from ..core.graph import Node

WIDEST = 64
Column = NDArray[np.uint64]  # one node's unsigned value in each case


def signed(column: Column, width: int) -> NDArray[np.int64]:
    spare = WIDEST - width
    return (column << np.uint64(spare)).view(np.int64) >> spare


def cut(column: Column, width: int) -> Column:
    return column & np.uint64((1 << width) - 1)


_ALL_ONES = ~np.uint64(0)
# NumPy gives 0 for a shift by 64 or more, which is what the graph means.
_UNSIGNED: dict[str, Callable[[Column, Column], NDArray[np.generic]]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "udiv": lambda a, b: np.where(b == 0, _ALL_ONES, a // np.maximum(b, 1)),
    "urem": lambda a, b: np.where(b == 0, a, a % np.maximum(b, 1)),
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "shl": np.left_shift,
    "lshr": np.right_shift,
    "eq": np.equal,
    "ult": np.less,
    "umin": np.minimum,
    "umax": np.maximum,
}
_SIGNED: dict[str, np.ufunc] = {"slt": np.less, "smin": np.minimum, "smax": np.maximum}


def evaluate_into(columns: dict[Node, Column], nodes: Iterable[Node]) -> None:
    """Adds each node that is missing. Operands come first; a constant's column has one entry."""
    for node in nodes:
        if node not in columns:
            value = _value(node, [columns[arg] for arg in node.args])
            columns[node] = cut(value.astype(np.uint64, copy=False), node.width)


def _value(node: Node, args: list[Column]) -> NDArray[np.generic]:
    match node.op:
        case "const":
            return np.array([node.value], dtype=np.uint64)
        case "extract":
            return args[0] >> np.uint64(node.value)
        case "sext":
            return signed(args[0], node.args[0].width)
        case "not":
            return ~args[0]
        case "select":
            index, *options = np.broadcast_arrays(*args)
            return np.asarray(np.stack(options)[index, np.arange(len(index))])
        case "concat":
            total = args[-1]
            for piece, column in zip(node.args[-2::-1], args[-2::-1], strict=True):
                total = total << np.uint64(piece.width) | column
            return total
        case "ashr":
            return signed(args[0], node.width) >> np.minimum(args[1], WIDEST - 1).astype(np.int64)
        case op if op in _SIGNED:
            return np.asarray(_SIGNED[op](*(signed(arg, node.args[0].width) for arg in args)))
    return _UNSIGNED[node.op](*args)
