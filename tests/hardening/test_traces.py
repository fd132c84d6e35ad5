"""On Arm, the instructions run and the addresses touched depend only on what is declassified.

An operation runs twice, with different secrets. The second run is handed the first one's value at
each declassification, and must then leave the same trace.
"""

import re
from array import array
from functools import cache
from itertools import count, zip_longest
from unittest.mock import patch

import dilithium_py.ml_dsa
import pytest
from hardening.policy import reasons_of
from hardening.sources import C, Flavour, build, files_of, replaced
from library.standard import S1_START, SETS, TR_START, noise
from unicorn import unicorn_const

from asmloom.tuning.measure.trace import Block, Program

CHECKED = ("-DASMLOOM_CHECK_LEAKAGE", "-DASMLOOM_CUSTOM_RANDOM")
NO_MAIN = ("-static", "-Wl,--defsym=main=asmloom_declassify")
COMPILERS = {
    "cortex-m": ("arm-none-eabi-gcc", "-nostartfiles", "-Wl,--entry=0"),
    "gcc-O2": ("aarch64-linux-gnu-gcc", "-O2", *NO_MAIN),
    "gcc-O3": ("aarch64-linux-gnu-gcc", "-O3", *NO_MAIN),
    "clang-O3": ("clang", "--target=aarch64-linux-gnu", "-O3", "-Qunused-arguments", *NO_MAIN),
}
ACCESSES = unicorn_const.UC_HOOK_MEM_READ | unicorn_const.UC_HOOK_MEM_WRITE
ROOM = 4896
# The checker proves that a sampler's addresses reveal only what it accepted, and Keccak's nothing.
# Watching the latter would take most of the time.
UNWATCHED = re.compile(r"asmloom_((short_)?sample_eta_.|keccak(_batch|_hybrid)?)")


class Observed(Program):
    def __init__(self, path, architecture):
        self._steps, self._hook = array("I"), None
        self._is_watched = lambda _: False  # while the C library chooses its memcpy
        super().__init__(path, architecture)
        self._architecture = architecture
        self.reasons, self._revealed, self._replaying = set(), [], False
        self._is_watched = cache(lambda address: not UNWATCHED.fullmatch(self.function_at(address)))
        stub = self.functions["asmloom_declassify"].address
        self.core.hook_add(unicorn_const.UC_HOOK_CODE, self._declassify, begin=stub, end=stub)
        # Code that is translated while there is no such hook would never call one.
        self.core.hook_add(ACCESSES, self._touch, begin=stub, end=stub)

    def _enter(self, core, address, size, data):
        self._block = Block(address, size)
        self._steps.extend((address, size))
        if self._is_watched(address):
            self._hook = self._hook or core.hook_add(ACCESSES, self._touch)
        elif self._hook:
            self._hook = core.hook_del(self._hook)

    def _touch(self, core, kind, address, size, *_rest):
        if self._architecture == "armv7m":
            self._access(core, kind, address, size)  # which mends the state of an IT block
        self._steps.extend((self._block.address, address))

    def _declassify(self, core, *_rest):
        reason, memory, size = map(core.reg_read, self.processor.arguments[:3])
        self.reasons.add(core.mem_read(reason, 32).partition(b"\0")[0].decode())
        if not self._replaying:
            self._revealed.append(bytes(core.mem_read(memory, size)))
        elif self._revealed:
            core.mem_write(memory, self._revealed.pop(0))

    def divergence(self, function, arguments, secret, first, second):
        """The function in which the traces part, if they do."""
        traces = []
        for self._replaying, value in (False, first), (True, second):
            self.core.mem_write(secret, value)
            self._steps = array("I")
            assert self.call(function, *arguments).result == 0
            traces.append(self._steps)
        assert len(traces[0]) > 10_000
        if traces[0] == traces[1]:
            return None
        step = next(i for i, (a, b) in enumerate(zip_longest(*traces)) if a != b)
        return self.function_at(traces[0][(step - 1) // 2 * 2])


def two_attempts(parameters):
    """A secret key, and an rnd with which it signs the empty message at the second attempt."""
    model = getattr(dilithium_py.ml_dsa, f"ML_DSA_{parameters.number}")
    _, sk = model.key_derive(noise("key", 32))
    for rnd in (noise(number, 32) for number in count()):
        with patch.object(model, "_expand_mask_vector", wraps=model._expand_mask_vector) as masks:
            model._sign_internal(sk, b"", rnd)
        if masks.call_count == 2:
            return sk, rnd


def divergences(flavour, compiler, parameters, folder, files=None):
    command = (*COMPILERS[compiler], *CHECKED)
    path = build(flavour, folder, command, C / "stubs.c", files=files)
    program = Observed(path, "armv7m" if compiler == "cortex-m" else "aarch64")
    name = f"asmloom_mldsa{parameters.number}_"
    seed, pk, sk, sig = (program.buffer(bytes(ROOM)) for _ in range(4))
    key, rnd = two_attempts(parameters)
    found = [
        program.divergence(
            name + "keypair_from_seed", (pk, sk, seed), seed, noise(1, 32), noise(2, 32)
        )
    ]
    # The same key with other secrets: K, s1 and s2 rotated by some coefficients, and t0.
    short, t0 = key[S1_START : parameters.t0_start], key[parameters.t0_start :]
    other = key[:32] + noise("K", 32) + key[TR_START:S1_START] + short[3:] + short[:3] + t0[::-1]
    found.append(
        program.divergence(
            name + "sign_internal", (sig, 0, 0, program.buffer(rnd), sk), sk, key, other
        )
    )
    return [function for function in found if function], program.reasons


QUICK = (Flavour("cortex-a72"), "gcc-O2", SETS[0])
ROWS = [
    (Flavour("cortex-m3"), "cortex-m", SETS[0]),
    (Flavour("cortex-m4"), "cortex-m", SETS[1]),
    (Flavour("cortex-m3", "strict"), "cortex-m", SETS[0]),
    (Flavour("cortex-m4", "strict"), "cortex-m", SETS[0]),
    (Flavour("cortex-m3-small", "strict"), "cortex-m", SETS[0]),
    (Flavour("cortex-m4-small"), "cortex-m", SETS[0]),
    QUICK,
    (Flavour("cortex-a55"), "gcc-O3", SETS[1]),
    (Flavour("apple-m1"), "clang-O3", SETS[2]),
    (Flavour("cortex-a72", "strict"), "gcc-O3", SETS[0]),
    (Flavour("cortex-a72", memory="small"), "gcc-O2", SETS[0]),
    (Flavour("cortex-a72", "strict", "small"), "clang-O3", SETS[0]),
]


@pytest.mark.parametrize(
    ("flavour", "compiler", "parameters"),
    [pytest.param(*row, marks=[] if row is QUICK else pytest.mark.slow) for row in ROWS],
    ids=lambda x: getattr(x, "name", str(x)),
)
def test_traces_depend_only_on_what_the_policy_allows(flavour, compiler, parameters, tmp_path):
    assert divergences(flavour, compiler, parameters, tmp_path) == ([], reasons_of(flavour))


COUNTING = "count += count_ones(load64(bits + i))"
LEAKS = {
    "address": COUNTING + " + bits[bits[i] / 8] / 255",
    "branch": 'if (count_ones(load64(bits + i)) & 1) { __asm__ volatile("nop"); } ' + COUNTING,
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "compiler", "leak"),
    [
        ("cortex-m4", "cortex-m", "address"),
        ("cortex-a72", "gcc-O2", "address"),
        ("cortex-a72", "gcc-O2", "branch"),
    ],
)
def test_a_planted_leak_is_found(target, compiler, leak, tmp_path):
    flavour = Flavour(target)
    files = replaced(files_of(flavour), "mldsa_hints.c", COUNTING, LEAKS[leak])
    assert divergences(flavour, compiler, SETS[0], tmp_path, files)[0] == ["asmloom_too_many_hints"]
