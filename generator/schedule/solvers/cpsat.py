"""Our own CP-SAT model: ports, width and register pressure. Registers are chosen afterwards."""

import math
from collections.abc import Mapping

from ortools.sat.python import cp_model
from ortools.sat.python.cp_model import CpModel, CpSolver, IntVar

from ..problem import Problem
from ..timing.cost import lower_bound
from .constraints import (
    Term,
    constrain_timing,
    cycle_price,
    limit_ports,
    objective,
    reservations,
    tune_for_stretches,
)
from .stretch import Stretch, dependencies

SPILL_CYCLES = 4  # what a stretch may grow by, to need one register less
# Many workers bring many strategies, which helps even on few cores.
PORTFOLIO = 8


def reorder(stretch: Stretch, weights: Mapping[int, int], seconds: float) -> list[int] | None:
    problem, model = stretch.problem, CpModel()
    files = range(len(problem.files))
    excess = [max(0, stretch.peak(file) - stretch.room(file)) for file in files]
    horizon = stretch.length + SPILL_CYCLES * sum(excess)
    length = model.new_int_var(1, horizon, "")
    starts = {number: model.new_int_var(0, horizon - 1, "") for number in stretch.times}
    model.add_hint(length, stretch.length)
    for number, start in starts.items():
        model.add_hint(start, stretch.times[number])
    constrain_timing(model, stretch, starts, length)

    spills = [model.new_int_var(0, most, "") for most in excess]
    for file in files:
        model.add_hint(spills[file], excess[file])
        _limit_pressure(model, stretch, starts, file, stretch.room(file) + spills[file], horizon)
    spill_price = SPILL_CYCLES * cycle_price(stretch)
    model.minimize(objective(stretch, starts, length, weights) + spill_price * sum(spills))

    solver = CpSolver()
    solver.parameters.max_time_in_seconds = seconds
    tune_for_stretches(solver)
    if solver.solve(model) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return None
    return sorted(starts, key=lambda number: solver.value(starts[number]))


def _limit_pressure(
    model: CpModel,
    stretch: Stretch,
    starts: Mapping[int, IntVar],
    file: int,
    registers: Term,
    horizon: int,
) -> None:
    """Nodes that share a cycle keep their present order, so each has an instant of its own."""
    lives = [life for v, life in stretch.lives.items() if stretch.problem.file_of[v] == file]
    if len(lives) <= stretch.room(file):
        return
    step, forever = len(starts), len(starts) * horizon
    instant = {number: starts[number] * step + rank for rank, number in enumerate(starts)}
    present = {number: stretch.times[number] * step + rank for rank, number in enumerate(starts)}

    def variable(hint: int) -> IntVar:
        made = model.new_int_var(0, forever + 1, "")
        model.add_hint(made, hint)
        return made

    intervals = []
    for birth, readers, survives in lives:
        born, born_now = (-1, -1) if birth is None else (instant[birth], present[birth])
        dies: Term
        if survives:
            dies, dies_now = forever, forever
        elif not readers:
            dies, dies_now = born + 1, born_now + 1
        elif len(readers) == 1:
            dies, dies_now = instant[readers[0]], present[readers[0]]
        else:
            dies = variable(dies_now := present[readers[-1]])
            model.add_max_equality(dies, [instant[reader] for reader in readers])
        intervals.append(model.new_interval_var(born, variable(dies_now - born_now), dies, ""))
    model.add_cumulative(intervals, [1] * len(intervals), registers)


def prove_bound(problem: Problem, known: float, seconds: float) -> float:
    """Cycles that no schedule beats on an in-order core, given one that takes `known`.

    It leaves out registers and the neighbouring iterations, which can only cost more.
    """
    if problem.core.width == 1:  # then counting instructions says as much
        return lower_bound(problem)
    model, horizon = CpModel(), math.ceil(known)
    length = model.new_int_var(1, horizon, "")
    starts = [model.new_int_var(0, horizon - 1, "") for _ in problem.nodes]
    for start in starts:
        model.add(start < length)
    for link in dependencies(problem):
        model.add(starts[link.target] >= starts[link.source] + link.latency)
    limit_ports(model, problem, zip([*starts, length - 1], reservations(problem), strict=False))
    model.minimize(length)

    solver = CpSolver()
    solver.parameters.max_time_in_seconds = seconds
    solver.parameters.num_workers = PORTFOLIO
    solver.solve(model)
    return max(lower_bound(problem), solver.best_objective_bound)
