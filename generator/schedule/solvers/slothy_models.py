"""SLOTHY, told about the instruction set and the core by a problem alone.

It never sees real assembly: each line names a node, and each value is a symbolic register.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from slothy.core.config import Config
from slothy.core.core import SlothyBase
from slothy.helper import SourceLine

from ..problem import Node, Problem

LOG = logging.getLogger(__name__)
LOG.setLevel(logging.ERROR)


def configuration(problem: Problem, nodes: Mapping[int, Node], registers: list[list[str]]) -> Any:
    """For some of a problem's nodes, with these registers in each file."""
    config = Config(_architecture(problem, nodes, registers), _core(problem, nodes), LOG)
    config.allow_useless_instructions = True  # such as one that is there for its flags
    config.unsafe_address_offset_fixup = False
    config.variable_size = True
    config.solver_search_strategy = "auto"
    return config


def source(numbers: Iterable[int]) -> list[Any]:
    return [SourceLine(f"node {number}") for number in numbers]


def symbol(value: int) -> str:
    return f"value{value}"


class Hinted(SlothyBase):  # type: ignore[misc]
    """SLOTHY's constraint model, searched from a schedule that is known to work."""

    def __init__(self, config: Any, **attributes: object) -> None:
        super().__init__(config.arch, config.target, logger=LOG, config=config)
        self.__dict__.update(attributes)  # SLOTHY refuses new attributes

    def _length(self) -> Any:
        """The cycles of the code, or of one iteration."""
        return self._model.min_slots // self._model.pfactor + self._model.stalls

    def _solve(self) -> bool:
        """Solving for the present timing first leaves a complete hint for the real search."""
        parameters = self._model.cp_solver.parameters
        parameters.fix_variables_to_their_hinted_value = True
        super()._solve()
        parameters.fix_variables_to_their_hinted_value = False
        return bool(super()._solve())

    def _extract_result(self) -> None:
        """Its listing is not wanted: the whole block is given registers afterwards."""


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
            setattr(self, f"args_{role}", [symbol(value) for value in sorted(values)])
            setattr(self, f"arg_types_{role}", [file_of[value] for value in sorted(values)])
            setattr(self, f"args_{role}_restrictions", [None] * len(values))

    def __str__(self) -> str:
        return f"node {self.number}"

    write = __str__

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


def _architecture(
    problem: Problem, nodes: Mapping[int, Node], registers: list[list[str]]
) -> SimpleNamespace:
    kinds = _Files(registers, {symbol(value): file for value, file in enumerate(problem.file_of)})

    def parse(line: Any) -> list[_Instruction]:
        number = int(line.text.split()[1])
        return [_Instruction(number, nodes[number], problem.file_of)]

    return SimpleNamespace(RegisterType=kinds, Instruction=SimpleNamespace(parser=parse))


def _core(problem: Problem, nodes: Mapping[int, Node]) -> SimpleNamespace:
    """SLOTHY places one micro-operation of each node; `limit_ports` counts them all."""
    portless = tuple(f"slot {n}" for n in range(problem.core.width))
    choices = {number: (*node.cost.ports, portless)[0] for number, node in nodes.items()}
    return SimpleNamespace(
        issue_rate=problem.core.width,
        ExecutionUnit=sorted({port for ports in choices.values() for port in ports}),
        get_units=lambda instruction: list(choices[instruction.number]),
        get_inverse_throughput=lambda i: i.node.cost.busy if i.node.cost.ports else 1,
        get_latency=lambda source, _output, _target: source.node.cost.latency,
        has_min_max_objective=lambda _config: False,
    )
