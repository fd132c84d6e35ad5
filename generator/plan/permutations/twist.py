"""Leaves every word rotated by the same count between two rounds.

Bitwise steps do not notice, and the last rotation on each path makes the change. So its count is
another, which may be cheaper: a rotation by whole bytes is one shuffle.
"""

from .graph import BITWISE, Node, Round, rotated_constant


class CannotTwist(Exception):
    """Says what is in the way."""


def twisted(graph: Round, entering: int, leaving: int, bits: int) -> Round:
    """The round that finds its words rotated right by one count, and leaves them so by another."""
    if entering == leaving == 0:
        return graph
    twists = dict.fromkeys(graph.outputs, leaving)

    def twist(node: Node, wanted: int) -> Node:
        if node.op == "constant":
            return rotated_constant(node, -wanted, bits)
        if node.is_variable:
            if twists.setdefault(node, entering if node.op == "word" else wanted) != wanted:
                raise CannotTwist("some words pass no rotation that could absorb it")
            return node
        if node.op == "rotate":
            count = (node.number + entering - wanted) % bits
            return Node("rotate", (twist(node.operands[0], entering),), count)
        if node.op not in BITWISE:
            raise CannotTwist("additions and shifts need their words unrotated")
        return node._replace(operands=tuple(twist(operand, wanted) for operand in node.operands))

    trees = {value: twist(graph.trees[value], twists[value]) for value in [*graph.trees][::-1]}
    return Round(dict(reversed(trees.items())), graph.outputs)
