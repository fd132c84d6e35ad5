"""Times kernels side by side: in random order within a process, and in several processes."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from ...generator.contract import Argument, Contract, Interval
from ...generator.files import Workspace
from ...generator.render.templates import templates_for
from ...generator.tools import compiler, run

Candidate = tuple[Contract, str, str]  # with its symbol and its assembly
COPIES = 4  # of each written buffer, so that a call does not wait for the one before
LINE, PAGE = 64, 4096


@dataclass(frozen=True)
class Samples:
    """Ticks a call, by process and then by round. Every candidate runs once in each round."""

    processes: tuple[tuple[float, ...], ...]

    @property
    def median(self) -> float:
        return median(median(rounds) for rounds in self.processes)


def time_kernels(
    candidates: Sequence[Candidate],
    processes: int = 5,
    rounds: int = 100,
    workspace: Workspace | None = None,
) -> list[Samples]:
    """A round takes about 30 microseconds for each candidate."""
    memory, calls = _lay_out([contract for contract, _, _ in candidates])
    templates = templates_for(workspace or Workspace(Path.cwd()))
    timer = templates.render("kernel_timer", calls=calls, copies=COPIES, size=len(memory))
    sources = {"timer.c": timer}
    for number, (_, symbol, assembly) in enumerate(candidates):
        # Each starts a page, so that none is favoured by its alignment.
        head = f"#define {symbol} candidate_{number}\n.text\n.balign {PAGE}\n"
        sources[f"candidate_{number}.S"] = head + assembly
    with TemporaryDirectory() as folder:
        program = compile_program(sources, Path(folder))
        tables = [
            _columns(run([program, str(n + 1), str(rounds)], memory)) for n in range(processes)
        ]
    return [Samples(columns) for columns in zip(*tables, strict=True)]


def compile_program(sources: dict[str, str], folder: Path) -> str:
    for name, text in sources.items():
        (folder / name).write_text(text, encoding="utf-8")
    program = str(folder / "program")
    run([*compiler(), "-O1", "-o", program, *(str(folder / name) for name in sources)])
    return program


def _columns(text: str) -> list[tuple[float, ...]]:
    return list(zip(*(map(float, line.split()) for line in text.splitlines()), strict=True))


def _lay_out(contracts: Sequence[Contract]) -> tuple[bytes, list[list[tuple[int, ...]]]]:
    """The timer's memory, and for each candidate the offsets that successive calls are given."""
    memory = bytearray()
    placed: dict[tuple[Argument, ...], list[tuple[int, ...]]] = {}
    for contract in contracts:
        if contract.arguments not in placed:
            memory += bytes(-len(memory) % PAGE)
            columns = [
                _place(memory, argument, shared=contract.chained or argument.access == "read")
                for argument in contract.arguments
            ]
            placed[contract.arguments] = list(zip(*columns, strict=True))
    return bytes(memory), [placed[contract.arguments] for contract in contracts]


def _place(memory: bytearray, argument: Argument, shared: bool) -> list[int]:
    offsets = []
    for _ in range(1 if shared else COPIES):
        offsets.append(len(memory))
        memory += _contents(argument)
        memory += bytes(-len(memory) % LINE)
    return offsets * COPIES if shared else offsets


def _contents(argument: Argument) -> bytes:
    bits, source = argument.bits, random.Random(argument.name)
    low, high = argument.input or Interval.of_type(bits)
    packed = sum(source.randint(low, high) % (1 << bits) << bits * i for i in range(argument.count))
    return packed.to_bytes(-(-bits * argument.count // 8), "little")
