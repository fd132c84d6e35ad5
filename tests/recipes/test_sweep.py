"""The sweep against the graph's own evaluation, on claims that are small enough to try in full."""

from itertools import product
from random import Random

import numpy as np
import pytest

from asmloom.verify.core import bits, graph
from asmloom.verify.provers.arrays import evaluate_into
from asmloom.verify.provers.sweep import Undecided, sweep

W, E = graph.Variable("w", 0, -5, 6), graph.Variable("e", 0, -9, 20)


@pytest.mark.parametrize("width", [1, 13, 64])
def test_arrays_evaluate_as_the_graph_does(width):
    variables = [graph.Variable(name, 0, 0, (1 << width) - 1) for name in "xy"]
    x, y = (graph.unknown(variable, width, secret=False) for variable in variables)
    sizes = {op: 1 if op in ("eq", "ult", "slt") else width for op in graph.BINARY}
    nodes = [graph.make(op, size, (x, y)) for op, size in sizes.items()]
    nodes += [bits.not_(x), bits.sext(x, 64), bits.ite(bits.sign(x), y, bits.const(1, width))]
    nodes.append(bits.concat([bits.sign(x), bits.extract(y, width // 2, (width + 1) // 2)]))
    edges = {value % (1 << width) for value in (0, 1, 5, width, 64, 65, -1, 1 << width - 1, -77)}
    pairs = list(product(edges, repeat=2))
    columns = dict(zip((x, y), np.array(pairs, dtype=np.uint64).T, strict=True))
    evaluate_into(columns, graph.cone(nodes))
    for case, pair in enumerate(pairs):
        wanted = graph.evaluate(nodes, dict(zip(variables, pair, strict=True)))
        assert [int(columns[node][case]) for node in nodes] == wanted


def random_value(random):
    """Mostly linear, in so few bits that its parts often wrap."""
    nodes = [graph.unknown(variable, 8, secret=False) for variable in (W, E)]
    nodes.append(bits.add(bits.ashr(bits.mul(nodes[0], bits.const(11, 8)), 2), nodes[1]))
    for _ in range(4):
        a, b, small = nodes[-1], random.choice(nodes), bits.const(random.randint(1, 40), 8)
        choices = [
            *(bits.add(a, b), bits.sub(b, a), bits.mul(a, small), bits.add(a, small)),
            *(bits.shl(a, 1), bits.apply("urem", a, small), bits.xor(a, b)),
            *(extend(bits.extract(a, 0, 6), 8) for extend in (bits.sext, bits.zext)),
            bits.concat([bits.extract(a, 0, 5), bits.extract(b, 0, 3)]),
        ]
        nodes.append(random.choice(choices))
    return nodes[-1]


def test_a_sweep_misses_no_value_and_invents_none():
    random, verdicts = Random(0), []
    inputs = [{W: w, E: e} for w in range(W.low, W.high + 1) for e in range(E.low, E.high + 1)]
    for _ in range(60):
        value = random_value(random)
        reached = {graph.evaluate([value], values)[0] for values in inputs}
        for number in (*sorted(reached)[:: len(reached) // 3 + 1], max(reached), 77, 200):
            claim = bits.not_(bits.eq(value, bits.const(number, 8)))
            try:
                witness = sweep(claim)
            except Undecided:
                continue
            verdicts.append(witness is None)
            assert (witness is None) == (number not in reached)
            assert witness is None or graph.evaluate([claim], witness) == [0]
            assert all(x.low <= given <= x.high for x, given in (witness or {}).items())
    assert min(verdicts.count(True), verdicts.count(False)) > 30
