"""The system's random source, and a caller's own in an export."""

import pytest
from library.driver import Status
from library.header import taking
from library.scheme import assert_refused

HEDGED = ["sign", *taking("rnd")]
# Each operation that draws randomness, the one that is handed it, and the input that it becomes.
DRAWING = {"keypair": ("keypair_from_seed", "seed"), "sign": ("sign_with_rnd", "rnd")} | {
    operation: (operation, "rnd") for operation in taking("rnd")
}


def test_key_pairs_differ_and_are_consistent(scheme):
    pairs = [scheme.run("keypair", {}) for _ in range(3)]
    assert len({pair["pk"] for pair in pairs}) == len(pairs)
    for pair in pairs:
        assert scheme.run("pk_from_sk", pair) == {"pk": pair["pk"]}


@pytest.mark.parametrize("operation", HEDGED)
def test_hedged_signatures_differ_and_verify(scheme, operation):
    values = scheme.valid(operation) | {"rnd": None}
    signatures = {scheme.run(operation, values)["sig"] for _ in range(3)}
    assert len(signatures) == 3
    verify = operation.removesuffix("_with_rnd").replace("sign", "verify")
    for sig in signatures:
        assert scheme.call(verify, scheme.valid(verify) | {"sig": sig}).status == Status.OK


@pytest.mark.parametrize("operation", DRAWING)
def test_custom_source_supplies_the_seed_or_rnd(custom_random_scheme, operation):
    scheme = custom_random_scheme
    explicit, name = DRAWING[operation]
    values = scheme.valid(explicit)
    drawn = scheme.run(operation, values | {name: None}, entropy=values[name])
    assert drawn == scheme.run(explicit, values)


@pytest.mark.parametrize("operation", DRAWING)
def test_failing_source(custom_random_scheme, operation):
    values = custom_random_scheme.valid(operation) | {"rnd": None}
    for entropy in (b"", b"\x5c" * 31):
        assert_refused(custom_random_scheme.call(operation, values, entropy=entropy), Status.RANDOM)
