"""What is stored and when. The solver and the timer are stood in for, so nothing here is timed."""

from dataclasses import replace
from functools import partial

import pytest

from asmloom.generator.errors import InputError
from asmloom.generator.files import write_files
from asmloom.generator.pipeline import schedule_kernel, stored_files
from asmloom.generator.schedule.solvers.quick import unscheduled
from asmloom.tuning import kernel_search
from asmloom.tuning.measure.significance import Verdict
from asmloom.tuning.optimize import optimize as optimize_with_any

optimize = partial(optimize_with_any, scheduler="list")


def store(target, kernel):
    write_files(target.workspace.out(target.name), stored_files(target, kernel))


def stored(target):
    return {path.name: path.read_text() for path in target.workspace.out(target.name).iterdir()}


def relabelled(kernel, label):
    return replace(kernel, schedules=tuple(replace(s, scheduler=label) for s in kernel.schedules))


@pytest.fixture
def case(make_target, monkeypatch):
    """A target stored in source order, that kernel, and a better one."""
    monkeypatch.setattr("asmloom.generator.draft.Draft.sites", lambda _: [])
    target = make_target()
    good = schedule_kernel(target, "small")
    poor = replace(good, schedules=tuple(map(unscheduled, good.problems)))
    store(target, poor)
    return target, poor, good


def test_a_cheaper_schedule_is_proved_and_then_stored(case):
    (target, poor, good), shown = case, []
    (outcome,) = optimize(target, ["small"], 600, lambda files: not shown.append(files))
    assert outcome.replaced
    assert (outcome.cycles_before, outcome.cycles_after) == (poor.cycles, good.cycles)
    assert outcome.bound <= outcome.cycles_after < outcome.cycles_before
    assert shown[-1].items() < stored(target).items()
    assert not optimize(target, ["small"], 600, pytest.fail)[0].replaced


def test_a_refused_schedule_is_not_stored(case):
    target, before = case[0], stored(case[0])
    (outcome,) = optimize(target, ["small"], 600, lambda _: False)
    assert (outcome.replaced, stored(target)) == (False, before)
    assert "not accepted" in outcome.reason


def test_what_another_run_stores_meanwhile_is_kept(case):
    target, _, good = case

    def accept(_):
        store(target, relabelled(good, "rival"))
        return True

    assert not optimize(target, ["small"], 600, accept)[0].replaced
    assert {s.scheduler for s in schedule_kernel(target, "small").schedules} == {"rival"}


def test_a_model_does_not_displace_a_measurement(case):
    target, poor, _ = case
    store(target, relabelled(poor, "none, measured"))
    before = stored(target)
    (outcome,) = optimize(target, ["small"], 600, pytest.fail)
    assert stored(target) == before
    assert "measurement" in outcome.reason


@pytest.mark.parametrize(("p_value", "replaced"), [(1e-6, True), (0.2, False)])
def test_only_a_confirmed_winner_is_stored_as_measured(case, monkeypatch, p_value, replaced):
    (target, _, good), clock = case, [0]

    def fastest(*_):
        clock[0] += 600
        return good

    monkeypatch.setattr(kernel_search.time, "monotonic", lambda: clock[0])
    monkeypatch.setattr("asmloom.tuning.optimize.require_host", lambda _: None)
    monkeypatch.setattr(kernel_search, "fastest", fastest)
    monkeypatch.setattr(kernel_search, "confirm", lambda *_: Verdict(100, 75, 0.25, p_value))
    (outcome,) = optimize(target, ["small"], 600, lambda _: True, measure=True)
    assert (outcome.replaced, outcome.ticks_before) == (replaced, 100)
    assert outcome.ticks_after == (75 if replaced else 100)
    assert any(s.measured for s in schedule_kernel(target, "small").schedules) == replaced


def test_a_spent_budget_is_reported(case):
    (outcome,) = optimize(case[0], ["small"], 1e-9, pytest.fail)
    assert "budget ran out" in outcome.reason


def test_an_unknown_kernel_is_refused(case):
    with pytest.raises(InputError, match=r"'smal'.*'small'"):
        optimize(case[0], ["smal"], 1, pytest.fail)
