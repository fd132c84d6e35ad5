import os
import subprocess
import sys
from itertools import permutations

import pytest
from schedule.blocks import ALU, LOAD, behaviour, meaning, node, problem_of, random_problem

from asmloom.generator.errors import InputError
from asmloom.generator.schedule.problem import rank
from asmloom.generator.schedule.solvers import cpsat, search, slothy_adapter
from asmloom.generator.schedule.solvers.quick import in_order, quick_schedule, unscheduled
from asmloom.generator.schedule.solvers.search import Job, improve, solve
from asmloom.generator.schedule.solvers.stretch import Timeline
from asmloom.generator.schedule.validate import fault

SOLVERS = pytest.mark.parametrize("solver", [cpsat, slothy_adapter])


def loads_and_uses(count, registers=8):
    """In source order, each use waits for the load just before it."""
    pairs = [(node(LOAD, write=[n]), node(ALU, [(2 * n, 3)], read=[n])) for n in range(count)]
    return problem_of([n for pair in pairs for n in pair], registers, is_loop=True)


def reordered(solver, problem, start, first=0, size=100, seconds=20):
    stretch = Timeline.of(problem, start).stretch(first, size)
    inside = solver.reorder(stretch, dict.fromkeys(stretch.times, 0), seconds)
    return in_order(problem, stretch.spliced(inside), "test")


@SOLVERS
@pytest.mark.parametrize(("registers", "best"), [(8, 7), (2, 8)])
def test_a_solver_finds_the_best_order_that_the_registers_allow(solver, registers, best):
    problem = loads_and_uses(4, registers)
    assert unscheduled(problem).cycles == 13
    found = reordered(solver, problem, unscheduled(problem))
    assert (found.cycles, found.spills) == (best, 0)


@SOLVERS
def test_a_solver_honours_every_dependency(solver):
    for seed in range(8):
        problem = random_problem(seed, size=20, registers=4 + seed)
        found = reordered(solver, problem, unscheduled(problem), first=2 * seed, size=6)
        assert behaviour(problem, found.steps) == meaning(problem)


def test_cp_sat_removes_spills():
    loads = [node(LOAD, write=[n]) for n in range(6)]
    problem = problem_of([*loads, *(node(ALU, [(n, 3)], read=[n]) for n in range(6))], registers=3)
    assert unscheduled(problem).spills == 3
    assert reordered(cpsat, problem, unscheduled(problem)).spills == 0


def test_a_proved_bound_holds_for_every_order():
    tight = 0
    for seed in range(12):
        problem = random_problem(seed, size=5, registers=12, is_loop=seed % 2 == 0)
        orders = [
            order
            for order in permutations(range(5))
            if all(
                e.source in order[:i] for i, n in enumerate(order) for e in problem.nodes[n].after
            )
        ]
        best = min(in_order(problem, order, "test").cycles for order in orders)
        bound = cpsat.prove_bound(problem, best, seconds=20)
        assert bound <= best
        tight += bound == best
    assert tight


@pytest.mark.parametrize("scheduler", ["cp-sat", "slothy"])
def test_the_label_names_the_solver_that_improved_a_block(scheduler):
    problem = loads_and_uses(4)
    (result,) = improve([Job(problem, unscheduled(problem))], scheduler, seconds=60)
    assert (result.schedule.scheduler, result.schedule.cycles) == (scheduler, 7)
    assert result.bound == 7


def sabotage(monkeypatch, after_a_gain):
    """The real worker, which runs this statement once it has reported its first schedule."""
    script = f"""
import os, signal, time
from asmloom.generator.schedule.solvers import worker
real = worker.improvements
def once(*arguments):
    yield next(real(*arguments))
    {after_a_gain}
worker.improvements = once
worker.main()
"""
    monkeypatch.setattr(search, "WORKER", (sys.executable, "-c", script))


@pytest.mark.parametrize(
    "fate",
    [
        "os.kill(os.getpid(), signal.SIGKILL)",
        pytest.param("os.abort()", marks=pytest.mark.slow),
        "bytearray(2 << 30)",
    ],
)
def test_a_dead_solver_leaves_its_best_so_far(monkeypatch, caplog, tmp_path, fate):
    monkeypatch.chdir(tmp_path)
    sabotage(monkeypatch, fate)
    problem = loads_and_uses(40)
    (result,) = improve([Job(problem, unscheduled(problem))], "cp-sat", seconds=30)
    assert fault(problem, result.schedule.steps) is None
    assert result.schedule.cycles < unscheduled(problem).cycles
    assert "cp-sat stopped early" in caplog.text


def test_a_hung_solver_is_killed_and_its_reports_are_checked(monkeypatch):
    problem = loads_and_uses(4)
    good = quick_schedule(problem)
    lines = [
        search.Report(key=problem.key, steps=steps).model_dump_json()
        for steps in (good.steps, good.steps[1:])
    ]
    script = 'printf "%s\\n" "$@"; printf "{"; exec sleep 600'
    monkeypatch.setattr(search, "WORKER", ("sh", "-c", script, "sh", *lines))
    (result,) = improve([Job(problem, unscheduled(problem))], "cp-sat", seconds=0.1)
    assert result.schedule.steps == good.steps
    assert rank(good) < rank(unscheduled(problem))


def test_no_solver_starts_for_a_finished_block_or_under_the_override(monkeypatch):
    monkeypatch.setattr(search, "WORKER", ("/no/such/solver",))
    assert solve({"k": problem_of([node(ALU)] * 20)}, "cp-sat")["k"].scheduler == "list"
    monkeypatch.setenv("ASMLOOM_SCHEDULER", "list")
    assert solve({"k": random_problem(1)}, "cp-sat")["k"].scheduler == "list"
    monkeypatch.setenv("ASMLOOM_SCHEDULER", "lsit")
    with pytest.raises(InputError, match=r"'lsit'.*'list'"):
        solve({}, "cp-sat")


def test_an_unguarded_script_solves_without_importing_a_solver(make_target):
    root = make_target().workspace.root
    (root / "script.py").write_text("""
import sys
from asmloom.tuning import optimize
from asmloom.generator import pipeline
from asmloom.generator.target import load_target
kernel = pipeline.schedule_kernel(load_target("mine.toml"), "small")
print("cp-sat" in {s.scheduler for s in kernel.schedules}, {"ortools", "slothy"} & set(sys.modules))
""")
    environment = os.environ | {"ASMLOOM_SCHEDULER": "cp-sat"}
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=root, env=environment, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("True set()\n", "")
