"""The timing of a stretch, as constraints on a CP-SAT model: our own, or the one SLOTHY builds."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ortools.sat.python.cp_model import CpModel, CpSolver, IntervalVar, IntVar, LinearExpr

from ..problem import Problem
from ..timing.cost import reservation
from ..timing.ports import Reservation, ports_of
from .stretch import Stretch

Term = LinearExpr | int
FAR = 1 << 20  # cycles


def constrain_timing(
    model: CpModel, stretch: Stretch, starts: Mapping[int, IntVar], length: Term
) -> None:
    """What follows the stretch moves with its `length`, and so does the next iteration."""
    problem, timeline = stretch.problem, stretch.timeline
    saved = stretch.length - length
    before = set(timeline.order[: stretch.start])

    def time(number: int, laps: int = 0) -> Term:
        if number in starts:
            first: Term = starts[number]
        else:
            now = timeline.times.get(number, timeline.period - 1) - stretch.begin
            first = now if number in before else now - saved
        return first + laps * (timeline.period - saved) if laps else first

    for source, target, latency, laps in timeline.links:
        inside = source in starts or target in starts
        if inside or (latency and (laps or (source in before) != (target in before))):
            model.add(time(target, laps) >= time(source) + latency)
    for start in starts.values():
        model.add(start < length)

    held = reservations(problem)
    reach = max(map(len, held))
    issues: list[tuple[Term, Reservation]] = [(starts[n], held[n]) for n in starts]
    for laps in (-1, 0, 1) if problem.is_loop else (0,):
        for number, ports in enumerate(held):
            now = timeline.times.get(number, timeline.period - 1) + laps * timeline.period
            near = stretch.begin - len(ports) < now < stretch.end + reach - 1
            if near and (laps or number not in starts):
                neighbour = model.new_int_var(-FAR, FAR, "")
                model.add(neighbour == time(number, laps))
                issues.append((neighbour, ports))
    limit_ports(model, problem, issues)


def reservations(problem: Problem) -> list[Reservation]:
    """Of each node, and then of the branch."""
    ports, branch = ports_of(problem), problem.branch
    last = [ports.reservation(branch, slots=branch.slots)] if branch else []
    return [*(reservation(ports, node) for node in problem.nodes), *last]


def limit_ports(
    model: CpModel, problem: Problem, issues: Iterable[tuple[Term, Reservation]]
) -> None:
    ports = ports_of(problem)
    users: dict[int, list[tuple[IntervalVar, int]]] = defaultdict(list)
    for start, held in issues:
        cycles = [model.new_fixed_size_interval_var(start + n, 1, "") for n in range(len(held))]
        for (cycle, group), demand in ports.demands(held).items():
            users[group].append((cycles[cycle], demand))
    for group, pairs in users.items():
        model.add_cumulative([i for i, _ in pairs], [d for _, d in pairs], ports.capacities[group])


def objective(
    stretch: Stretch, starts: Mapping[int, IntVar], length: Term, weights: Mapping[int, int]
) -> LinearExpr:
    """Cycles first. Then `weights` pushes the idle slots along, to where they add up to a cycle."""
    drift = LinearExpr.weighted_sum(list(starts.values()), [weights[n] for n in starts])
    return drift + length * cycle_price(stretch)


def cycle_price(stretch: Stretch) -> int:
    return 8 * len(stretch.times)


def tune_for_stretches(solver: CpSolver) -> None:
    """Stretches are small and many, so a long preparation would never pay."""
    solver.parameters.num_workers = 1
    solver.parameters.cp_model_probing_level = 0
    solver.parameters.linearization_level = 0
    solver.parameters.symmetry_level = 0
    solver.parameters.max_presolve_iterations = 1
