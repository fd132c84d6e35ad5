"""A round as a graph: named values, each a small tree over the state's words and earlier values."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

GATES = ("not_and", "and", "or")  # not_and(a, b) is ~a & b
BITWISE = ("xor", *GATES)


class Node(NamedTuple):
    """A leaf is a "word" of the state as the round finds it, a named "value", or a "constant".

    The other operations are those of BITWISE, of which "xor" has any number of operands, and
    "add", "sub", "rotate", "shift_left" and "shift_right". Rotations are to the left.
    """

    op: str
    operands: tuple["Node", ...] = ()
    number: int = 0  # which word or value; or how far to rotate or shift
    layer: int = 0  # of a value. Those of one layer come from one equation, in any order
    by_iteration: tuple[int, ...] = ()  # of a constant: what it is each time round the loop

    @property
    def is_variable(self) -> bool:
        return self.op in ("word", "value")

    def nodes(self) -> Iterator["Node"]:
        for operand in self.operands:
            yield from operand.nodes()
        yield self

    def variables(self) -> list["Node"]:
        return [node for node in self.nodes() if node.is_variable]

    def rewritten(self, change: Callable[["Node"], "Node"]) -> "Node":
        """Changes each node, from the leaves up."""
        if not self.operands:
            return change(self)
        return change(self._replace(operands=tuple(x.rewritten(change) for x in self.operands)))

    def replaced(self, replacements: Mapping["Node", "Node"]) -> "Node":
        return self.rewritten(lambda node: replacements.get(node, node))


def word(number: int) -> Node:
    return Node("word", number=number)


def xor(*terms: Node) -> Node:
    return Node("xor", terms)


def constant(*by_iteration: int) -> Node:
    return Node("constant", by_iteration=by_iteration)


def rotated_number(number: int, count: int, bits: int) -> int:
    count %= bits
    return (number << count | number >> bits - count) % (1 << bits)


def rotated_constant(node: Node, count: int, bits: int) -> Node:
    return constant(*(rotated_number(number, count, bits) for number in node.by_iteration))


@dataclass(frozen=True)
class Round:
    trees: Mapping[Node, Node]  # by value, in the order in which they are computed
    outputs: tuple[Node, ...]  # for each word of the state, a value of its own

    @cached_property
    def readings(self) -> Counter[Node]:
        """How often each variable is read. To be an output counts as once."""
        read = (variable for tree in self.trees.values() for variable in tree.variables())
        return Counter([*read, *self.outputs])

    def rewritten(self, change: Callable[[Node], Node]) -> "Round":
        trees = {value: tree.rewritten(change) for value, tree in self.trees.items()}
        return Round(trees, self.outputs)


def layers(values: Mapping[Node, Node] | list[Node]) -> list[list[Node]]:
    return [list(layer) for _, layer in groupby(values, key=lambda value: value.layer)]


def connected(values: list[Node], trees: Mapping[Node, Node], apart: set[Node]) -> list[list[Node]]:
    """The values in sets that have no variable in common, except those of `apart`."""
    sets: list[set[Node]] = []
    for value in values:
        own = {value, *trees[value].variables()} - apart
        joined = own.union(*(other for other in sets if other & own))
        sets = [*(other for other in sets if not other & own), joined]
    found: dict[int, list[Node]] = {}
    for value in values:
        found.setdefault(next(i for i, one in enumerate(sets) if value in one), []).append(value)
    return list(found.values())
