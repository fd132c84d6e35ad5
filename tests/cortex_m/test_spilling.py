"""CP-SAT's model of loads, stores and spills, and the rotations that Keccak is steered out of."""

from dataclasses import replace

import pytest
from schedule.blocks import ALU, LOAD, behaviour, meaning, node, problem_of, random_problem

from asmloom.generator.plan import plan
from asmloom.generator.schedule.problem import Cost, Stalls
from asmloom.generator.schedule.solvers.events import events_of, price
from asmloom.generator.schedule.solvers.quick import unscheduled
from asmloom.generator.schedule.solvers.spilling import respilled
from asmloom.generator.schedule.solvers.transfers import place
from asmloom.generator.schedule.validate import fault
from asmloom.generator.target import load_target

STORE = Cost(1, (("s",),), 1, 1)


def with_stalls(problem):
    files = (problem.files[0]._replace(spill=STORE),)
    return replace(problem, files=files).on_core(width=1, stalls=Stalls(2, 1, -1, 1))


@pytest.mark.parametrize(("registers", "runs"), [(6, 1), (3, 2), (2, 3)])
def test_loads_form_as_few_runs_as_the_registers_allow(registers, runs):
    pairs = [(node(LOAD, write=[n]), node(ALU, [(2 * n, 1)], read=[n])) for n in range(6)]
    problem = with_stalls(problem_of([n for pair in pairs for n in pair], registers))
    events = list(events_of(problem, unscheduled(problem).steps))
    placed = place(problem, events, 0, len(events) - 1, seconds=60)
    assert price(problem, events) - price(problem, placed) == 2 * (6 - runs)


def test_the_solver_spills_a_value_to_join_runs():
    """Of three registers, the idle value leaves two for each run of loads."""
    pairs = [(node(LOAD, write=[n + 1]), node(ALU, [(2 * n, 1)], read=[n + 1])) for n in range(30)]
    idle = [(0, "r0")]
    problem = with_stalls(problem_of([n for pair in pairs for n in pair], 3, idle, idle))
    events = list(events_of(problem, unscheduled(problem).steps))
    assert "spill" not in {event.action for event in events}
    assert "spill" in {event.action for event in place(problem, events, 0, 60, seconds=60)}


def test_solved_schedules_compute_their_blocks():
    solved = 0
    for seed in range(8):
        problem = with_stalls(random_problem(seed, size=24, registers=5 + seed % 3))
        start = unscheduled(problem)
        if found := next(respilled(problem, start, "cp-sat", seconds=60), None):
            assert not fault(problem, found.steps)
            assert behaviour(problem, found.steps) == meaning(problem)
            solved += found.cycles < start.cycles
    assert solved


def test_steered_rounds_rotate_nothing():
    target = load_target("cortex-m4")
    halves = plan(target, target.machine, "keccak")
    steps = [*halves.before, *(step for one in halves.rounds for step in one), *halves.after]
    assert "rotate32" not in {step.op for step in steps}
