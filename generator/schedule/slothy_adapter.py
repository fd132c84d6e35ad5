"""SLOTHY, told about the instruction set and the core by a problem alone.

It never sees real assembly: each line names a node, and each value is a symbolic register.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from slothy.core.config import Config
from slothy.core.core import SlothyBase
from slothy.helper import SourceLine

from .constraints import constrain_timing, objective, tune_for_windows
from .problem import Node
from .window import Window

_LOG = logging.getLogger(__name__)
_LOG.setLevel(logging.ERROR)


def reorder(window: Window, weights: Mapping[int, int], seconds: float) -> list[int] | None:
    architecture, core = _architecture(window), _core(window)
    config = Config(architecture, core, _LOG)
    config.outputs = {_symbol(value) for value, life in window.lives.items() if life.survives}
    config.rename_inputs, config.rename_outputs = {"other": "static"}, {"other": "any"}
    config.allow_useless_instructions = True  # such as one that is there for its flags
    config.unsafe_address_offset_fixup = False
    config.variable_size = True
    config.constraints.stalls_allowed = window.length
    config.solver_search_strategy = "auto"
    config.timeout = seconds
    slothy = _Slothy(window, weights, config)
    lines = [SourceLine(f"node {number}") for number in window.times]
    return slothy.order() if slothy.optimize(lines) else None


class _Slothy(SlothyBase):  # type: ignore[misc]
    _window: Window
    _weights: Mapping[int, int]

    def __init__(self, window: Window, weights: Mapping[int, int], config: Any) -> None:
        super().__init__(config.arch, config.target, logger=_LOG, config=config)
        self.__dict__.update(_window=window, _weights=weights)  # SLOTHY refuses new attributes

    def order(self) -> list[int]:
        positions = self._variables("program_start_var")
        return sorted(positions, key=lambda number: self._model.cp_solver.value(positions[number]))

    def _variables(self, name: str) -> dict[int, Any]:
        return {node.inst.number: getattr(node, name) for node in self._model.tree.nodes}

    def _length(self) -> Any:
        return self._model.min_slots // self._model.pfactor + self._model.stalls

    def _add_constraints_misc(self) -> None:
        """SLOTHY knows only of registers; memory, flags and the window's surroundings are ours."""
        model, window = self._model.cp_model, self._window
        positions, starts = self._variables("program_start_var"), self._variables("cycle_start_var")
        for link in window.timeline.links:
            if not link.laps and link.source in positions and link.target in positions:
                model.add(positions[link.source] < positions[link.target])
        model.add(self._length() <= window.length)
        constrain_timing(model, window, starts, self._length())
        for number, start in starts.items():
            model.add_hint(start, window.times[number])

    def _add_objective(self) -> None:
        super()._add_objective()
        starts = self._variables("cycle_start_var")
        self._model.cp_model.minimize(
            objective(self._window, starts, self._length(), self._weights)
        )

    def _init_external_model_and_solver(self) -> None:
        super()._init_external_model_and_solver()
        tune_for_windows(self._model.cp_solver)

    def _solve(self) -> bool:
        """Solving for the present timing first leaves a complete hint for the real search."""
        parameters = self._model.cp_solver.parameters
        parameters.fix_variables_to_their_hinted_value = True
        super()._solve()
        parameters.fix_variables_to_their_hinted_value = False
        return bool(super()._solve())

    def _extract_result(self) -> None:
        """Only the order is wanted: the whole block is given registers afterwards."""


class _Instruction:
    args_in_combinations = args_out_combinations = args_in_out_combinations = None
    args_in_out_different = args_in_inout_different = None

    def __init__(self, number: int, node: Node, file_of: Sequence[int]) -> None:
        self.number, self.node = number, node
        modified = {use.value for use in node.uses if use.reads and use.writes}
        roles = {
            "in": {use.value for use in node.uses if use.reads} - modified,
            "out": {use.value for use in node.uses if not use.reads},
            "in_out": modified,
        }
        for role, values in roles.items():
            setattr(self, f"num_{role}", len(values))
            setattr(self, f"args_{role}", [_symbol(value) for value in sorted(values)])
            setattr(self, f"arg_types_{role}", [file_of[value] for value in sorted(values)])
            setattr(self, f"args_{role}_restrictions", [None] * len(values))

    def __str__(self) -> str:
        return f"node {self.number}"

    def __deepcopy__(self, _memo: object) -> "_Instruction":
        """SLOTHY keeps a copy from before renaming, which is never applied here."""
        return self

    def is_load_store_instruction(self) -> bool:
        return False

    def global_parsing_cb(self, _node: object, log: object) -> bool:
        return False


class _Files:
    """Stands for SLOTHY's enumeration of register types, which are numbers here."""

    default_reserved, default_aliases = set, dict

    def __init__(self, registers: list[list[str]], file_of: Mapping[str, int]) -> None:
        self._registers, self.find_type = registers, file_of.get

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self._registers)))

    def list_registers(self, file: int, only_extra: bool = False, **_: bool) -> list[str]:
        return [] if only_extra else list(self._registers[file])

    def is_renamed(self, _file: int) -> bool:
        return True


def _architecture(window: Window) -> SimpleNamespace:
    problem = window.problem
    # Where the present order spills, SLOTHY has as many registers as that order would need.
    registers = [
        [f"{file.name}_{n}" for n in range(max(window.room(index), window.peak(index)))]
        for index, file in enumerate(problem.files)
    ]
    kinds = _Files(registers, {_symbol(value): problem.file_of[value] for value in window.lives})

    def parse(line: Any) -> list[_Instruction]:
        number = int(line.text.split()[1])
        return [_Instruction(number, problem.nodes[number], problem.file_of)]

    return SimpleNamespace(RegisterType=kinds, Instruction=SimpleNamespace(parser=parse))


def _core(window: Window) -> SimpleNamespace:
    """SLOTHY places one micro-operation of each node; `constrain_timing` counts them all."""
    problem = window.problem
    portless = tuple(f"slot {n}" for n in range(problem.width))
    choices = {n: (*problem.nodes[n].cost.ports, portless)[0] for n in window.times}
    return SimpleNamespace(
        issue_rate=problem.width,
        ExecutionUnit=sorted({port for ports in choices.values() for port in ports}),
        get_units=lambda instruction: list(choices[instruction.number]),
        get_inverse_throughput=lambda i: i.node.cost.busy if i.node.cost.ports else 1,
        get_latency=lambda source, _output, _target: source.node.cost.latency,
        has_min_max_objective=lambda _config: False,
    )


def _symbol(value: int) -> str:
    return f"value{value}"
