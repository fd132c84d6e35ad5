"""A few of the mutants of mutation.py."""

import random

import pytest

from schemes import mutation


@pytest.mark.slow
@pytest.mark.parametrize("base", mutation.BASES[:3])
def test_no_mutant_builds_and_is_wrong(base, monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O1")
    rng = random.Random(base)
    fates = [mutation.fate(mutation.mutant(rng, base)[2]) for _ in range(4)]
    assert mutation.WRONG not in fates
    assert any(fate.startswith("refused") for fate in fates)
