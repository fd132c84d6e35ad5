"""Reorders a stretch with SLOTHY."""

from collections.abc import Mapping
from typing import Any

from .constraints import constrain_timing, objective, tune_for_stretches
from .slothy_models import Hinted, configuration, source, symbol
from .stretch import Stretch


def reorder(stretch: Stretch, weights: Mapping[int, int], seconds: float) -> list[int] | None:
    problem = stretch.problem
    # Where the present order spills, SLOTHY has as many registers as that order would need.
    registers = [
        [f"{file.name}_{n}" for n in range(max(stretch.room(index), stretch.peak(index)))]
        for index, file in enumerate(problem.files)
    ]
    config = configuration(problem, {n: problem.nodes[n] for n in stretch.times}, registers)
    config.outputs = {symbol(value) for value, life in stretch.lives.items() if life.survives}
    config.rename_inputs, config.rename_outputs = {"other": "static"}, {"other": "any"}
    config.constraints.stalls_allowed = stretch.length
    config.timeout = seconds
    slothy = _Slothy(config, _stretch=stretch, _weights=weights)
    return slothy.order() if slothy.optimize(source(stretch.times)) else None


class _Slothy(Hinted):
    _stretch: Stretch
    _weights: Mapping[int, int]

    def order(self) -> list[int]:
        positions = self._variables("program_start_var")
        return sorted(positions, key=lambda number: self._model.cp_solver.value(positions[number]))

    def _variables(self, name: str) -> dict[int, Any]:
        return {node.inst.number: getattr(node, name) for node in self._model.tree.nodes}

    def _add_constraints_misc(self) -> None:
        """SLOTHY knows only of registers; memory, flags and the stretch's surroundings are ours."""
        model, stretch = self._model.cp_model, self._stretch
        positions, starts = self._variables("program_start_var"), self._variables("cycle_start_var")
        for link in stretch.timeline.links:
            if not link.laps and link.source in positions and link.target in positions:
                model.add(positions[link.source] < positions[link.target])
        model.add(self._length() <= stretch.length)
        constrain_timing(model, stretch, starts, self._length())
        for number, start in starts.items():
            model.add_hint(start, stretch.times[number])

    def _add_objective(self) -> None:
        super()._add_objective()
        starts = self._variables("cycle_start_var")
        self._model.cp_model.minimize(
            objective(self._stretch, starts, self._length(), self._weights)
        )

    def _init_external_model_and_solver(self) -> None:
        super()._init_external_model_and_solver()
        tune_for_stretches(self._model.cp_solver)
