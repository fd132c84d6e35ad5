"""Has SLOTHY software-pipeline a loop: it chooses the nodes that run an iteration early."""

import math

from ..problem import Node, Problem, Schedule
from ..timing.cost import lower_bound
from .constraints import limit_ports, reservations, tune_for_stretches
from .cpsat import PORTFOLIO
from .slothy_models import Hinted, configuration, source, symbol
from .stretch import Timeline


def pipeline(problem: Problem, start: Schedule, seconds: float) -> tuple[int, ...] | None:
    nodes = _as_one_iteration(problem)
    # With a register for each value, SLOTHY need not search for names, which is most of its time.
    registers = [
        [symbol(value) for value, file in enumerate(problem.file_of) if file == index]
        for index in range(len(problem.files))
    ]
    config = configuration(problem, nodes, registers)
    config.constraints.allow_renaming = False
    timeline = Timeline.of(problem, start)
    config.sw_pipelining.enabled, config.sw_pipelining.allow_post = True, False
    config.sw_pipelining.pre_before_post = config.hints.all_core = False
    config.hints.order_hint_orig_order = config.hints.rename_hint_orig_rename = False
    config.inputs_are_outputs = True
    config.rename_inputs = config.rename_outputs = {"other": "static"}
    config.constraints.stalls_allowed = timeline.period
    config.timeout = seconds
    config.objective_lower_bound = (math.ceil(lower_bound(problem)) + 1) * len(nodes) - 1
    slothy = _Slothy(config, _timeline=timeline)
    return slothy.order() if slothy.optimize(source(nodes)) else None


def _as_one_iteration(problem: Problem) -> dict[int, Node]:
    """A value that goes round the loop keeps its symbol. The closing only takes issue slots."""
    assert problem.overlap
    carried, work = problem.replaces, len(problem.nodes) - problem.overlap.closing
    return {
        number: node._replace(
            uses=tuple(u._replace(value=carried.get(u.value, u.value)) for u in node.uses)
            if number < work
            else ()
        )
        for number, node in enumerate(problem.nodes)
    }


class _Slothy(Hinted):
    """SLOTHY lays out two iterations. An early node of the second lies in the first half."""

    _timeline: Timeline

    def order(self) -> tuple[int, ...]:
        """The first half, in which early nodes are numbered as those of the second iteration."""
        solver, nodes = self._model.cp_solver, self._model.tree.nodes
        places = [solver.value(node.program_start_var) for node in nodes]
        return tuple(sorted(range(len(nodes)), key=places.__getitem__)[: len(nodes) // 2])

    def _add_constraints_register_usage(self) -> None:
        """Counting live values slows the search, so is left out for a file that is half empty."""
        super()._add_constraints_register_usage()
        timeline, usages = self._timeline, self._model.register_usages
        whole = timeline.stretch(0, len(timeline.order))
        for index, file in enumerate(timeline.problem.files):
            if 2 * whole.peak(index) <= whole.room(index):
                continue
            names = self.arch.RegisterType.list_registers(index)
            lives = [interval for name in names for interval in usages.get(name, ())]
            self._model.cp_model.add_cumulative(lives, [1] * len(lives), len(file.registers))

    def _add_constraints_misc(self) -> None:
        """Memory, flags, the closing and the ports of every micro-operation are ours to add."""
        model, timeline, period = self._model.cp_model, self._timeline, self._length()
        problem, nodes = timeline.problem, self._model.tree.nodes_low
        assert problem.overlap
        model.add(period >= math.ceil(lower_bound(problem)))
        model.add(period <= timeline.period)
        starts = [self._NewIntVar(0, timeline.period - 1) for _ in nodes]
        for number, (node, start) in enumerate(zip(nodes, starts, strict=True)):
            model.add(start < period)
            model.add(start == node.cycle_start_var).only_enforce_if(~node.pre_var)
            model.add(start == node.sibling.cycle_start_var).only_enforce_if(node.pre_var)
            model.add_hint(start, timeline.times[number])
            model.add_hint(node.pre_var, False)
            if number not in problem.overlap.movable:
                model.add(node.pre_var == 0)
        work = len(nodes) - problem.overlap.closing
        for target, sources in enumerate(problem.predecessors):
            for before in sources:
                first, second = nodes[before], nodes[target]
                model.add_implication(second.pre_var, first.pre_var)
                together = [[second.pre_var], [~first.pre_var]] if target < work else [[]]
                for same_stage in together:
                    model.add(starts[before] <= starts[target]).only_enforce_if(same_stage)
        limit_ports(model, problem, zip([*starts, period - 1], reservations(problem), strict=True))

    def _add_objective(self) -> None:
        """Each early node lengthens the code around the loop, and holds a register across it."""
        super()._add_objective()
        early = [node.pre_var for node in self._model.tree.nodes_low]
        self._model.cp_model.minimize(self._length() * len(early) + sum(early))

    def _init_external_model_and_solver(self) -> None:
        super()._init_external_model_and_solver()
        tune_for_stretches(self._model.cp_solver)
        self._model.cp_solver.parameters.num_workers = PORTFOLIO
