"""Measures a core's latencies and throughputs on this machine, with generated benchmarks.

Each figure is the least of many runs, divided by the time of a chain of additions, so neither the
clock's speed nor other work matters much.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ...generator.describe.machine import Core, Isa, Timing
from ...generator.errors import InputError
from ...generator.host import processor_name
from ...generator.plan.operands import Loop
from ...generator.program.instruction import Instruction
from ...generator.progress import Progress
from ...generator.provisions import machine_of
from ...generator.render.templates import templates_for
from ...generator.target import Target
from ...generator.tools import compiler, run
from ..measure.kernels import compile_program
from .derived import Derived
from .samples import Samples, spelt

LENGTH, ITERATIONS = 96, 64  # of a benchmark's loop: short enough to fall between interruptions
PROCESSES, ROUNDS = 8, 400
TOLERANCE = 0.3  # by which a throughput may miss a model's, and still agree with it


@dataclass(frozen=True)
class Benchmarks:
    """Loop bodies for one timing class."""

    example: str
    independent: tuple[str, ...]
    chains: tuple[tuple[str, ...], ...]  # one through each operand that the result can feed


@dataclass(frozen=True)
class Measured:
    """In cycles."""

    example: str
    interval: float  # between independent instructions
    latency: float | None  # through the slowest operand


def measure(
    like: Target, classes: Mapping[str, Samples], on_progress: Progress
) -> dict[str, Measured]:
    """Other work can only slow a benchmark down, so each figure is the least of many runs."""
    writer, found = _Writer(like), {}
    for name, samples in classes.items():
        on_progress(f"writing benchmarks of {name}")
        if benchmarks := writer.first_that_assembles(samples):
            found[name] = benchmarks
    bodies = [body for one in found.values() for body in (one.independent, *one.chains)]
    timer = templates_for(like.workspace).render(
        "instruction_timer", count=len(bodies), length=LENGTH, iterations=ITERATIONS
    )
    rows = []
    with TemporaryDirectory() as folder:
        sources = {"timer.c": timer, "benchmarks.S": writer.source(bodies)}
        program = compile_program(sources, Path(folder))
        for process in range(PROCESSES):
            on_progress(f"measuring: run {process + 1} of {PROCESSES}")
            rows.append([*map(float, run([program, str(ROUNDS)]).split())])
    clock, *least = map(min, zip(*rows, strict=True))
    cycles = {body: ticks / clock for body, ticks in zip(bodies, least, strict=True)}
    return {
        name: Measured(
            one.example,
            cycles[one.independent],
            max(map(cycles.__getitem__, one.chains), default=None),
        )
        for name, one in found.items()
    }


def from_host(measured: Mapping[str, Measured], like: Target) -> Derived:
    """Timing cannot name ports, so they are `like`'s, made fewer or more where it is wrong."""
    machine, host = machine_of(like), processor_name()
    base, timings, examples = machine.core, {}, {}
    for name, timing in base.timings.items():
        timings[name] = timing.model_copy(update={"source": "copied"})
        if figures := measured.get(name):
            timings[name] = fitted(timings[name], figures, base)
            latency = "" if figures.latency is None else f"latency {figures.latency:.2f}, "
            examples[name] = f"{figures.example}: {latency}one every {figures.interval:.2f} cycles"
    sources = {
        "measured": f"Latency and throughput measured on {host}",
        "throughput": f"Throughput measured there; the latency is {machine.name}'s",
        "copied": f"{machine.name}'s; not measured",
    }
    ports = (port for timing in timings.values() for port in " ".join(timing.ports).split())
    update = {"description": host, "sources": sources, "timings": timings}
    core = base.model_copy(update=update | {"ports": tuple(dict.fromkeys((*base.ports, *ports)))})
    warning = f"the width, the window and which instructions share ports are {machine.name}'s"
    return Derived(core, "--from-host", examples, (warning,))


def fitted(timing: Timing, figures: Measured, core: Core) -> Timing:
    update: dict[str, object] = {"source": "throughput"}
    if figures.latency is not None:
        update = {"source": "measured", "latency": round(figures.latency)}
    narrowest = min(timing.ports, key=lambda ports: len(ports.split()), default="")
    choices = narrowest.split()
    by_ports = timing.busy * timing.ports.count(narrowest) / len(choices) if choices else 0
    modelled = max(by_ports, timing.slots / core.width)
    if choices and abs(figures.interval / modelled - 1) > TOLERANCE:
        count = min(core.width, max(1, round(1 / figures.interval)))
        choices += [f"{choices[-1]}+{extra}" for extra in range(1, count)]
        update |= {"ports": (" ".join(choices[:count]),), "busy": max(1, round(figures.interval))}
    return timing.model_copy(update=update)


class _Writer:
    def __init__(self, like: Target) -> None:
        self._isa: Isa = machine_of(like).isa
        self._templates = templates_for(like.workspace, self._isa)
        self._pointer, self._counter = self._isa.arguments[:2]
        self._free = {
            name: [
                r for r in file.registers if r not in (*file.callee_saved, *self._isa.arguments[:2])
            ]
            for name, file in self._isa.files.items()
        }

    def first_that_assembles(self, samples: Samples) -> Benchmarks | None:
        refusals = []
        for instruction in filter(_is_safe, samples.candidates):
            independent = self._independent(instruction)
            with TemporaryDirectory() as folder:
                Path(folder, "trial.S").write_text(self.source([independent]), encoding="utf-8")
                try:
                    run([*compiler(), "-c", "trial.S"], folder=Path(folder))
                except InputError as refusal:
                    refusals.append(refusal)
                else:
                    return Benchmarks(independent[0], independent, (*self._chains(instruction),))
        if refusals and samples.used:
            raise refusals[0]
        return None

    def source(self, bodies: Sequence[Sequence[str]]) -> str:
        text = self._templates.render(
            "benchmarks",
            bodies=[[body[n % len(body)] for n in range(LENGTH)] for body in bodies],
            repeated=Loop(ITERATIONS),
            used={name: file.registers[:1] for name, file in self._isa.files.items()},
        )
        text = re.sub(r"\.repeats \d+", "", text)
        # The loop's counter is the one virtual register left.
        return re.sub(r"(\w+)<\w+>", lambda view: self._isa.spell(view[1], self._counter), text)

    def _independent(self, instruction: Instruction) -> tuple[str, ...]:
        """Sources are the first two free registers, and results go round the others."""
        turns = (
            min(len(self._free[self._isa.views[o.view].file]) for o in instruction.registers) - 2
        )
        writes = [operand.writes for operand in instruction.registers]
        return tuple(
            self._spell(instruction, [2 + turn if w else n % 2 for n, w in enumerate(writes)])
            for turn in range(turns)
        )

    def _chains(self, instruction: Instruction) -> Iterator[tuple[str, ...]]:
        operands, views = instruction.registers, self._isa.views
        if not operands[0].writes or instruction.access:
            return
        others = [2 + position % 2 for position in range(len(operands))]
        if operands[0].role == "modify":
            yield (self._spell(instruction, [0, *others[1:]]),)
        for position, operand in enumerate(operands):
            if operand.role == "read" and views[operand.view].file == views[operands[0].view].file:
                # Between two registers, since a processor may treat one used twice specially.
                numbers = (
                    [a, *others[1:position], b, *others[position + 1 :]]
                    for a, b in ((0, 1), (1, 0))
                )
                yield tuple(self._spell(instruction, turn) for turn in numbers)

    def _spell(self, instruction: Instruction, numbers: Sequence[int]) -> str:
        def register(position: int, file: str) -> str:
            is_address = instruction.registers[position].role == "address"
            return self._pointer if is_address else self._free[file][numbers[position]]

        return spelt(instruction, self._isa, register)


def _is_safe(instruction: Instruction) -> bool:
    """To repeat with any values in its registers: it reaches only memory near the pointer."""
    access = instruction.access
    near = access is None or access.offset is not None
    return near and bool(instruction.registers) and not instruction.label
