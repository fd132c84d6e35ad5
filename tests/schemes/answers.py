"""Works out ML-DSA's known answers with dilithium-py. Run, it prints their [sets] tables."""

import tomllib

import tomli_w
from dilithium_py.ml_dsa import ML_DSA_44, ML_DSA_65, ML_DSA_87

from asmloom.schemes.mldsa.parameters import FOLDER

STANDARDS = {"44": ML_DSA_44, "65": ML_DSA_65, "87": ML_DSA_87}
STORED = tomllib.loads((FOLDER / "known_answers.toml").read_text(encoding="utf-8"))


def fold(data):
    digest = 0
    for byte in data:
        digest = (digest ^ byte) * 16777619 % 2**32
    return digest


def crafted(standard, case):
    """The public key with t1 = 0, and the signature that the case describes."""
    pk = b"\1".ljust(32 + 320 * standard.k, b"\0")
    bound, count = standard.gamma_1 - standard.beta, 256 * standard.l
    z = [i * 40503 % (2 * bound - 1) - bound + 1 if case["spread"] else 0 for i in range(count)]
    z[-1] = case["sign"] * (bound - case["margin"])
    response = standard.M.vector([standard.R(z[i : i + 256]) for i in range(0, count, 256)])
    marked = case["hints"][: case["counted"]]
    rows = [[int(row == 0 and i in marked) for i in range(256)] for row in range(standard.k)]
    hints = standard.M.vector([standard.R(row) for row in rows])
    w = (standard._expand_matrix_from_seed(pk[:32]) @ response.to_ntt()).from_ntt()
    w1 = hints.use_hint(w, 2 * standard.gamma_2).bit_pack_w(standard.gamma_2)
    mu = standard._h(standard._h(pk, 64) + b"\0\0\1", 64)
    c_tilde = standard._h(mu + w1, standard.c_tilde_bytes)
    encoded = bytes(case["hints"]).ljust(standard.omega, b"\0") + bytes(
        [case["counted"]] * standard.k
    )
    return pk, c_tilde + response.bit_pack_z(standard.gamma_1) + encoded


def answers(standard):
    pk, sk = standard.key_derive(bytes(32))
    seeds = [bytes([number]).ljust(32, b"\0") for number in (1, 2)]
    return {
        "key_pair": fold(pk + sk),
        "signatures": [fold(standard._sign_internal(sk, b"\0\0" + seed, seed)) for seed in seeds],
        "c_tilde": [
            crafted(standard, case)[1][: standard.c_tilde_bytes].hex() for case in STORED["cases"]
        ],
    }


if __name__ == "__main__":
    print(tomli_w.dumps({"sets": {name: answers(one) for name, one in STANDARDS.items()}}), end="")
