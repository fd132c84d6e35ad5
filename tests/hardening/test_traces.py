"""On Cortex-M, the instructions run and the addresses touched depend only on what is declassified.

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
from unicorn import arm_const, unicorn_const

from asmloom.tuning.measure.trace import Block, Program

COMPILER = ("arm-none-eabi-gcc", "-DASMLOOM_CHECK_LEAKAGE", "-nostartfiles", "-Wl,--entry=0")
ARGUMENTS = (arm_const.UC_ARM_REG_R0, arm_const.UC_ARM_REG_R1, arm_const.UC_ARM_REG_R2)
ACCESSES = unicorn_const.UC_HOOK_MEM_READ | unicorn_const.UC_HOOK_MEM_WRITE
ROOM = 4896
# The checker proves that a sampler's addresses reveal only what it accepted, and Keccak's nothing.
# Watching the latter would take most of the time.
UNWATCHED = re.compile(r"asmloom_(sample_eta_.|keccak)")


class Observed(Program):
    def __init__(self, path):
        super().__init__(path, "armv7m")
        self.reasons, self._revealed, self._replaying = set(), [], False
        self._steps, self._hook = array("I"), None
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
        self._access(core, kind, address, size)  # which also mends the state of an IT block
        self._steps.extend((self._block.address, address))

    def _declassify(self, core, *_rest):
        reason, memory, size = map(core.reg_read, ARGUMENTS)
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
        assert len(traces[0]) > 100_000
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


def divergences(flavour, parameters, folder, files=None):
    program = Observed(build(flavour, folder, COMPILER, C / "stubs.c", files=files))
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


CORES = ("cortex-m3", "cortex-m4")
ROWS = [(Flavour(core), parameters) for core, parameters in zip(CORES, SETS, strict=False)]
ROWS += [(Flavour(core, "strict"), SETS[0]) for core in CORES]
ROWS += [(Flavour("cortex-m3-small", "strict"), SETS[0]), (Flavour("cortex-m4-small"), SETS[0])]


@pytest.mark.slow
@pytest.mark.parametrize(("flavour", "parameters"), ROWS, ids=lambda x: getattr(x, "name", str(x)))
def test_traces_depend_only_on_what_the_policy_allows(flavour, parameters, tmp_path):
    assert divergences(flavour, parameters, tmp_path) == ([], reasons_of(flavour))


@pytest.mark.slow
def test_a_planted_leak_is_found(tmp_path):
    flavour, line = Flavour("cortex-m4"), "count += count_ones(load64(bits + i))"
    files = replaced(files_of(flavour), "mldsa_hints.c", line, line + " + bits[bits[i] / 8] / 255")
    assert divergences(flavour, SETS[0], tmp_path, files)[0] == ["asmloom_too_many_hints"]
