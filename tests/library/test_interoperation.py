"""Every interface against two independent implementations, with no need of the vector files."""

import dilithium_py.ml_dsa
import pytest
from cryptography.hazmat.primitives.asymmetric import mldsa
from library.driver import Status
from library.scheme import assert_all
from library.standard import HASHES, Message, flip, noise, shake256

SEED, RND = noise("interoperation seed", 32), noise("interoperation rnd", 32)
MESSAGES = {
    "empty": Message("external", b""),
    "longest-context": Message("external", noise("msg", 5000), noise("ctx", 255)),
    "internal": Message("internal", noise("msg", 72)),
    "mu": Message("mu", noise("mu", 64)),
}
PREHASHED = {name: Message("prehash", noise(name, 99), noise("ctx", 5), name) for name in HASHES}


@pytest.fixture
def dilithium(parameters):
    return getattr(dilithium_py.ml_dsa, f"ML_DSA_{parameters.number}")


@pytest.fixture
def private_key(parameters):
    return getattr(mldsa, f"MLDSA{parameters.number}PrivateKey").from_seed_bytes(SEED)


def test_keys_equal_those_of_both(scheme, dilithium, private_key):
    pk, sk = scheme.keypair(SEED)
    assert (pk, sk) == dilithium.key_derive(SEED)
    assert pk == private_key.public_key().public_bytes_raw()
    assert scheme.run("pk_from_sk", {"sk": sk}) == {"pk": pk}


@pytest.mark.parametrize("name", MESSAGES)
def test_signatures_equal_those_of_dilithium_py(scheme, dilithium, name):
    message = MESSAGES[name]
    pk, sk = scheme.keypair(SEED)
    if message.interface == "external":
        rnd, sig = bytes(32), dilithium.sign(sk, message.msg, message.ctx, deterministic=True)
    else:
        rnd, sig = RND, dilithium._sign_internal(sk, message.msg, RND, message.interface == "mu")
    assert_all(scheme.signatures(message, rnd, sk), sig)
    assert_all(scheme.verdicts(message, sig, pk), Status.OK)


def test_prehashed_signatures_equal_those_of_dilithium_py(scheme, parameters):
    dilithium = getattr(dilithium_py.ml_dsa, f"HASH_ML_DSA_{parameters.number}_WITH_SHA512")
    message = PREHASHED["SHA2-512"]
    pk, sk = scheme.keypair(SEED)
    sig = dilithium.sign(sk, message.msg, message.ctx, deterministic=True)
    assert_all(scheme.signatures(message, bytes(32), sk), sig)
    assert_all(scheme.verdicts(message, sig, pk), Status.OK)


def test_dilithium_py_accepts_random_keys_and_hedged_signatures(scheme, dilithium):
    keys = scheme.run("keypair", {})
    sig = scheme.run("sign", keys | {"msg": b"message", "ctx": b"context"})["sig"]
    assert dilithium.pk_from_sk(keys["sk"]) == keys["pk"]
    assert dilithium.verify(keys["pk"], b"message", sig, b"context")


def test_signatures_cross_both_ways_with_cryptography(scheme, private_key):
    pk, sk = scheme.keypair(SEED)
    public_key = private_key.public_key()
    for name, message in (MESSAGES | PREHASHED).items():
        ours = scheme.signatures(message, RND, sk)
        assert_all(ours, ours["sign_mu"], name)
        if message.interface == "external":
            public_key.verify(ours["sign_mu"], message.msg, message.ctx)
            theirs = private_key.sign(message.msg, message.ctx)
        else:
            public_key.verify_mu(ours["sign_mu"], message.mu(shake256(pk)))
            theirs = private_key.sign_mu(message.mu(shake256(pk)))
        assert_all(scheme.verdicts(message, theirs, pk), Status.OK, name)
        assert_all(scheme.verdicts(message, flip(theirs, 0), pk), Status.SIGNATURE, name)


def test_every_message_length_over_two_blocks_suits_cryptography(scheme, private_key):
    _, sk = scheme.keypair(SEED)
    public_key = private_key.public_key()
    for length in range(2 * 136):
        values = {"msg": noise("msg", length), "ctx": b"odd", "rnd": RND, "sk": sk}
        sig = scheme.run("sign_with_rnd", values)["sig"]
        public_key.verify(sig, values["msg"], values["ctx"])
        scheme.run("verify", values | {"sig": sig, "pk": public_key.public_bytes_raw()})


@pytest.mark.parametrize("sizes", [(1,), (7, 0), (135,), (136,), (137,), (3, 400)], ids=str)
def test_streamed_mu_equals_that_of_dilithium_py(scheme, dilithium, sizes):
    pk, sk = scheme.keypair(SEED)
    for ctx_bytes, msg_bytes in ((0, 0), (69, 1), (70, 136), (255, 420)):
        message = Message("external", noise("msg", msg_bytes), noise("ctx", ctx_bytes))
        mu = dilithium.prehash_external_mu(pk, message.msg, message.ctx)
        assert scheme.streamed_mu(message, sizes, pk=pk) == mu
        assert scheme.streamed_mu(message, sizes, sk=sk) == mu
