import platform
import random
import time
from dataclasses import replace

import pytest

from asmloom.generator.contract import Argument, Contract, Interval
from asmloom.generator.errors import InputError
from asmloom.generator.host import require_host
from asmloom.generator.pipeline import schedule_kernel
from asmloom.generator.schedule.solvers.quick import unscheduled
from asmloom.generator.schedule.validate import fault
from asmloom.tuning.measure import tournament
from asmloom.tuning.measure.kernels import Samples, time_kernels
from asmloom.tuning.measure.significance import compare

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="runs x86-64 code")


def synthetic(seed, gain, noise=0.03, luck=0.01):
    """Rounds share a load, each process has its luck, and now and then an interrupt strikes."""
    source = random.Random(seed)
    loads = [[source.choice((1, 1.6)) for _ in range(40)] for _ in range(25)]

    def process(ticks, rounds):
        ticks *= source.gauss(1, luck)
        spikes = source.choices((1, 9), (30, 1), k=len(rounds))
        return tuple(
            ticks * a * b * source.gauss(1, noise) for a, b in zip(rounds, spikes, strict=True)
        )

    return [Samples(tuple(process(t, r) for r in loads)) for t in (1000, 1000 * (1 - gain))]


def test_noise_does_not_win():
    assert sum(compare(*synthetic(seed, gain=0)).faster for seed in range(300)) <= 2


def test_a_real_gain_wins_and_a_loss_does_not():
    for seed in range(20):
        verdict = compare(*synthetic(seed, gain=0.05))
        assert verdict.faster
        assert verdict.gain == pytest.approx(0.05, abs=0.015)
        assert not compare(*synthetic(seed, gain=-0.05)).faster


def test_a_certain_but_tiny_gain_does_not_win():
    verdict = compare(*synthetic(0, gain=0.002, noise=0, luck=0))
    assert verdict.p_value < 1e-6
    assert not verdict.faster


def test_many_rounds_of_one_process_are_not_enough():
    assert not compare(Samples(((100.0,) * 999,)), Samples(((50.0,) * 999,))).faster


def checker(limit):
    """A kernel that traps unless its buffer is aligned and its first element is at most `limit`."""
    argument = Argument("windows", "uint16", 4, "read", input=Interval(7, 9))
    code = f"""
    .globl f
f:  test $63, %dil
    jnz 1f
    cmpw ${limit}, (%rdi)
    ja 1f
    ret
1:  ud2
"""
    return Contract((), {"kind": "sparse"}, (argument,)), "f", code


@on_x86
def test_candidates_may_share_a_symbol_and_get_inputs_in_range():
    samples = time_kernels([checker(9), checker(10)], processes=2, rounds=3)
    assert [[len(rounds) for rounds in s.processes] for s in samples] == [[3, 3], [3, 3]]
    with pytest.raises(InputError, match="ended with status"):
        time_kernels([checker(6)])


def test_a_missing_compiler_is_named(monkeypatch):
    monkeypatch.setenv("CC", "no-such-cc")
    with pytest.raises(InputError, match="no-such-cc"):
        time_kernels([checker(9)])


def test_a_foreign_target_is_refused(make_target):
    machine = make_target("zen3").machine
    with pytest.raises(InputError, match="cannot time armv7m kernels"):
        require_host(
            replace(machine, isa=machine.isa.model_copy(update={"architecture": "armv7m"}))
        )


@on_x86
def test_a_missing_feature_is_named(make_target):
    machine = make_target("zen3").machine
    with pytest.raises(InputError, match="lacks avx9000"):
        require_host(
            replace(machine, core=machine.core.model_copy(update={"features": ["avx9000"]}))
        )


def test_the_tournament_follows_the_timer(make_target, monkeypatch):
    """This timer likes what the model does not."""
    target, clock = make_target(), iter(range(1000))
    kernel = schedule_kernel(target, "small")
    monkeypatch.setattr(time, "monotonic", lambda: next(clock))
    monkeypatch.setattr(
        tournament, "_time", lambda _, kernels, __: [Samples(((1 / k.cycles,),)) for k in kernels]
    )
    winner = tournament.fastest(target, [kernel], deadline=9)
    for block in tournament.hot_blocks(kernel):
        problem, schedule = kernel.problems[block], winner.schedules[block]
        assert fault(problem, schedule.steps) is None
        assert schedule.cycles >= unscheduled(problem).cycles
