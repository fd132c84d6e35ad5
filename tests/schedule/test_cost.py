from schedule.blocks import ALU, LOAD, MULTIPLY, WIDE, node, problem_of, random_problem

from asmloom.generator.schedule.solvers.quick import unscheduled
from asmloom.generator.schedule.timing.cost import issue_cycles, lower_bound


def issued(nodes, **core):
    problem = problem_of(nodes, **core)
    return issue_cycles(problem, unscheduled(problem).steps)


def test_a_flexible_instruction_leaves_its_port_to_one_that_needs_it():
    assert issued([node(ALU), node(MULTIPLY), node(MULTIPLY)]) == [0, 0, 2]


def test_two_micro_operations_on_one_port_take_two_cycles():
    assert issued([node(WIDE), node(WIDE)], width=6) == [0, 2]


def test_only_an_out_of_order_core_passes_a_waiting_instruction():
    nodes = [node(LOAD, write=[0]), node(ALU, [(0, 3)], read=[0]), node(ALU)]
    assert issued(nodes, width=4) == [0, 3, 3]
    assert issued(nodes, width=4, window=8) == [0, 3, 0]
    assert lower_bound(problem_of(nodes)) == 4


def test_a_loop_waits_for_what_it_carries():
    ends = {"live_in": [(0, "r0")], "live_out": [(0, "r0")]}
    problem = problem_of([node(MULTIPLY, modify=[0])], is_loop=True, **ends)
    assert unscheduled(problem).cycles == lower_bound(problem) == 4


def test_the_bound_is_below_the_simulated_time():
    for seed in range(100):
        problem = random_problem(seed, window=seed % 2 * 16, is_loop=False)
        last = max(issue_cycles(problem, unscheduled(problem).steps))
        assert lower_bound(problem) <= last + MULTIPLY.busy
