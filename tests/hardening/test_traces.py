"""On Cortex-M, the instructions run and the addresses touched depend only on what is declassified.

An operation runs twice, with different secrets. The second run is handed the first one's value at
each declassification, and must then leave the same trace.
"""

from array import array
from itertools import zip_longest

import pytest
from hardening.policy import reasons_of
from hardening.sources import C, Flavour, build, files_of, replaced
from library.standard import S1_START, SETS, TR_START, noise
from unicorn import arm_const, unicorn_const

from asmloom.generator.measure.trace import Program

COMPILER = ("arm-none-eabi-gcc", "-DASMLOOM_CHECK_LEAKAGE", "-nostartfiles", "-Wl,--entry=0")
ARGUMENTS = (arm_const.UC_ARM_REG_R0, arm_const.UC_ARM_REG_R1, arm_const.UC_ARM_REG_R2)
ACCESSES = unicorn_const.UC_HOOK_MEM_READ | unicorn_const.UC_HOOK_MEM_WRITE
ROOM = 4896


class Observed(Program):
    def __init__(self, path):
        super().__init__(path, "armv7m")
        self.reasons, self._revealed, self._replaying = set(), [], False
        self._steps, self._sampling = array("I"), False
        self._samplers = [body for name, body in self.functions.items() if "sample_eta" in name]
        stub = self.functions["asmloom_declassify"].address
        self.core.hook_add(unicorn_const.UC_HOOK_CODE, self._declassify, begin=stub, end=stub)
        self.core.hook_add(ACCESSES, self._touch)

    def _enter(self, core, address, size, data):
        super()._enter(core, address, size, data)
        self._steps.append(address)
        self._sampling = any(0 <= address - start < size for start, size in self._samplers)

    def _touch(self, core, kind, address, size, *_rest):
        self._access(core, kind, address, size)  # which also mends the state of an IT block
        # The checker proves that a sampler's addresses reveal only what it accepted.
        if not self._sampling:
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
        return self.function_at(traces[0][step - 1])


def divergences(flavour, parameters, folder, files=None):
    program = Observed(build(flavour, folder, COMPILER, C / "stubs.c", files=files))
    name = f"asmloom_mldsa{parameters.number}_"
    seed, pk, sk, sig = (program.buffer(bytes(ROOM)) for _ in range(4))
    rnd = program.buffer(noise("rnd", 32))
    found = [
        program.divergence(
            name + "keypair_from_seed", (pk, sk, seed), seed, noise(1, 32), noise(2, 32)
        )
    ]
    # The same key with other secrets: K, s1 and s2 rotated by some coefficients, and t0.
    key = bytes(program.core.mem_read(sk, parameters.sk_bytes))
    short, t0 = key[S1_START : parameters.t0_start], key[parameters.t0_start :]
    other = key[:32] + noise("K", 32) + key[TR_START:S1_START] + short[3:] + short[:3] + t0[::-1]
    found.append(program.divergence(name + "sign_internal", (sig, 0, 0, rnd, sk), sk, key, other))
    return [function for function in found if function], program.reasons


CORES = ("cortex-m3", "cortex-m4")
ROWS = [(Flavour(core), parameters) for core in CORES for parameters in SETS[:2]]
ROWS += [(Flavour(core, "strict"), SETS[0]) for core in CORES]
ROWS += [(Flavour("cortex-m3-small", "strict"), SETS[0]), (Flavour("cortex-m4-small"), SETS[0])]


@pytest.mark.slow
@pytest.mark.parametrize(("flavour", "parameters"), ROWS, ids=lambda x: getattr(x, "name", str(x)))
def test_traces_depend_only_on_what_the_policy_allows(flavour, parameters, tmp_path):
    assert divergences(flavour, parameters, tmp_path) == ([], reasons_of(flavour))


@pytest.mark.slow
def test_a_planted_leak_is_found(tmp_path):
    flavour, count = Flavour("cortex-m4"), "count += count_ones(load64(bits + i))"
    files = replaced(
        files_of(flavour), "mldsa_hints.c", count, count + " + bits[bits[i] / 8] / 255"
    )
    assert divergences(flavour, SETS[0], tmp_path, files)[0] == ["asmloom_too_many_hints"]
