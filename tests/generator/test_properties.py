"""A fixed sample of each property. `make fuzz-inputs` draws fresh ones for as long as you like."""

import pytest
from generator.properties import PROPERTIES
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.configuration import set_hypothesis_home_dir

EXAMPLES = {
    "description-formulas": 300,
    "contract-formulas": 300,
    "recipes": 30,
    "targets": 30,
    "models": 30,
    "contracts": 150,
    "proofs": 50,
}


@pytest.fixture(autouse=True)
def caches_outside_the_tree(tmp_path_factory):
    set_hypothesis_home_dir(tmp_path_factory.getbasetemp() / "hypothesis")
    yield
    set_hypothesis_home_dir(None)


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.slow] * (n == "proofs")) for n in PROPERTIES]
)
def test_any_input_is_accepted_or_cleanly_refused(name):
    outcomes = set()

    @settings(
        max_examples=EXAMPLES[name],
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],  # shrinking a whole file takes minutes
        suppress_health_check=list(HealthCheck),
    )
    @given(PROPERTIES[name].inputs)
    def attempt(case):
        outcomes.add(PROPERTIES[name].accepts(case))

    attempt()
    assert outcomes == {True, False}, "the inputs must fall on both sides"
