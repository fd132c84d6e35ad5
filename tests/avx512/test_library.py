"""The library's AVX-512 machine code, on the test vectors. Emulation is slow, so most is `slow`."""

import pytest
from library import test_vectors
from library.driver import Status, after_guard
from library.scheme import Scheme
from library.standard import SETS, noise, shake256


def one_of_each_kind(vectors):
    """The first row for each interface and, where rows have one, each verdict."""

    def select(name, **fields):
        rows = reversed(vectors(name, **fields))
        return list({(row.get("interface"), row.get("valid")): row for row in rows}.values())

    return select


def check_vectors(vectors, scheme, parameters):
    test_vectors.test_keygen(vectors, scheme, parameters)
    test_vectors.test_siggen(vectors, scheme, parameters)
    test_vectors.test_sigver(vectors, scheme, parameters, "sigver")
    test_vectors.test_rejection_paths(vectors, scheme, parameters)


def test_each_interface(vectors, scheme, parameters):
    check_vectors(one_of_each_kind(vectors), scheme, parameters)


@pytest.mark.slow
def test_every_vector(vectors, scheme, parameters):
    check_vectors(vectors, scheme, parameters)
    test_vectors.test_sigver(vectors, scheme, parameters, "sigver_edge")


def test_every_edge_case(vectors, scheme, parameters):
    """Through one operation each. test_every_vector takes them through all."""
    for row in vectors("sigver_edge", set=parameters.name):
        mu = test_vectors.message_of(row).mu(shake256(row["pk"]))
        status = scheme.call("verify_mu", row | {"mu": mu}).status
        assert (status == Status.OK) == row["valid"], row["where"]


def test_buffers_may_follow_a_guard_page(scheme):
    """Every other test has them end at one."""
    keys = scheme.run("keypair_from_seed", {"seed": noise("seed", 32)}, place=after_guard)
    values = keys | {"msg": noise("msg", 301), "ctx": b"", "rnd": noise("rnd", 32)}
    sig = scheme.run("sign_with_rnd", values, place=after_guard)
    assert scheme.call("verify", values | sig, place=after_guard).status == Status.OK


@pytest.mark.parametrize("operation", ["sign_with_rnd", "sign_expanded"])
def test_mldsa87_signs_within_128_kib_of_stack(library, operation):
    scheme = Scheme(library, SETS[-1])
    reply = scheme.call(operation, scheme.valid(operation))
    assert reply.status == Status.OK
    assert 1024 < reply.stack_bytes <= 128 * 1024
