"""Turns trees into steps, joining the operations that some instruction sets do at once.

xor3(d, a, b, c)             d = a ^ b ^ c
chi(d, a, b, c)              d = a ^ (~b & c)
ternary(d, a, b, c, table)   d = any function of three bits
xor_rotated(d, a, b, n)      d = a ^ rotate(b, n)
rotate_xor(d, a, b, n)       d = rotate(a ^ b, n)
"""

from collections.abc import Mapping

from ..operands import Memory, Register
from .graph import GATES, Node
from .unit import Unit

_TRUTH_TABLES = {"and": "0x78", "or": "0x1e"}  # of a ^ (b & c) and a ^ (b | c)


class Eager:
    """One round, in which every register holds its value as the equations have it."""

    def __init__(self, unit: Unit, *, joins_sums: bool, joins_rotations: bool) -> None:
        self._unit, self._joins_sums, self._joins_rotations = unit, joins_sums, joins_rotations
        self._joined = {"not_and", *(GATES if unit.has_ternary_logic else ())}
        self._joined |= {"rotate"} if joins_rotations else set()
        self.known: dict[Node, Register] = {}
        self.places: Mapping[Node, Memory] = {}  # of the words that are in memory
        self.read_once: set[Node] = set()  # those of them that need no register

    def register(self, tree: Node) -> Register:
        if tree not in self.known:
            self.known[tree] = self._compute(tree)
        return self.known[tree]

    def _compute(self, tree: Node) -> Register:
        if not tree.operands:
            return self._unit.loaded(self.places.get(tree, tree))
        if tree.op == "xor":
            return self._sum(tree.operands)
        match tree:
            case Node(op="rotate", operands=(Node(op="xor", operands=(a, b)),)):
                if self._joins_rotations and a.is_variable and b.is_variable:
                    return self._unit.value("rotate_xor", *map(self.register, (a, b)), tree.number)
        return self._unit.apply(tree, *map(self.register, tree.operands))

    def _sum(self, terms: tuple[Node, ...]) -> Register:
        """Starts from what can best be overwritten, and ends with what is in memory."""
        unit = self._unit
        stored = [x for x in terms if x.op == "constant" or x in self.read_once - self.known.keys()]
        joined = [x for x in terms if x.op in self._joined]
        plain = sorted((x for x in terms if x not in stored + joined), key=lambda x: not x.operands)
        total = self.register((plain or joined or stored).pop(0))
        rest = [self.register(term) for term in plain]
        while self._joins_sums and len(rest) > 1:
            total = unit.value("xor3", total, rest.pop(0), rest.pop(0))
        for register in rest:
            total = unit.xor(total, register)
        for term in joined:
            total = self._add_joined(total, term)
        for term in stored:
            total = unit.xor(total, self.places.get(term, term))
        return total

    def _add_joined(self, total: Register, term: Node) -> Register:
        operands = [self.register(operand) for operand in term.operands]
        if term.op == "rotate":
            return self._unit.value("xor_rotated", total, *operands, term.number)
        if term.op == "not_and":
            return self._unit.value("chi", total, *operands)
        return self._unit.value("ternary", total, *operands, _TRUTH_TABLES[term.op])
