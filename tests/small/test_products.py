"""Products with the challenge, also at the extremes that no real signature reaches."""

import ctypes
import subprocess
from functools import cache
from pathlib import Path
from random import Random

import pytest
from library.targets import small

N, MAX_TAU = 256, 60
TAU = {44: 39, 65: 49, 87: 60}
SHIM = Path(__file__).with_name("products.c")


@cache
def loaded(export, *flags):
    path = export.parent / f"products{len(flags)}.so"
    command = ["cc", "-O2", "-shared", "-fPIC", *flags, "-I", export, SHIM, *export.glob("*.c")]
    subprocess.run([*command, "-o", path], check=True)
    return ctypes.CDLL(str(path))


def cases(tau, low, high):
    """Challenges as {position: sign}, each with a polynomial of coefficients in the range."""
    random = Random(tau)
    places = [range(tau), range(N - tau, N), *(random.sample(range(N), tau) for _ in range(4))]
    for positions in places:
        for signs in ([1], [-1], [1, -1]):
            c = {position: random.choice(signs) for position in positions}
            yield c, [random.randint(low, high) for _ in range(N)]
            yield from ((c, [value] * N) for value in (low, 0, high))
            yield c, [-1] + [0] * (N - 1)
            for peak, direction in (0, 1), (100, -1), (N - 1, 1), (N - 1, -1):
                p = [random.randint(low, high) for _ in range(N)]
                for position, sign in c.items():
                    wraps = -1 if position > peak else 1
                    p[peak - position] = high if sign * wraps == direction else low
                yield c, p


def negacyclic(c, p):
    return [
        sum(sign * p[i - at] * (1 if at <= i else -1) for at, sign in c.items()) for i in range(N)
    ]


def encoded(c, p, high, bits):
    signs = sum((sign < 0) << term for term, sign in enumerate(c.values()))
    challenge = bytes(c).ljust(MAX_TAU, b"\0") + bytes([len(c)]) + signs.to_bytes(8, "little")
    fields = sum((high - value) << bits * i for i, value in enumerate(p))
    return challenge, fields.to_bytes(N * bits // 8, "little")


def check_secrets(library, parameters):
    tau, eta, out, largest = TAU[parameters.number], parameters.eta, (ctypes.c_int16 * N)(), 0
    for c, s in cases(tau, -eta, eta):
        library.times_secret(out, *encoded(c, s, eta, parameters.secret_bits), parameters.number)
        assert list(out) == negacyclic(c, s)
        largest = max(largest, min(max(out), -min(out)))
    assert largest == tau * eta, "no case reached the bound in both directions"


@pytest.mark.parametrize("method", ["sparse", "ntt", "kronecker"])
def test_times_secret(exported, method, parameters):
    check_secrets(loaded(exported(small("portable", f'"{method}"'))), parameters)


def test_times_t0(exported, parameters):
    library, out = loaded(exported(small("portable"))), (ctypes.c_int32 * N)()
    for c, t0 in cases(TAU[parameters.number], -4095, 4096):
        library.times_t0(out, *encoded(c, t0, 4096, 13))
        assert list(out) == negacyclic(c, t0)


def test_kronecker_through_a_coprocessor(exported, parameters):
    library = loaded(exported(small("portable", '"kronecker"')), "-DASMLOOM_CUSTOM_MULTIPLY")
    requests = set()

    @ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3, ctypes.c_size_t)
    def multiply(product, a, b, size):
        x, y = (int.from_bytes(ctypes.string_at(factor, size), "little") for factor in (a, b))
        ctypes.memmove(product, (x * y).to_bytes(2 * size, "little"), 2 * size)
        requests.add((size, (product | a | b) % 4))

    hook = ctypes.c_void_p.in_dll(library, "coprocessor")
    hook.value = ctypes.cast(multiply, ctypes.c_void_p).value
    check_secrets(library, parameters)
    assert requests == {(288 if parameters.number == 65 else 256, 0)}
