"""Guesses a loop's invariant from two of its states, and checks that a state fits it.

An invariant is a state of both machines with unknowns in it. Only `Invariant.holds` is trusted: a
bad guess can lose a proof, but cannot make one.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import count

from ..core import bits
from ..core.graph import Node, make
from ..core.violation import Violation
from .accesses import VERBS, Key
from .histories import loaded, place_of, stored, unwound
from .memory import named, stack_pointer
from .normal import Normaliser, bottom_up, copied

Values = Mapping[Key, Node]
_MEMORIES: tuple[Key, ...] = (("old", "memory"), ("new", "memory"))
_COUNTING_WIDTHS = (32, 64)
_numbers = count()


@dataclass(frozen=True)
class Invariant:
    pattern: Values  # in the shape that `refolded` gives
    values: Values  # the same, as the machines hold it
    counter: Node  # the iterations since it was assumed
    unknowns: frozenset[Node]

    def holds(self, state: Values, iterations: Node, normal: Normaliser) -> bool:
        """Whether some choice of the unknowns makes it this state."""
        choice = {self.counter: iterations}
        seen: set[Node] = set()
        shaped = refolded(state, normal)
        pending = [(self.pattern[name], shaped[name]) for name in self.pattern]
        while pending:
            general, actual = pending.pop()
            if general in seen:
                continue
            if general in self.unknowns:
                choice[general] = actual
            elif parts := _moved(general, self.unknowns):
                pending.append((parts[0], normal.of(bits.sub(actual, parts[1]))))
            elif _have_one_shape(general, actual):
                pending += zip(general.args, actual.args, strict=True)
            else:
                continue
            seen.add(general)
        for variable in self.unknowns:
            if variable not in choice or choice[variable].width != variable.width:
                return False
            if variable not in normal.private and normal.is_private(choice[variable]):
                return False
        try:
            for name, value in self.values.items():
                chosen = bottom_up(value, choice, copied)
                if chosen is not state[name] and normal.of(chosen) is not normal.of(state[name]):
                    return False
        except Violation:  # the choice made nonsense of an address
            return False
        return True


def guess(earlier: Values, later: Values, normal: Normaliser) -> Invariant:
    counter = named("a loop's count", 64, next(_numbers))
    normal.counters.add(counter)
    generaliser = _Generaliser(normal, counter, None)
    return generaliser.invariant(refolded(earlier, normal), refolded(later, normal))


def exactly(state: Values, normal: Normaliser) -> Invariant:
    """Fits this one state, until it is weakened."""
    counter = named("an unused count", 64)
    return Invariant(
        pattern=refolded(state, normal), values=state, counter=counter, unknowns=frozenset()
    )


def weakened(invariant: Invariant, following: Values, normal: Normaliser) -> Invariant:
    """So that it also fits the state one iteration later."""
    generaliser = _Generaliser(normal, invariant.counter, invariant.unknowns)
    return generaliser.invariant(invariant.pattern, refolded(following, normal))


def refolded(state: Values, normal: Normaliser) -> Values:
    """Makes iterations look alike: the stores that both sides have made become one `opaque`.

    Each load that would still give the same is then made from that, and any other is hidden.
    """
    (root, cells), (other_root, others) = (unwound(state[name]) for name in _MEMORIES)
    if root is not other_root:
        return state
    common, settled = set(cells) & set(others), root
    for cell in cells:
        if cell in common:
            settled = stored(settled, place_of(cell), [cell.args[1]], normal.owner)
    now = make("opaque", 0, (settled,))
    copies: dict[Node, Node] = {}

    def since(history: Node) -> Node | None:
        start, made = unwound(history)
        if start is not root or not common.issubset(made):
            return None
        rest = [copies[cell] for cell in made if cell not in common]
        return make("stores", 0, (now, *rest)) if rest else now

    def refold(node: Node, args: list[Node]) -> Node:
        if node.op != "load" or unwound(node.args[1])[0] is not root:
            return copied(node, args)
        is_current = loaded(settled, place_of(node), node.width // 8, normal.owner) == [node]
        history = now if is_current else since(node.args[1])
        return copied(node, [args[0], history]) if history else make("opaque", node.width, (node,))

    shaped = {name: bottom_up(value, copies, refold) for name, value in state.items()}
    return shaped | {name: since(state[name]) or state[name] for name in _MEMORIES}


def _have_one_shape(a: Node, b: Node) -> bool:
    if (a.op, a.width, a.value) != (b.op, b.width, b.value) or a.op == "opaque" or not a.args:
        return False
    return [x.width for x in a.args] == [x.width for x in b.args]


def _moved(node: Node, unknowns: frozenset[Node]) -> tuple[Node, Node] | None:
    """For an unknown plus a constant, or an index into the stack: what varies, and the rest."""
    if node.op == "add" and node.args[0] is stack_pointer(node.width):
        return node.args[1], node.args[0]
    if node.op == "add" and node.args[0] in unknowns and node.args[1].op == "const":
        return node.args[0], node.args[1]
    return None


class _Generaliser:
    """Keeps what two states have in common, and puts one unknown for each pair that differs."""

    def __init__(self, normal: Normaliser, counter: Node, replaced: frozenset[Node] | None) -> None:
        self._normal, self._counter = normal, counter
        self._is_first = replaced is None
        self._varies = dict.fromkeys(replaced or (), True)
        self._counts = {counter: True}
        self._advanced = {counter: bits.add(counter, bits.const(1, 64))}
        self._pairs: dict[tuple[Node, Node], Node] = {}
        self._unknowns: dict[Hashable, tuple[Node, int]] = {}

    def invariant(self, first: Values, second: Values) -> Invariant:
        pattern = {name: self._pair(value, second[name]) for name, value in first.items()}
        tidied: dict[Node, Node] = {}
        return Invariant(
            pattern=pattern,
            values={name: bottom_up(value, tidied, self._tidy) for name, value in pattern.items()},
            counter=self._counter,
            unknowns=frozenset(variable for variable, _ in self._unknowns.values()),
        )

    def _tidy(self, node: Node, args: list[Node]) -> Node:
        """Gives histories, loads and accesses the form that the machines rely on."""
        place, owner = self._normal.place, self._normal.owner
        match node.op:
            case "opaque":
                return args[0]
            case "read" | "write":
                return copied(node, [place(args[0]).address])
            case "load":
                return bits.concat(loaded(args[1], place(args[0]), node.width // 8, owner))
            case "stores":
                history = args[0]
                for cell in args[1:]:
                    history = stored(history, place(cell.args[0]), [cell.args[1]], owner)
                return history
        return copied(node, args)

    def _pair(self, a: Node, b: Node) -> Node:
        if (a, b) not in self._pairs:
            self._pairs[a, b] = self._generalised(a, b)
        return self._pairs[a, b]

    def _generalised(self, a: Node, b: Node) -> Node:
        normal = self._normal
        if not bottom_up(a, self._varies, lambda _, args: any(args)):
            if bottom_up(a, self._counts, lambda _, args: any(args)):
                if normal.of(bottom_up(a, self._advanced, copied)) is normal.of(b):
                    return a
            elif a is b:
                return a
        if a.width in _COUNTING_WIDTHS and a.op not in ("cell", "list", *VERBS):
            before, after = normal.sum_of(normal.of(a)), normal.sum_of(normal.of(b))
            step = after.constant - before.constant
            if self._is_first and step and before.terms == after.terms:
                iterations = bits.extract(self._counter, 0, a.width)
                moved = make("mul", a.width, (iterations, bits.const(step, a.width)))
                return normal.of(make("add", a.width, (b, moved)))
            stack = stack_pointer(a.width)
            if before.terms.get(stack) == after.terms.get(stack) == 1:
                index = self._unknown(bits.sub(a, stack), bits.sub(b, stack))
                return make("add", a.width, (stack, index))
            if step or bits.extract(self._counter, 0, a.width) in before.terms:
                return self._unknown(a, b)
        if _have_one_shape(a, b):
            return copied(a, [self._pair(x, y) for x, y in zip(a.args, b.args, strict=True)])
        return self._unknown(a, b)

    def _unknown(self, a: Node, b: Node) -> Node:
        """Values that lie a constant apart in both states share one."""
        normal = self._normal
        before, after = normal.sum_of(normal.of(a)), normal.sum_of(normal.of(b))
        step = (after.constant - before.constant) % (1 << a.width)
        key = a.width, step, frozenset(before.terms.items()), frozenset(after.terms.items())
        if key not in self._unknowns:
            variable = named("a value in a loop", a.width, next(_numbers))
            self._unknowns[key] = variable, before.constant
            if normal.is_private(a) or normal.is_private(b):
                normal.private.add(variable)
        variable, origin = self._unknowns[key]
        return bits.add(variable, bits.const(before.constant - origin, a.width))
