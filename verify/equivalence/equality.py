"""Decides whether two values are equal: by their normal forms, or else by the solver."""

from random import Random

from ..core import bits
from ..core.graph import BINARY, Node, Variable, cone, evaluate, make, unknown, unknowns
from ..provers.solver import counterexample
from .histories import Place, place_of, unwound
from .normal import Normaliser

_MOST_NODES = 400  # in one query
_SAMPLES = 4
_ARITHMETIC = frozenset((*BINARY, "const", "extract", "concat", "sext", "not", "select"))


def are_equal(normaliser: Normaliser, a: Node, b: Node) -> bool:
    """False means only that they were not shown to be."""
    if a is b or (a := normaliser.of(a)) is (b := normaliser.of(b)):
        return True
    return _always_equal(a, b)


def first_difference(
    normaliser: Normaliser, old: Node, new: Node
) -> tuple[Place | None, str] | None:
    """Where two histories were not shown to agree, and how."""
    if old is new:
        return None
    (root, cells), (other_root, others) = unwound(normaliser.of(old)), unwound(normaliser.of(new))
    if root is not other_root:
        return None, "what a loop stores was not shown to be the same"
    places, other_places = [*map(place_of, cells)], [*map(place_of, others)]
    for these, those, side in ((places, other_places, "old"), (other_places, places, "new")):
        for place in sorted(set(these) - set(those), key=lambda place: place.offset):
            return place, f"is written only by the {side} code"
    if places != other_places:
        return None, "stores through pointers that may overlap come in another order"
    for place, cell, other in zip(places, cells, others, strict=True):
        if cell is not other and not _always_equal(cell.args[1], other.args[1]):
            return place, "was not shown to end with the same value"
    return None


def _always_equal(a: Node, b: Node) -> bool:
    """First with whatever both share left unknown, which keeps the query small."""
    for hidden in (set(cone([a])) & set(cone([b])), set()):
        claim = _abstracted(bits.eq(a, b), hidden)
        if claim and not _fails_at_random(claim) and counterexample(claim) is None:
            return True
    return False


def _abstracted(claim: Node, hidden: set[Node]) -> Node | None:
    """With an unknown for each load and each hidden value; None if it is still too large."""
    copies: dict[Node, Node] = {}
    pending, inner = [claim], set()
    while pending:
        node = pending.pop()
        if node.op == "const":
            copies[node] = node
        elif node in hidden or node.op not in _ARITHMETIC:
            variable = Variable("a value", node.serial, 0, (1 << node.width) - 1)
            copies[node] = unknown(variable, node.width, secret=False)
        elif node not in inner:
            inner.add(node)
            pending += node.args
    if len(inner) > _MOST_NODES:
        return None
    for node in sorted(inner, key=lambda node: node.serial):
        copies[node] = make(node.op, node.width, tuple(copies[x] for x in node.args), node.value)
    return copies[claim]


def _fails_at_random(claim: Node) -> bool:
    random, leaves = Random(0), unknowns(claim)
    samples = ({x.variable: random.getrandbits(x.width) for x in leaves} for _ in range(_SAMPLES))
    return any(evaluate([claim], sample) == [0] for sample in samples)
