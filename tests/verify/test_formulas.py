"""The provers' reading of formulas and of bit-vectors, against plain evaluation."""

import hashlib
from random import Random

import pytest
from dilithium_py.utilities import utils

from asmloom.verify import formula
from asmloom.verify.core import bits, graph
from asmloom.verify.provers import integers
from asmloom.verify.provers.solver import counterexample
from asmloom.verify.reference import keccak_f1600
from asmloom.verify.schema import Argument

Q = 8380417
PYTHON = [
    "x + y * 3 - 7",
    "-x * y",
    "x // 7 + x % 7",
    "x // 100 - x % 100",
    "x % 64 + (x >> 3) + (y << 5) + x // 8192 + x % 1",
    "(x & 0x55) + (x & -6) + (12 & y)",
    "(x < y) + 2 * (x <= y) + 4 * (x > y) + 8 * (x >= y) + 16 * (x == y) + 32 * (x != y)",
    "(x & y) + (x | y) * 3 + (x ^ -y) + (y ^ 9) + (y | 2) + (x & x - 1)",
    "lookup([4, -300, x], y) + lookup([7], x) + lookup([1, 2, 3, 5, 8], x)",
    "-5 < x <= y",
    "(x and y) + (x or y or 9) + (not x)",
    "x if y else -x",
    "abs(x) + min(x, y, 3) * max(x, y)",
]
FIPS = [
    "centered(x, 8) + 100 * centered(x, 9)",
    "high_bits(x, 97, 6)",
    "low_bits(x, 97, 8)",
    "use_hint(y, x, 97, 4)",
]


def lookup(entries, index):
    return entries[index % len(entries)]


@pytest.mark.parametrize("text", PYTHON + FIPS)
def test_bit_vectors_agree_with_integers(text):
    buffers = [
        Argument(name="x", type="int16", count=1, access="read", input=(-1100, 1024)),
        Argument(name="y", type="uint2", count=4, access="read"),
    ]
    parsed = formula.parse(text)
    value = integers.translate(parsed, {x.name: integers.element(x, 0) for x in buffers})
    variables = [graph.Variable(x.name, 0, *x.input_range) for x in buffers]
    for x in (*range(-1100, -1090), *range(-100, 200), 1023, 1024):
        for y in range(4):
            wanted = formula.evaluate(parsed, {"x": x, "y": y})
            (got,) = graph.evaluate([value.node], dict(zip(variables, (x, y), strict=True)))
            assert graph.signed(got, value.node.width) == wanted
            assert value.low <= wanted <= value.high
            assert text in FIPS or wanted == eval(text, {"x": x, "y": y, "lookup": lookup})


@pytest.mark.parametrize("gamma2", [(Q - 1) // 88, (Q - 1) // 32])
def test_fips_functions_agree_with_another_implementation(gamma2):
    for x in (edge + step for edge in range(0, Q, gamma2) for step in (-1, 0, 1)):
        calls = ("high_bits(", "low_bits(", "use_hint(1, ")
        ours = [formula.parse(f"{call}{x}, {Q}, {gamma2})") for call in calls]
        assert ours == [*utils.decompose(x, 2 * gamma2, Q), utils.use_hint(1, x, 2 * gamma2, Q)]


def test_keccak_reference_gives_shake128():
    state = [0x1F] + [0] * 19 + [1 << 63] + [0] * 4
    block = b"".join(word.to_bytes(8, "little") for word in keccak_f1600(state)[:21])
    assert block == hashlib.shake_128().digest(168)


@pytest.mark.parametrize("op", sorted(graph.BINARY))
def test_solver_agrees_with_evaluation(op):
    for a, b in [(0, 0), (200, 0), (200, 3), (3, 200), (128, 127), (255, 255), (129, 8)]:
        values = {graph.Variable("a", 0, a, a): a, graph.Variable("b", 0, b, b): b}
        x, y = (graph.unknown(variable, 8, secret=False) for variable in values)
        result = graph.make(op, 1 if op in ("eq", "ult", "slt") else 8, (x, y))
        chosen = bits.select(bits.extract(y, 0, 2), [x, y, bits.not_(x), bits.neg(x)])
        node = bits.concat([bits.sext(result, 11), chosen])
        (value,) = graph.evaluate([node], values)
        assert counterexample(bits.eq(node, bits.const(value, node.width))) is None
        assert counterexample(bits.eq(node, bits.const(value ^ 1, node.width))) == values


def random_expression(random, leaves, steps):
    """Builds 32-bit values through the simplifier, each beside its value worked out directly."""
    pool = list(leaves)
    for _ in range(steps):
        (a, x), (b, y) = random.choice(pool[-4:]), random.choice(pool)
        op = random.choice(["add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr"])
        if op in ("shl", "lshr", "ashr") or op == "mul" or random.random() < 0.3:
            masks = (0xFF, 0xFFFF0000, 0x00FF00FF, 2**32 - 1, 1 << 31, 4, 3329)
            y = random.choice((1, 8, 16, 24, 31) if "sh" in op else masks)
            b = bits.const(y, 32)
        build = getattr(bits, op + "_" * (op in ("and", "or")))
        pool.append((build(a, b), graph.BINARY[op](x, y, 32) % 2**32))
    return pool


def test_simplification_keeps_values():
    random = Random(0)
    for _ in range(500):
        values = {graph.Variable(name, 0, 0, 2**32 - 1): random.getrandbits(32) for name in "ab"}
        leaves = [(graph.unknown(x, 32, secret=False), value) for x, value in values.items()]
        nodes, wanted = zip(*random_expression(random, leaves, 25), strict=True)
        assert graph.evaluate(list(nodes), values) == list(wanted)
