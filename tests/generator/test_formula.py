from fractions import Fraction

import pytest

from asmloom.generator.describe.arithmetic import Ring
from asmloom.generator.formula import FormulaError, evaluate, specialise


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 / 3 + 1 / 6", Fraction(1, 2)),
        ("round((2**80 + 1) / 2)", 2**79 + 1),
        ("centered(q - 1, q)", -1),
        ("inverse(q, 2**32)", 58728449),
        ("-7 >> 1", -4),
        ("bit_length(q)", 23),
    ],
)
def test_arithmetic_is_exact(text, value):
    assert evaluate(text, {"q": 8380417}) == value


@pytest.mark.parametrize(
    "text", ["__import__('os')", "q.real", "0.5", "9**9**9", "1 << 10**9", "1 / 0", "1 +", "p", ""]
)
def test_anything_else_is_refused(text):
    with pytest.raises(FormulaError):
        evaluate(text, {"q": 3})


def test_specialising_leaves_only_the_buffers():
    assert specialise("abs(x) >= g - 2 * b", {"g": 10, "b": 2}) == "abs(x) >= 6"


@pytest.mark.parametrize(("q", "layers", "root"), [(8380417, 8, 1753), (3329, 7, 17)])
def test_roots_are_those_of_the_standards(q, layers, root):
    ring = Ring(q=q, n=256)
    assert (ring.depth, ring.zeta) == (layers, root)
