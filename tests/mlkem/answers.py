"""Works out ML-KEM's known answers with kyber-py. Run, it prints known_answers.toml's tables."""

import tomli_w
from kyber_py.ml_kem import ML_KEM_512, ML_KEM_768, ML_KEM_1024
from schemes.answers import fold

STANDARDS = {"512": ML_KEM_512, "768": ML_KEM_768, "1024": ML_KEM_1024}


def flipped(data, bit):
    return (int.from_bytes(data, "little") ^ 1 << bit).to_bytes(len(data), "little")


def answers(standard):
    seed = bytes(range(64))
    ek, dk = standard.key_derive(seed)
    # The lowest bits of the first coefficient of u and the last of v change no message.
    last = 256 * (standard.du * standard.k + standard.dv) - standard.dv
    cases = []
    for number, bit in enumerate((0, last), start=1):
        ss, ct = standard._encaps_internal(ek, bytes([number]) + seed[1:32])
        rejection = fold(standard.decaps(dk, flipped(ct, bit)))
        cases.append({"encapsulation": fold(ct + ss), "changed_bit": bit, "rejection": rejection})
    return {"key_pair": fold(ek + dk), "cases": cases}


def all_answers():
    return {name: answers(standard) for name, standard in STANDARDS.items()}


if __name__ == "__main__":
    print(tomli_w.dumps(all_answers()), end="")
