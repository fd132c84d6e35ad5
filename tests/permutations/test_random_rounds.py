"""Rounds that nobody designed: each kernel is proved, or its description is refused."""

import random

import pytest
from permutations.judging import failures

from asmloom import InputError

UNITS = {
    "zen3": [["scalar"], ["vector"], ["vector", "scalar"]],
    "icelake": [["vector"], ["half"]],
    "cortex-a72": [["scalar"], ["vector"]],
    "apple-m1": [["vector"], ["scalar", "vector"]],
    "cortex-m4": [["scalar"]],
}
MIXERS = [
    [
        "p[x] = a[x, 0] ^ a[x, 1] ^ a[x, 2]",
        "e[x] = p[x - 1] ^ rotate(p[x + 1], 3)",
        "a[x, y] ^= e[x]",
    ],
    ["p[x] = a[x, 0] ^ a[x, 1] ^ a[x, 2]", "a[x, 1] ^= p[x + 1]"],
    ["a[x, y] = rotate(a[x + y, y + 1], 3 * x + y)"],
    ["a[x, y] ^= ~a[x + 1, y] & a[x + 2, y]"],
    ["a[x, y] ^= a[x, y + 1] | a[x, y + 2]"],
    ["a[x, 0] = a[x + 1, 0]"],
    ["a[0, 0] ^= round // 2"],
]


def expression(source, depth, adds):
    if not depth:
        return f"a[x + {source.randrange(3)}, {source.randrange(3)}]"
    left, right = (expression(source, source.randrange(depth), adds) for _ in range(2))
    number, count = f"({source.getrandbits(30)} + round)", source.randrange(1, 32)
    operator = source.choice("^^^&|" + "+-" * adds)
    forms = [f"{left} {operator} {right}"] * 4 + [
        f"{left} {operator} {number}",
        f"{number} {operator} {left}",
        f"~{left}",
        f"rotate({left}, {count})",
        f"{left} {source.choice(['<<', '>>'])} {count}",
    ]
    return f"({source.choice(forms)})"


def random_kernel(seed):
    source = random.Random(seed)
    core, bits = source.choice([*UNITS]), source.choice([32, 64])
    adds = source.random() < 0.5 and (core, bits) != ("cortex-m4", 64)
    equations = []
    for _ in range(source.randrange(1, 5)):
        condition = source.choice(["", "", "", "if round % 2: ", "if x == 1: "])
        own = f"{condition}a[x, {source.randrange(3)}] ^= {expression(source, 3, adds)}"
        equations += source.choice([[own], source.choice(MIXERS), source.choice(MIXERS)])
    state = {"shape": [source.randrange(2, 5), 3], "word_bits": bits}
    design = {"state": state, "rounds": source.randrange(1, 8), "round": equations}
    keys = {"units": source.choice(UNITS[core]), "rounds_per_loop": source.choice([1, 2, 2, 4])}
    memory = {"state": "memory", "parity": source.choice(["running", "reload"])}
    ways = [{}, {}, memory | {"kept": source.randrange(5)}, {"logic": "ternary"}]
    keys |= {unit: source.choice(ways) for unit in keys["units"]}
    keys |= {"lazy_rounds": source.choice(["none", "three-in-four", "all"])}
    return core, design, keys | {"twist": source.choice([0] * 7 + [8])}


@pytest.mark.slow
def test_random_rounds_are_proved(generated):
    proved = 0
    for seed in range(20):
        core, design, keys = random_kernel(seed)
        try:
            files = generated(core, "random", design, **keys)
        except InputError as error:
            assert any(key in str(error) for key in ("twist", "rounds_per_loop"))
            continue
        assert not failures(*files), seed
        proved += 1
    assert proved > 10
