"""Published permutations: their descriptions give known answers, and their kernels are proved."""

import re

import pytest
from permutations.judging import failures

from asmloom.generator.plan import plan
from asmloom.verify import load_contract
from asmloom.verify.reference import expected, keccak_f1600

SIGMA = [0x61707865, 0x3320646E, 0x79622D32, 0x6B206574]
KNOWN = {  # a state, and the first two words that it is permuted to
    "xoodoo": ([0] * 12, [0x89D5D88D, 0xA963FCBF]),
    "gimli": ([(i**3 + i * 0x9E3779B9) % 2**32 for i in range(12)], [0xBA11C85A, 0x91BAD119]),
    "chacha": (SIGMA + [0] * 12, [0xADE0B876 - SIGMA[0], 0x903DF1A0 - SIGMA[1]]),
}
UNITS = [
    ("zen3", "scalar"),
    ("zen3", "vector"),
    ("icelake", "vector"),
    ("cortex-a72", "scalar"),
    ("cortex-a72", "vector"),
    ("cortex-m4", "scalar"),
]
QUICK = {
    ("xoodoo", "icelake", "vector"),
    ("gimli", "cortex-a72", "scalar"),
    ("chacha", "cortex-m4", "scalar"),
    ("oddities", "cortex-m4", "scalar"),
}


@pytest.mark.parametrize("name", KNOWN)
def test_the_contract_means_the_published_permutation(generated, name):
    state, answer = KNOWN[name]
    contract = load_contract(generated("cortex-a72", name)[1])
    assert expected(contract, {"state": state}).outputs["state"][:2] == answer


@pytest.mark.parametrize(
    ("name", "core", "unit"),
    [
        pytest.param(name, *unit, marks=() if (name, *unit) in QUICK else pytest.mark.slow)
        for name in (*KNOWN, "oddities")
        for unit in UNITS
    ],
)
def test_kernels_are_proved(generated, name, core, unit):
    assert not failures(*generated(core, name, units=[unit]))


@pytest.mark.parametrize(
    ("core", "rounds", "keys"),
    [
        ("zen3", 3, {"twist": 28, "scalar": {"kept": 2}}),
        ("cortex-m4", 1, {"interleaved": False}),
        pytest.param("cortex-m4", 6, {}, marks=pytest.mark.slow),
        pytest.param("zen3", 12, {}, marks=pytest.mark.slow),
    ],
)
def test_keccak_with_fewer_rounds(generated, core, rounds, keys):
    source, contract = generated(core, "keccak", rounds=rounds, **keys)
    assert load_contract(contract).function.rounds == rounds
    assert not failures(source, contract)


def test_keccak_p_is_the_last_rounds():
    """TurboSHAKE128 of no bytes, with the domain byte 0x1f."""
    state = [0x1F, *[0] * 19, 1 << 63, *[0] * 4]
    assert keccak_f1600(state, rounds=12)[0].to_bytes(8, "little").hex() == "1e415f1c5983aff2"


def test_the_checker_does_not_take_keccak_from_its_description(generated):
    changes = {"tables": {"constants": [1] * 24}}
    assert "function" in failures(*generated("zen3", "keccak", changes, rounds=2))


def test_keccak_as_any_permutation_has_the_same_steps(described):
    plans = []
    for kind in "keccak", "permutation":
        target = described("zen3", "keccak", kind=kind)
        plans.append(plan(target, target.machine, "k"))
    assert plans[0].rounds == plans[1].rounds


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (0, r"(?m)^(\s*)add(\s+w)", r"\1sub\2"),
        (0, r"(?m)^(\s*)eor(\s+w)", r"\1orr\2"),
        (0, r"#25\b", "#24"),
        (1, r", 7\)", ", 6)"),
        (1, r"first_round = 18", "first_round = 17"),
    ],
)
def test_a_kernel_that_differs_from_its_equations_is_not_proved(generated, file, old, new):
    files = generated("cortex-a72", "chacha", rounds=2)
    assert not failures(*files)
    text, count = re.subn(old, new, files[file].read_text(encoding="utf-8"), count=1)
    assert count
    files[file].write_text(text, encoding="utf-8")
    assert "function" in failures(*files)


def test_a_fault_in_one_state_of_a_vector_is_found(generated):
    source, contract = generated("cortex-a72", "xoodoo", units=["vector"], rounds=1)
    before, constant, after = source.read_text(encoding="utf-8").rpartition("0x00000012")
    assert constant
    source.write_text(before + "0x00000013" + after, encoding="utf-8")
    assert "states[3] is not word 0" in failures(source, contract)["function"]
