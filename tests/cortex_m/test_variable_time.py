"""On Cortex-M3, long multiplications and divisions take variable time. This watches the binary."""

import re

import pytest
from unicorn import arm_const, unicorn_const

from asmloom.tuning.measure.modelled import Operations

LONG_MULTIPLY = re.compile(r"[su]m(ull|lal)")
SETS = ["44", *(pytest.param(name, marks=pytest.mark.slow) for name in ("65", "87"))]


class Watch:
    """Records the operands of every variable-time instruction that runs."""

    def __init__(self, operations):
        self.program, self.sites, self.seen = operations.program, {}, set()
        for name, body in self.program.functions.items():
            self._scan(name, body)

    def _scan(self, name, body):
        # Literal pools lie within functions, so a sweep could lose step. Try every halfword.
        code = self.program.core.mem_read(*body)
        for offset in range(0, body.size - 3, 2):
            if code[offset + 1] == 0xFB and code[offset] >= 0x80:  # the encodings' common start
                place = body._replace(address=body.address + offset, size=4)
                for found in self.program.instructions(place):
                    self._watch(name, found)

    def _watch(self, name, found):
        sources = [found.reg_name(register) for register in found.regs_access()[0]]
        numbers = [getattr(arm_const, f"UC_ARM_REG_{source.upper()}") for source in sources]
        self.sites[found.address] = name, found.mnemonic

        def record(core, address, _size, _data):
            self.seen.add((address, *map(core.reg_read, numbers)))

        hook = unicorn_const.UC_HOOK_CODE
        self.program.core.hook_add(hook, record, begin=found.address, end=found.address)

    def during(self, operation, *arguments):
        self.seen = set()
        return operation(*arguments), self.seen

    def multiplying(self, seen):
        sites = (self.sites[address] for address, *_ in seen)
        return {function for function, mnemonic in sites if LONG_MULTIPLY.match(mnemonic)}


@pytest.mark.parametrize("name", SETS)
def test_no_secret_reaches_a_long_multiply_or_a_division(name, compiled):
    operations = Operations(*compiled("cortex-m3"), name)
    watch, by_attempts = Watch(operations), {}
    keygens, twins = [], None
    while not twins:
        number = len(keygens)
        keygens.append(watch.during(operations.run, "keygen", number)[1])
        trace, seen = watch.during(operations.run, "sign", number)
        assert not watch.multiplying(seen | keygens[-1])
        earlier = by_attempts.setdefault(operations.attempts("sign", trace), seen)
        twins = earlier is not seen and (earlier, seen)

    # Divisions see the same operands under every key, given the number of attempts.
    assert all(seen == keygens[0] for seen in keygens)
    assert twins[0] == twins[1]

    # Verifying does multiply its public data that way, which shows that the watch can see it.
    functions = watch.multiplying(watch.during(operations.run, "verify")[1])
    assert functions
    assert all(function.endswith("_variable_time") for function in functions)
