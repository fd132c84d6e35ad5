"""Passes that bring a round to one form, however its equations were split up."""

from collections.abc import Sequence
from functools import reduce
from operator import xor as xor_numbers

from .equations import Traced
from .graph import Node, Round, constant, xor

LARGEST_TREE = 16  # nodes, beyond which a value keeps its name


def merged(iterations: Sequence[Traced], bits: int) -> Round:
    """One round of a loop's body, from what it is in each iteration."""

    def fill(node: Node) -> Node:
        if node.op != "constant":
            return node
        return constant(*(traced.constants[node.number] for traced in iterations))

    def invert(node: Node) -> Node:
        ones = constant(*[(1 << bits) - 1] * len(iterations))
        return xor(*node.operands, ones) if node.op == "not" else node

    graph = _inlined(_live(iterations[0].graph.rewritten(fill)))
    return graph.rewritten(_absorb_not).rewritten(invert).rewritten(_flatten)


def without_idle_steps(graph: Round) -> Round:
    """Drops rotations by nothing, and values that only rename another."""
    trees, aliases = {}, dict[Node, Node]()
    for value, tree in graph.trees.items():
        tree = tree.replaced(aliases).rewritten(_skip_idle_rotation).rewritten(_flatten)
        if tree.is_variable and value not in graph.outputs:
            aliases[value] = tree
        else:
            trees[value] = tree
    return Round(trees, graph.outputs)


def with_constants_early(graph: Round) -> Round:
    """A value takes its constant as soon as it is made, so that it can be stored at once."""
    trees, renamed = dict[Node, Node](), dict[Node, Node]()
    for value, tree in graph.trees.items():
        source = takes_constant(tree)
        if source and source.op == "value" and graph.readings[source] == 1:
            renamed[value] = first = renamed.get(source, source)
            trees[first] = tree.replaced({source: trees[first]}).rewritten(_flatten)
        else:
            trees[value] = tree.replaced(renamed)
    return Round(trees, tuple(renamed.get(value, value) for value in graph.outputs))


def takes_constant(tree: Node) -> Node | None:
    """The variable, if all that a tree does is to combine one with a constant."""
    match tree.operands:
        case (variable, Node(op="constant")) if variable.is_variable:
            return variable
    return None


def _live(graph: Round) -> Round:
    needed = set(graph.outputs)
    for value in reversed(list(graph.trees)):
        if value in needed:
            needed.update(graph.trees[value].variables())
    return Round({v: tree for v, tree in graph.trees.items() if v in needed}, graph.outputs)


def _inlined(graph: Round) -> Round:
    """A value that is read once joins its reader, so that one instruction may serve for both."""
    trees: dict[Node, Node] = {}
    for value, tree in graph.trees.items():
        for source in () if takes_constant(tree) else tree.variables():
            if source in trees and graph.readings[source] == 1:
                joined = tree.replaced({source: trees[source]})
                if len(list(joined.nodes())) <= LARGEST_TREE:
                    tree = joined
                    del trees[source]
        trees[value] = tree
    return Round(trees, graph.outputs)


def _absorb_not(node: Node) -> Node:
    match node:
        case Node(op="not", operands=(Node(op="not", operands=(inner,)),)):
            return inner
        case Node(op="and", operands=(Node(op="not", operands=(negated,)), other)):
            return Node("not_and", (negated, other))
        case Node(op="and", operands=(other, Node(op="not", operands=(negated,)))):
            return Node("not_and", (negated, other))
    return node


def _flatten(node: Node) -> Node:
    """A sum of sums is one sum, and its constants are one last term."""
    if node.op != "xor":
        return node
    terms = [x for term in node.operands for x in (term.operands if term.op == "xor" else (term,))]
    constants = [term.by_iteration for term in terms if term.op == "constant"]
    total = constant(*(reduce(xor_numbers, numbers) for numbers in zip(*constants, strict=True)))
    return xor(*(term for term in terms if term.op != "constant"), *([total] if constants else []))


def _skip_idle_rotation(node: Node) -> Node:
    return node.operands[0] if node.op == "rotate" and not node.number else node
