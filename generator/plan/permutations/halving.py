"""Bit interleaving: a round on 64-bit words becomes one on twice as many words of 32.

Word 2i has the even bits of word i, and word 2i + 1 its odd bits. So a rotation of the whole is a
rotation of each half.
"""

from .graph import Node, Round, constant
from .simplify import without_idle_steps

HALVES = (0, 1)


def halved(graph: Round) -> Round:
    """The round must have no additions."""
    trees = {
        _half(v, half): _half(tree, half) for v, tree in graph.trees.items() for half in HALVES
    }
    outputs = tuple(_half(value, half) for value in graph.outputs for half in HALVES)
    return without_idle_steps(Round(trees, outputs))


def _half(node: Node, half: int) -> Node:
    if node.is_variable:
        return node._replace(number=2 * node.number + half)
    if node.op == "constant":
        return constant(*(int(f"{number:064b}"[1 - half :: 2], 2) for number in node.by_iteration))
    if node.op not in ("rotate", "shift_left", "shift_right"):
        return node._replace(operands=tuple(_half(operand, half) for operand in node.operands))
    leftwards = -node.number if node.op == "shift_right" else node.number
    source = (half - leftwards) % 2
    operand, count = _half(node.operands[0], source), abs(leftwards + source - half) // 2
    if node.op == "rotate":
        return Node("rotate", (operand,), count % 32)
    if count == 32:  # all is shifted out, which one instruction cannot do
        return Node(node.op, (Node(node.op, (operand,), 16),), 16)
    return Node(node.op, (operand,), count) if count else operand
