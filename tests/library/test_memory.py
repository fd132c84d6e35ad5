"""Where buffers may lie, what threads may share, and how much stack signing takes."""

import pytest
from library.driver import RUBBISH, Status, after_guard, before_guard, misaligned
from library.header import OPERATIONS, taking
from library.scheme import Scheme
from library.standard import SETS, noise, shake256

PLACES = {"before a guard": before_guard, "after a guard": after_guard} | {
    f"misaligned by {offset}": misaligned(offset) for offset in range(64)
}
SIGNERS = [name for name, function in OPERATIONS.items() if "sig" in function.outputs]
THREADS = 4


@pytest.mark.parametrize("operation", OPERATIONS)
def test_buffers_may_lie_anywhere(scheme, operation):
    values = scheme.valid(operation)
    expected = scheme.run(operation, values)
    for where, place in PLACES.items():
        outputs = scheme.run(operation, values, place=place)
        # Other outputs are random or opaque, and are judged by their use.
        if operation == "keypair":
            assert scheme.run("pk_from_sk", outputs)["pk"] == outputs["pk"], where
        elif operation == "sign":
            scheme.run("verify", values | outputs)
        elif operation == "expand_signing_key":
            signing = scheme.valid("sign_expanded")
            assert scheme.run("sign_expanded", signing | outputs)["sig"] == signing["sig"], where
        elif operation == "expand_verifying_key":
            scheme.run("verify_expanded", scheme.valid("verify_expanded") | outputs)
        elif "state" in outputs:
            mu = finish_mu(scheme.library, outputs, values["msg"], place)
            assert mu == scheme.valid("sign_mu")["mu"], where
        else:
            assert outputs == expected, where


def finish_mu(library, state, msg, place=before_guard):
    updated = library.call("asmloom_mldsa_mu_update", state | {"msg": msg}, place=place)
    values = updated.outputs | {"mu": RUBBISH * 64}
    final = library.call("asmloom_mldsa_mu_final", values, place=place)
    assert updated.status == final.status == Status.OK
    return final.outputs["mu"]


@pytest.mark.parametrize("operation", sorted(set(SIGNERS) & {*taking("msg"), *taking("ctx")}))
def test_empty_buffers_may_be_null(scheme, operation):
    verify = operation.removesuffix("_with_rnd").replace("sign", "verify")
    empty, null = {"msg": b"", "ctx": b""}, {"msg": None, "ctx": None}
    for signed, verified in ((null, empty), (empty, null)):
        sig = scheme.run(operation, scheme.valid(operation) | signed)
        assert scheme.call(verify, scheme.valid(verify) | verified | sig).status == Status.OK


@pytest.mark.parametrize("operation", ["mu_init_from_pk", "mu_init_from_sk"])
def test_empty_buffers_may_be_null_when_streaming(scheme, operation):
    values = scheme.valid(operation)
    state = scheme.run(operation, values | {"ctx": None})
    assert finish_mu(scheme.library, state, None) == shake256(shake256(values["pk"]) + b"\0\0")


def test_wipe_zeroes_its_range_and_no_more(library):
    for size in (*range(70), 4896):
        for place in (before_guard, after_guard, misaligned(size + 1)):
            reply = library.call("asmloom_wipe", {"memory": RUBBISH * size}, place=place)
            assert reply.outputs == {"memory": bytes(size)}
    assert library.call("asmloom_wipe", {"memory": None}).outputs == {}


def test_expanded_keys_work_when_copied_to_another_process(scheme):
    signing, verifying = scheme.valid("sign_expanded"), scheme.valid("verify_expanded")
    assert scheme.library.close() == 0
    assert scheme.run("sign_expanded", signing, place=after_guard) == {"sig": signing["sig"]}
    scheme.run("verify_expanded", verifying, place=after_guard)


def test_threads_share_expanded_keys(scheme):
    def together(operation, inputs):
        calls = [scheme.request(operation, scheme.valid(operation) | each) for each in inputs]
        return scheme.library.call_together(calls)

    for turn in range(10):
        messages = [{"msg": noise((turn, thread), 50)} for thread in range(THREADS)]
        alone = [scheme.run("sign_with_rnd", scheme.valid("sign_with_rnd") | m) for m in messages]
        assert [reply.outputs for reply in together("sign_expanded", messages)] == alone
        # The first signature belongs to the first message only.
        verdicts = together("verify_expanded", [message | alone[0] for message in messages])
        assert [v.status for v in verdicts] == [Status.OK] + [Status.SIGNATURE] * (THREADS - 1)


@pytest.mark.parametrize("operation", SIGNERS)
def test_mldsa87_signs_within_108_kib_of_stack(library, operation):
    scheme = Scheme(library, SETS[-1])
    for i in range(8):
        reply = scheme.call(operation, scheme.valid(operation) | {"rnd": noise(i, 32)})
        assert reply.status == Status.OK
        # The lower bound shows that the paint is being read.
        assert 1024 < reply.stack_bytes <= 108 * 1024
