"""A slice of the mutation run has no survivor."""

from pathlib import Path

import pytest

from .mutation import plan, try_mutant

ZEN3 = Path(__file__).parents[2] / "out" / "zen3"


@pytest.mark.parametrize(("source", "seed"), plan(ZEN3, 24, seed=0), ids=lambda x: Path(x).stem)
def test_mutant_does_not_survive(source, seed):
    fate, description = try_mutant(source, seed)
    assert fate != "SURVIVED", description
