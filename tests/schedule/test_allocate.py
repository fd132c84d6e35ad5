import random

import pytest
from schedule.blocks import (
    ALU,
    behaviour,
    meaning,
    node,
    problem_of,
    random_order,
    random_problem,
)

from asmloom.generator.schedule.allocation.allocate import allocate
from asmloom.generator.schedule.problem import rank
from asmloom.generator.schedule.solvers.greedy import list_order
from asmloom.generator.schedule.solvers.quick import quick_schedule, unscheduled
from asmloom.generator.schedule.solvers.variation import crossed, fresh_order, skewed
from asmloom.generator.schedule.validate import fault


@pytest.mark.parametrize("window", [0, 16])
@pytest.mark.parametrize("registers", [3, 4, 6])
def test_any_order_keeps_its_meaning_under_a_tight_budget(registers, window):
    actions = set()
    for seed in range(150):
        problem = random_problem(seed, registers=registers, window=window)
        steps = allocate(problem, random_order(problem, seed))
        assert behaviour(problem, steps) == meaning(problem), seed
        assert fault(problem, steps) is None, seed
        actions |= {step.action for step in steps}
    assert actions >= {"run", "spill", "reload"}


def test_a_value_that_nothing_rewrites_is_moved_home():
    problem = problem_of([], 2, live_in=[(0, "r0")], live_out=[(0, "r1")])
    assert allocate(problem, []) == (("move", 0, ("r1", "r0")),)


def test_a_value_that_is_written_in_the_block_needs_no_move():
    for seed in range(50):
        nodes = [node(ALU, write=[n + 3], read=[n, n + 1]) for n in range(12)]
        ends = random.Random(seed).sample(["r0", "r1", "r2", "r3"], 3)
        entering = [(0, "r0"), (1, "r1"), (2, "r2")]
        problem = problem_of(nodes, 4, entering, list(zip((12, 13, 14), ends, strict=True)))
        steps = allocate(problem, range(12))
        assert behaviour(problem, steps) == meaning(problem)
        assert {step.action for step in steps} == {"run"}


def test_nothing_is_spilled_when_the_values_fit():
    nodes = [node(ALU, write=[n + 2], read=[n, n + 1]) for n in range(20)]
    problem = problem_of(nodes, registers=2, live_in=[(0, "r0"), (1, "r1")])
    assert {step.action for step in allocate(problem, range(20))} == {"run"}


def test_a_full_file_can_be_rotated():
    problem = problem_of(
        [], 3, live_in=[(0, "r0"), (1, "r1"), (2, "r2")], live_out=[(0, "r1"), (1, "r2"), (2, "r0")]
    )
    assert behaviour(problem, allocate(problem, [])) == meaning(problem)


def test_validation_notices_a_missing_step():
    for seed in range(20):
        problem = random_problem(seed)
        steps = unscheduled(problem).steps
        for position in range(len(steps)):
            damaged = steps[:position] + steps[position + 1 :]
            if fault(problem, damaged) is None:
                assert behaviour(problem, damaged) == meaning(problem)
        assert fault(problem, steps[1:])


def test_list_scheduling_is_valid_and_never_worse_than_the_source():
    for seed in range(40):
        problem = random_problem(seed, registers=3 + seed % 6, window=seed % 2 * 16)
        schedule = quick_schedule(problem)
        assert behaviour(problem, schedule.steps) == meaning(problem)
        assert rank(schedule) <= rank(unscheduled(problem))


def test_variations_are_valid_orders():
    changed = 0
    for seed in range(60):
        problem, source = random_problem(seed), random.Random(seed)
        parent = list_order(problem, 8)
        for order in (
            crossed(parent, fresh_order(problem, source), source),
            skewed(problem, parent, source),
        ):
            assert fault(problem, allocate(problem, order)) is None
            changed += order != parent
    assert changed > 30
