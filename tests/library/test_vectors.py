"""Every row of the vector files, through every operation that applies to it."""

from hashlib import sha256

import pytest
from library.driver import Status
from library.scheme import assert_all
from library.standard import S1_START, TR_START, Message, shake256


def message_of(row):
    signed = row["mu"] if row["interface"] == "mu" else row["msg"]
    return Message(row["interface"], signed, row["ctx"], row.get("hash"))


def test_keygen(vectors, scheme, parameters):
    for row in vectors("keygen", set=parameters.name):
        assert scheme.keypair(row["seed"]) == (row["pk"], row["sk"]), row["where"]
        assert scheme.run("pk_from_sk", row) == {"pk": row["pk"]}, row["where"]


def test_siggen(vectors, scheme, parameters):
    for row in vectors("siggen", set=parameters.name):
        message, sk = message_of(row), row["sk"]
        assert_all(scheme.signatures(message, row["rnd"], sk), row["sig"], row["where"])
        pk = scheme.run("pk_from_sk", row)["pk"]
        assert_all(scheme.verdicts(message, row["sig"], pk), Status.OK, row["where"])
        if message.interface == "external":
            mu = message.mu(sk[TR_START:S1_START])
            assert scheme.streamed_mu(message, sk=sk) == mu, row["where"]


@pytest.mark.parametrize("file", ["sigver", "sigver_edge"])
def test_sigver(vectors, scheme, parameters, file):
    for row in vectors(file, set=parameters.name):
        message, sig, pk = message_of(row), row["sig"], row["pk"]
        refusal = Status.SIGNATURE if len(sig) == parameters.sig_bytes else Status.LENGTH
        case = f"{row['where']} ({row['reason']})"
        assert_all(scheme.verdicts(message, sig, pk), Status.OK if row["valid"] else refusal, case)
        if message.interface == "external":
            assert scheme.streamed_mu(message, pk=pk) == message.mu(shake256(pk)), case


def test_rejection_paths(vectors, scheme, parameters):
    for row in vectors("rejection", set=parameters.name):
        pk, sk = scheme.keypair(row["seed"])
        assert sha256(pk + sk).hexdigest() == row["sha256_pk_sk"], row["where"]
        signatures = scheme.signatures(Message("internal", row["msg"]), bytes(32), sk)
        digests = {operation: sha256(sig).hexdigest() for operation, sig in signatures.items()}
        assert_all(digests, row["sha256_sig"], row["where"])
