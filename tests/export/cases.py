"""Cases for c/caller.c, from an independent implementation or from the vector files."""

from dataclasses import astuple, dataclass, replace
from functools import cache

from dilithium_py import dilithium, ml_dsa
from library.standard import flip, noise

LEVELS = {44: 2, 65: 3, 87: 5}


@dataclass(frozen=True)
class Case:
    kind: bytes
    coins: bytes = b""
    pk: bytes = b""
    sk: bytes = b""
    msg: bytes = b""
    ctx: bytes = b""
    sig: bytes = b""

    def encode(self):
        return b"".join(len(field).to_bytes(4, "little") + field for field in astuple(self))


def _around(seed, signed):
    """A key, a signature, and the ways in which each operation fails."""
    return [
        replace(signed, kind=b"keys", coins=seed),
        signed,
        replace(signed, kind=b"accept"),
        replace(signed, kind=b"reject", sig=flip(signed.sig, 5)),
        replace(signed, kind=b"reject", msg=signed.msg + b"!"),
        replace(signed, kind=b"reject", sig=signed.sig[:-1], msg=b""),
        replace(signed, kind=b"refuse", sk=signed.sk[:128] + b"\xff" + signed.sk[129:]),
    ]


@cache
def independent(number, round3):
    seed, rnd, msg = noise(number, 32), noise("rnd", 32), noise("long enough to overlap", 5000)
    if round3:
        scheme = getattr(dilithium, f"Dilithium{LEVELS[number]}")
        source, scheme.random_bytes = scheme.random_bytes, lambda _: seed
        pk, sk = scheme.keygen()
        scheme.random_bytes = source
        return _around(seed, Case(b"sign", b"", pk, sk, msg, b"", scheme.sign(sk, msg)))
    scheme = getattr(ml_dsa, f"ML_DSA_{number}")
    pk, sk = scheme.key_derive(seed)
    cases = []
    for ctx in b"", b"context":
        sig = scheme._sign_internal(sk, bytes([0, len(ctx)]) + ctx + msg, rnd)
        cases += _around(seed, signed := Case(b"sign", rnd, pk, sk, msg, ctx, sig))
    return [
        *cases,
        *(replace(signed, kind=kind, ctx=bytes(256)) for kind in (b"refuse", b"reject")),
    ]


def published(vectors, number, round3):
    if round3:
        rows = vectors("round3", set=f"Dilithium{LEVELS[number]}")
        signed = [Case(b"sign", b"", r["pk"], r["sk"], r["msg"], b"", r["sig"]) for r in rows]
        return [c for row, one in zip(rows, signed, strict=True) for c in _around(row["seed"], one)]
    name = f"ML-DSA-{number}"
    cases = [Case(b"keys", r["seed"], r["pk"], r["sk"]) for r in vectors("keygen", set=name)]
    for r in vectors("siggen", set=name, interface="external"):
        cases.append(Case(b"sign", r["rnd"], b"", r["sk"], r["msg"], r["ctx"], r["sig"]))
    for r in vectors("sigver", set=name, interface="external") + vectors("sigver_edge", set=name):
        kind = b"accept" if r["valid"] else b"reject"
        cases.append(Case(kind, b"", r["pk"], b"", r["msg"], r["ctx"], r["sig"]))
    return cases
