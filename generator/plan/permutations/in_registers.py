"""Rounds on a state that stays in registers."""

from collections.abc import Sequence

from ..operands import Register, Step
from .eager import Eager
from .graph import Round, word
from .lazy import Lazy, Value
from .naming import THREE_INPUTS, TWO_OPERANDS, named
from .ordering import ordered
from .stages import Stages
from .ternary import for_ternary_logic
from .unit import Stream, Unit


def eager_in_registers(unit: Unit, body: Sequence[Round], *, is_ternary: bool) -> Stream:
    names = state = [unit.fresh() for _ in body[0].outputs]
    rounds = []
    for graph in map(for_ternary_logic if is_ternary else ordered, body):
        eager = Eager(
            unit,
            joins_sums=not unit.has_two_operands,
            joins_rotations=unit.bits == 64 and not (is_ternary or unit.has_two_operands),
        )
        eager.known |= {word(i): register for i, register in enumerate(state)}
        for value, tree in graph.trees.items():
            eager.known[value] = eager.register(tree)
        state = [eager.known[value] for value in graph.outputs]
        rounds.append(unit.take())
    overwriting = TWO_OPERANDS if is_ternary or unit.has_two_operands else frozenset()
    overwriting |= THREE_INPUTS if is_ternary else frozenset()
    rounds = named(unit, rounds, dict(zip(names, state, strict=True)), overwriting)
    return _stream(unit, [Value(name) for name in names], rounds)


def lazy_in_registers(unit: Unit, body: Sequence[Round]) -> Stream:
    """Rotations stay pending round the loop, if it leaves the same ones that it finds."""
    body = [ordered(graph) for graph in body]
    settled = [Value(unit.fresh()) for _ in body[0].outputs]
    _, state = _lazy_rounds(unit, body, settled)
    entering = [Value(a.register, b.pending) for a, b in zip(settled, state, strict=True)]
    rounds, state = _lazy_rounds(unit, body, entering)
    if [value.pending for value in state] != [value.pending for value in entering]:
        entering = settled
        rounds, state = _lazy_rounds(unit, body, entering)
        state = [Value(unit.rotated(value.register, value.pending)) for value in state]
        rounds[-1] += unit.take()
    leaving = {a.register: b.register for a, b in zip(entering, state, strict=True)}
    return _stream(unit, entering, named(unit, rounds, leaving))


def _lazy_rounds(
    unit: Unit, body: Sequence[Round], state: list[Value]
) -> tuple[list[list[Step]], list[Value]]:
    rounds = []
    for graph in body:
        stages, lazy = Stages(graph), Lazy(unit)
        lazy.known |= {word(i): value for i, value in enumerate(state)}
        # The sums advance together: no register is spare for a scheduler to overlap them.
        terms = {
            total: sorted((state[i] for i in words), key=lambda value: value.pending)
            for total, words in stages.sums.items()
        }
        lazy.known |= {total: values.pop(0) for total, values in terms.items()}
        while any(terms.values()):
            for total in filter(terms.get, terms):
                lazy.known[total] = lazy.combine("xor", lazy.known[total], terms[total].pop(0))
        for value, tree in graph.trees.items():
            if value not in stages.sums:
                # Settled, the shared values make every round leave the same rotations.
                result = lazy.value(tree)
                lazy.known[value] = lazy.settle(result) if value in stages.shared else result
        state = [lazy.value(value) for value in graph.outputs]
        rounds.append(unit.take())
    return rounds, state


def _stream(unit: Unit, state: Sequence[Value], rounds: Sequence[Sequence[Step]]) -> Stream:
    def rotate(register: Register, count: int) -> None:
        if count:
            unit.do(f"rotate{unit.bits}", register, register, count % unit.bits)

    for i, (register, pending, _) in enumerate(state):
        unit.do("load", register, unit.place(i))
        rotate(register, -pending)
    before = unit.take()
    for i, (register, pending, _) in enumerate(state):
        rotate(register, pending)
        unit.do("store", unit.place(i), register)
    return Stream(before, rounds, unit.take())
