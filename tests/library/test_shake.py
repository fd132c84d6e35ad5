import hashlib

import pytest
from library.driver import RUBBISH, after_guard, before_guard, misaligned
from library.standard import HASHES, noise

RATES = {"SHAKE-128": 168, "SHAKE-256": 136}
pytestmark = pytest.mark.parametrize("algorithm", RATES)


def shake(library, algorithm, msg, size, **options):
    values = {"rate": RATES[algorithm], "msg": msg, "out": RUBBISH * size}
    return library.call("asmloom_shake", values, **options).outputs["out"]


def test_vectors(vectors, library, algorithm):
    for row in vectors("shake", alg=algorithm):
        assert shake(library, algorithm, row["msg"], len(row["out"])) == row["out"], row["where"]


def test_every_length_up_to_two_blocks_agrees_with_hashlib(library, algorithm):
    longest = 2 * RATES[algorithm] + 1
    for length in range(longest + 1):
        msg, size = noise(length, length), longest - length
        expected = hashlib.new(HASHES[algorithm], msg).digest(size)
        for place in (before_guard, after_guard, misaligned(length)):
            assert shake(library, algorithm, msg, size, place=place) == expected, length
