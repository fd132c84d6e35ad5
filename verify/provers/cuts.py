"""Guesses where a fused kernel's stages meet, from their values on random inputs.

Nothing here is trusted: `fused` proves each guess, so a wrong one can only fail a proof.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from random import Random

from ..core.contract import Contract
from ..core.graph import Node, Variable, evaluate, signed
from ..formula import evaluate as evaluate_formula
from ..formula import parse
from ..fusion import Fused, Load
from ..reference import expected

WIDTH = 32
Place = tuple[int, Variable | None]
"""An element's position, and the window that it counts from."""

_LOAD_TRIES = 8
_EXACT_TRIES = 12  # a sparse product has few values, so chance makes many nodes equal to it
_RESIDUE_BITS = 44  # that must agree in all


class _Values(dict[Variable, int]):
    """By name, field and position. Addresses and what the caller left behind are zero."""

    def __init__(self, columns: Mapping[str, Sequence[Sequence[int]]]) -> None:
        self._columns = columns

    def __missing__(self, variable: Variable) -> int:
        if variable.name not in self._columns:
            return 0
        column = self._columns[variable.name][variable.field]
        start = self[variable.window] if variable.window else 0
        return column[(start + variable.position) % len(column)]


def load_candidates(
    contract: Contract, load: Load, nodes: Sequence[Node]
) -> dict[Place, list[Node]]:
    """The nodes, oldest first, that look like the formula of each element."""
    places = _places(nodes, load.sources)
    alike = [node for node in places if node.width == WIDTH]
    random, formula = Random(0), parse(load.formula)
    for _ in range(_LOAD_TRIES):
        given = {x: random.randint(*contract.argument(x).input_range) for x in load.sources}
        values = evaluate(alike, _Values({name: [[x]] for name, x in given.items()}))
        wanted = evaluate_formula(formula, given) % (1 << WIDTH)
        alike = [node for node, value in zip(alike, values, strict=True) if value == wanted]
    found = defaultdict(list)
    for node in alike:
        found[places[node]].append(node)
    return found


def _places(nodes: Sequence[Node], sources: Collection[str]) -> dict[Node, Place]:
    """Of the nodes that depend on nothing but the sources' elements at one place."""
    places: dict[Node, Place] = {}
    for node in nodes:
        if node.op == "var" and node.variable.name in sources:
            places[node] = node.variable.position, node.variable.window
        elif len(used := {places.get(x) for x in node.args if x.op != "const"}) == 1:
            (place,) = used
            if place:
                places[node] = place
    return places


def result_candidates(core: Contract, f: Fused, nodes: Sequence[Node]) -> list[list[Node]]:
    """The nodes, oldest first, that look like each of the core's outputs."""
    modulus, random = f.modulus or 1 << WIDTH, Random(0)
    tries = -(-_RESIDUE_BITS // (f.modulus.bit_length() - 1)) if f.modulus else _EXACT_TRIES
    words = [node for node in nodes if node.width == WIDTH and node.op != "const"]
    seen, wanted = [], []
    for _ in range(tries):
        columns, inputs = {}, {}
        for argument in core.arguments:
            fields, count = core.fields(argument), argument.count
            drawn = [[random.randint(*ends) for _ in range(count)] for _, ends in fields]
            columns[argument.name] = drawn
            inputs[argument.name] = [
                sum(x << i * fields[0][0] for i, x in enumerate(element))
                for element in zip(*drawn, strict=True)
            ]
        seen.append([signed(x, WIDTH) % modulus for x in evaluate(words, _Values(columns))])
        wanted.append([x % modulus for x in expected(core, inputs).outputs[f.core.output]])
    found = defaultdict(list)
    for node, *values in zip(words, *seen, strict=True):
        found[tuple(values)].append(node)
    return [found[values] for values in zip(*wanted, strict=True)]


def operations_between(earlier: Node, later: Node) -> set[str]:
    """Those that lead to `later`. If it needs more than `earlier`, they include "var"."""
    return {node.op if node.serial > earlier.serial else "var" for node in _after(earlier, later)}


def _after(earlier: Node, later: Node) -> Iterator[Node]:
    pending, seen = [later], {earlier}
    while pending:
        node = pending.pop()
        if node not in seen and node.op != "const":
            seen.add(node)
            yield node
            pending += node.args if node.serial > earlier.serial else ()
