"""Rewrites a round for instructions that have three inputs and overwrite the first.

An operand that is still needed must be copied first. Two identities save most of those copies.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from .graph import GATES, Node, Round, connected, layers, word, xor
from .ordering import Tenants
from .simplify import without_idle_steps
from .stages import Stages


def for_ternary_logic(graph: Round) -> Round:
    graph = _sums_in_place(graph)
    trees: dict[Node, Node] = {}
    for layer in layers(graph.trees):
        is_gated = all(_is_gated(graph.trees[value]) for value in layer)
        trees |= _gates_in_place(graph, layer) if is_gated else {v: graph.trees[v] for v in layer}
    tenants = Tenants(Round(trees, graph.outputs), can_wait=False)
    order = [
        value
        for layer in layers(trees)
        for value in (
            tenants.chains(layer) if all(trees[v].op == "rotate" for v in layer) else layer
        )
    ]
    return Round({value: trees[value] for value in order}, graph.outputs)


def _sums_in_place(graph: Round) -> Round:
    """Where all the terms of a sum go on to gain the same shared value, the sum can overwrite some.

    Those are then rebuilt: for s = a ^ b ^ c, a ^ gain is s ^ (b ^ gain) ^ c.
    """
    stages = Stages(graph)
    if not (gains := _gains(stages)):
        return graph
    trees: dict[Node, Node] = {}
    numbers = count(1 + max(value.number for value in graph.trees))

    def name(tree: Node) -> Node:
        if tree.is_variable:
            return tree
        number = next(numbers)
        value = Node("value", number=number, layer=-number)  # its order is fixed
        trees[value] = tree
        return value

    # Sums are rebuilt from the last to the first. One that is read after its turn must stay whole.
    turns = list(reversed(stages.sums))
    whole = {
        total
        for turn, total in enumerate(turns)
        if any(total in graph.trees[gains[later]].operands for later in turns[turn:])
    }
    partial: dict[Node, list[Node]] = {}
    for total in stages.sums:
        first, *rest = graph.trees[total].operands
        partial[total] = [name(xor(first, *rest[:2]))]
        for a, b in zip(rest[2::2], rest[3::2], strict=True):
            so_far = partial[total][-1]
            partial[total].append(name(xor(so_far, a, b) if total in whole else xor(a, so_far, b)))
    sums = {total: parts[-1] for total, parts in partial.items()}
    addends = {
        value: [name(term.replaced(sums)) for term in graph.trees[value].operands]
        for value in stages.shared
    }

    gained: dict[Node, Node] = {}
    for total in turns:
        terms, gain, parts = graph.trees[total].operands, gains[total], partial[total]
        new = {}
        if total not in whole:
            later = range(len(terms) - 2, 1, -2)  # the terms that were overwritten, but the first
            for i in (*(i + 1 for i in later), 1):
                new[i] = name(xor(terms[i], *addends[gain]))
            for i in later:
                new[i] = name(xor(parts[i // 2], parts[i // 2 - 1], new[i + 1]))
            new[0] = name(xor(parts[0], new[1], terms[2]))
        for i, term in enumerate(terms):
            result = new.get(i) or name(xor(term, *addends[gain]))
            gained[xor(term, gain)] = gained[xor(gain, term)] = result
    rest_of_round = (value for value in graph.trees if value not in (*sums, *addends))
    trees |= {value: graph.trees[value].replaced(gained) for value in rest_of_round}
    return without_idle_steps(Round(trees, graph.outputs))


def _gains(stages: Stages) -> dict[Node, Node]:
    """What each sum's terms gain, if that is all that the sums and the shared values are for."""
    nodes = [node for group in stages.groups for v in group for node in stages.trees[v].nodes()]
    pairs = [{*node.operands} for node in nodes if node.op == "xor" and len(node.operands) == 2]
    gains = {}
    for total, words in stages.sums.items():
        common = (v for v in stages.shared if all({word(i), v} in pairs for i in words))
        if len(words) % 2 == 0 or not (gain := next(common, None)):
            return {}
        gains[total] = gain
    is_all = (
        all(stages.graph.readings[word(i)] == 2 for words in stages.sums.values() for i in words)
        and all(stages.graph.readings[gains[s]] == len(words) for s, words in stages.sums.items())
        and not any(node in stages.sums for node in nodes)
        and sorted(gains.values()) == sorted(stages.shared)
        and all(stages.trees[v].op == "xor" for v in stages.shared)
    )
    return gains if is_all else {}


def _is_gated(tree: Node) -> bool:
    """Whether it is like a ^ (b & c)."""
    match tree:
        case Node(op="xor", operands=(first, Node(op=op, operands=(b, c)))) if op in GATES:
            return first.is_variable and b.is_variable and c.is_variable
    return False


def _gates_in_place(graph: Round, layer: list[Node]) -> dict[Node, Node]:
    """A gate may read an operand after it is overwritten, if it masks the bits that changed."""
    groups = connected(layer, graph.trees, apart=set())

    # A rotation can put an operand in a spare register for free. Like groups are treated alike.
    def is_rotated(value: Node) -> bool:
        return graph.trees.get(graph.trees[value].operands[0], value).op == "rotate"

    costly = {rank for group in groups for rank, v in enumerate(group) if not is_rotated(v)}
    return {
        value: tree
        for group in groups
        for value, tree in _group_in_place(
            sorted(group, key=lambda value: group.index(value) in costly), graph.trees
        )
    }


def _group_in_place(
    group: Sequence[Node], original: Mapping[Node, Node]
) -> Iterator[tuple[Node, Node]]:
    """Takes a value that can overwrite its first operand or, failing that, the first one left."""
    waiting, meanings = {v: original[v] for v in group}, {v: original[v] for v in group}
    while waiting:
        for value, tree in waiting.items():
            overwritten = {tree.operands[0]: value}
            rest = {v: other.replaced(overwritten) for v, other in waiting.items() if v != value}
            if all(_may_stand(other, meanings[v], meanings) for v, other in rest.items()):
                break
        else:
            (value, tree), *others = waiting.items()
            rest = dict(others)
        yield value, tree
        waiting = rest


def _may_stand(tree: Node, original: Node, meanings: Mapping[Node, Node]) -> bool:
    """A proof follows a gate that has one overwritten operand, but not two."""
    overwritten = [source for source in tree.variables() if source in meanings]
    return len(overwritten) < 2 and _are_equal(tree.replaced(meanings), original)


def _are_equal(first: Node, second: Node) -> bool:
    """Compares the truth tables of two bitwise trees, each held in one integer."""
    variables = list({*first.variables(), *second.variables()})
    rows = range(1 << len(variables))
    columns = {x: sum((row >> i & 1) << row for row in rows) for i, x in enumerate(variables)}

    def table(node: Node) -> int:
        if node.is_variable:
            return columns[node]
        a, b = map(table, node.operands)
        return {"xor": a ^ b, "and": a & b, "or": a | b, "not_and": ~a & b}[node.op]

    return first == second or table(first) == table(second)
