"""Each error that a caller can provoke, from each operation that can return it."""

import pytest
from library.driver import Status
from library.header import OPERATIONS, taking
from library.scheme import Scheme, assert_refused
from library.standard import HASHES, S1_START, SETS, TR_START, Message, flip, noise

# mu_init_from_sk reads only tr.
DECODING_SECRETS = [operation for operation in taking("sk") if operation != "mu_init_from_sk"]


def call_with(scheme, operation, **changes):
    return scheme.call(operation, scheme.valid(operation) | changes)


def with_secret_field(sk, parameters, index, field):
    """The key with one packed coefficient of s1 or s2 replaced."""
    shift = 8 * S1_START + index * parameters.secret_bits
    mask = (1 << parameters.secret_bits) - 1
    number = int.from_bytes(sk, "little") & ~(mask << shift) | field << shift
    return number.to_bytes(len(sk), "little")


@pytest.mark.parametrize("operation", DECODING_SECRETS)
def test_secret_coefficient_out_of_range(scheme, parameters, operation):
    sk = scheme.valid(operation)["sk"]
    for polynomial in range(parameters.ell + parameters.k):
        for field in range(2 * parameters.eta + 1, 1 << parameters.secret_bits):
            for index in (256 * polynomial, 256 * polynomial + 255):
                reply = call_with(
                    scheme, operation, sk=with_secret_field(sk, parameters, index, field)
                )
                assert_refused(reply, Status.SECRET_KEY, f"with {field} at coefficient {index}")


def test_secret_range_is_exact_at_every_position(scheme, parameters):
    sk = scheme.valid("expand_signing_key")["sk"]
    largest = 2 * parameters.eta
    for position in range(256):
        index = 256 * (position % (parameters.ell + parameters.k)) + position
        for field, status in ((largest, Status.OK), (largest + 1, Status.SECRET_KEY)):
            changed = with_secret_field(sk, parameters, index, field)
            assert call_with(scheme, "expand_signing_key", sk=changed).status == status, index


def test_pk_from_sk_refuses_parts_that_do_not_belong_together(scheme, parameters):
    sk = scheme.valid("pk_from_sk")["sk"]
    t0_rows = range(8 * parameters.t0_start, 8 * len(sk), 13 * 256)
    t0_bits = [row + bit for row in t0_rows for bit in (0, 13 * 256 - 1)]
    for bit in (0, 8 * TR_START, 8 * S1_START - 1, *t0_bits):
        reply = call_with(scheme, "pk_from_sk", sk=flip(sk, bit))
        assert_refused(reply, Status.SECRET_KEY, f"with bit {bit} flipped")
    for index in (0, 256 * parameters.ell):
        others = {with_secret_field(sk, parameters, index, field) for field in (0, 1)} - {sk}
        reply = call_with(scheme, "pk_from_sk", sk=min(others))
        assert_refused(reply, Status.SECRET_KEY, f"with coefficient {index} changed")


def test_signing_gives_up_on_a_key_that_needs_too_many_hints(library):
    # With all of t0 at its extremes, an ML-DSA-44 attempt passes less than once in a thousand.
    scheme = Scheme(library, SETS[0])
    extremes = [(byte & 1) * (2**13 - 1) for byte in noise("t0", 256 * scheme.parameters.k)]
    t0 = sum(field << 13 * i for i, field in enumerate(extremes))
    sk = scheme.valid("sign_mu")["sk"][: scheme.parameters.t0_start]
    sk += t0.to_bytes(13 * len(extremes) // 8, "little")
    replies = (call_with(scheme, "sign_mu", sk=sk, rnd=noise(i, 32)) for i in range(20))
    refusal = next((reply for reply in replies if reply.status != Status.OK), None)
    assert refusal, "signing never gave up"
    assert_refused(refusal, Status.ATTEMPTS)


@pytest.mark.parametrize("operation", taking("ctx"))
def test_long_context(scheme, operation):
    for size in (256, 256 + len(scheme.valid(operation)["ctx"]), 65536):
        assert_refused(call_with(scheme, operation, ctx=bytes(size)), Status.CONTEXT, size)


@pytest.mark.parametrize("operation", taking("sig"))
def test_wrong_signature_length(scheme, operation):
    sig = scheme.valid(operation)["sig"]
    for wrong in (None, b"", sig[:1], sig[:-1], sig + b"\0", sig + bytes(65536)):
        assert_refused(call_with(scheme, operation, sig=wrong), Status.LENGTH)


@pytest.mark.parametrize("operation", taking("digest"))
def test_wrong_digest_length(scheme, operation):
    for name in HASHES:
        message = Message("prehash", b"", hash=name)
        right = len(message.digest)
        for size in {0, 28, 32, 48, 64, right - 1, right + 1, right + 256} - {right}:
            reply = call_with(scheme, operation, hash=message.hash_number, digest=bytes(size))
            assert_refused(reply, Status.LENGTH, f"with {size} bytes of {name}")


@pytest.mark.parametrize("operation", taking("hash"))
def test_unknown_hash(scheme, operation):
    known = scheme.valid(operation)["hash"]
    for number in (0, len(HASHES) + 1, -1, known + 256, 2**31 - 1, -(2**31)):
        assert_refused(call_with(scheme, operation, hash=number), Status.HASH, number)


@pytest.mark.parametrize("operation", taking("sig"))
def test_any_changed_input_fails_verification(scheme, operation):
    valid = scheme.valid(operation)
    for name in OPERATIONS[operation].inputs & {"sig", "msg", "ctx", "mu", "digest", "pk"}:
        # A given mu does not bind the key, and a small change to t1 may leave w1 as it was.
        only_rho = (operation, name) == ("verify_mu", "pk")
        bits = 8 * (32 if only_rho else len(valid[name]))
        for bit in (*range(0, bits, bits // 12), bits - 1):
            reply = call_with(scheme, operation, **{name: flip(valid[name], bit)})
            assert_refused(reply, Status.SIGNATURE, f"with bit {bit} of {name} flipped")


@pytest.mark.parametrize("operation", taking("sig"))
def test_signature_of_one_repeated_byte_fails_verification(scheme, parameters, operation):
    for byte in (b"\0", b"\x01", b"\xff"):
        reply = call_with(scheme, operation, sig=byte * parameters.sig_bytes)
        assert_refused(reply, Status.SIGNATURE, byte)
