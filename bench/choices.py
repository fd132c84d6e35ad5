"""Times the zen3 library with one choice changed at a time, against the shipped target.

python bench/choices.py
"""

import ctypes
import os
import time
import tomllib
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from statistics import mean

import tomli_w

import asmloom

FOLDER = Path(__file__).parents[1] / "build" / "choices"
SIGNATURE_BYTES = {44: 2420, 65: 3309, 87: 4627}
INPUTS, ROUNDS = 24, 30
Operation = Callable[[], int]


def packed(word_bits: int, *products: str) -> str:
    return "".join(
        f'library.{product} = "sparse"\n'
        + "".join(
            f'kernels.{product}_{name} = {{ packing = "fields", word_bits = {word_bits} }}\n'
            for name in SIGNATURE_BYTES
        )
        for product in products
    )


CHOICES = {
    "shipped": "",
    "c*s by NTT": 'library.cs = "ntt"',
    "c*s in 32-bit fields": packed(32, "cs"),
    "c*s in 64-bit fields": packed(64, "cs"),
    "c*t0 by NTT, c*t1 in 16-bit lanes": 'library = { ct0 = "ntt", ct1 = "sparse" }',
    "c*t in 32-bit fields": packed(32, "ct0", "ct1"),
    "c*t in 64-bit fields": packed(64, "ct0", "ct1"),
    "Montgomery butterflies": 'defaults.ntt.mulmod = "montgomery"',
    "no hybrid Keccak": "kernels.keccak_hybrid.portable = true",
}


def unscheduled() -> str:
    """A copy of the target: one that extended it would replay its schedules."""
    target = tomllib.loads((resources.files(asmloom) / "targets/zen3.toml").read_text())
    target["defaults"]["keccak"]["scheduler"] = target["scheduler"] = "none"
    return tomli_w.dumps(target)


def build(name: str, target: str) -> ctypes.CDLL:
    path = FOLDER / f"{name}.toml"
    path.write_text(target, encoding="utf-8")
    asmloom.build(path, path.with_suffix(""))
    return ctypes.CDLL(str(path.with_suffix("") / "libasmloom_mldsa.so"))


def operations(library: ctypes.CDLL, name: int, seed: bytes) -> list[Operation]:
    """Each leaves what the next needs."""
    pk, sk, sig = (ctypes.create_string_buffer(5000) for _ in range(3))
    length, zero, sig_length = map(ctypes.c_size_t, (len(seed), 0, SIGNATURE_BYTES[name]))
    keygen, sign, verify = (
        library[f"asmloom_mldsa{name}_{function}"]
        for function in ("keypair_from_seed", "sign_with_rnd", "verify")
    )
    return [
        lambda: keygen(pk, sk, seed),
        lambda: sign(sig, seed, length, None, zero, seed, sk),
        lambda: verify(sig, sig_length, seed, length, None, zero, pk),
    ]


def pin() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def nanoseconds(operation: Operation) -> int:
    operation()  # warms the caches
    start = time.perf_counter_ns()
    error = operation()
    taken = time.perf_counter_ns() - start
    if error:
        raise SystemExit(f"an operation returned {error}")
    return taken


def measure(libraries: list[ctypes.CDLL], name: int) -> list[list[float]]:
    """For each library and operation, the mean over inputs of the best round."""
    seeds = [bytes([number]) * 32 for number in range(INPUTS)]
    calls = {
        (which, step, seed): operation
        for seed in seeds
        for which, library in enumerate(libraries)
        for step, operation in enumerate(operations(library, name, seed))
    }
    rounds = [{key: nanoseconds(call) for key, call in calls.items()} for _ in range(ROUNDS)]
    return [
        [
            mean(min(times[which, step, seed] for times in rounds) for seed in seeds)
            for step in range(3)
        ]
        for which in range(len(libraries))
    ]


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    targets = {label: f'extends = "zen3"\n{change}' for label, change in CHOICES.items()}
    targets["no scheduling"] = unscheduled()
    libraries = [build(f"choice{n}", target) for n, target in enumerate(targets.values())]
    pin()
    results = [measure(libraries, name) for name in SIGNATURE_BYTES]
    print("Time over the shipped target's: keygen, sign, verify for ML-DSA-44 | -65 | -87")
    for which, label in enumerate(targets):
        columns = (
            " ".join(f"{own / base:.2f}" for own, base in zip(times[which], times[0], strict=True))
            for times in results
        )
        print(f"{label:36}{' | '.join(columns)}")


if __name__ == "__main__":
    main()
