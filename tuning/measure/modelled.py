"""Whole operations on a core that is not this machine's: traced in an emulator, priced by model."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import shake_256
from pathlib import Path
from statistics import fmean, linear_regression

from ...generator.provisions import machine_of
from ...generator.target import Target
from ...generator.tools import run, tools_for
from ...schemes.table import schemes_of
from ...schemes.workload import Noise
from .pricing import Pricer
from .trace import Program, Trace

RUNS = 8  # at least, of an operation whose attempts vary
BUFFER_BYTES = 8192


@dataclass(frozen=True)
class Estimate:
    parameter_set: str
    operation: str
    modelled_cycles: int
    stack_bytes: int
    code_bytes: int  # of the set's three operations together, tables and the C library included
    profile: dict[str, int]  # modelled cycles by function
    simulator: str | None = None  # if it counted the cycles, and not the core's model


class Linked:
    """One parameter set of the library in `built`, linked on its own, with room for its keys."""

    def __init__(self, built: Path, target: Target, name: str) -> None:
        (scheme,) = schemes_of(target)
        self.calls, stem = scheme.workload.modelled[name], scheme.folder + name
        self.symbols = {op: f"asmloom_{stem}_{call.function}" for op, call in self.calls.items()}
        tools, self.path = tools_for(target), built / f"{stem}.elf"
        roots = [f"-Wl,--undefined={symbol}" for symbol in self.symbols.values()]
        options = ["-static", "-nostartfiles", "-Wl,--gc-sections,--defsym=asmloom_randombytes=0"]
        entry = f"-Wl,--entry={[*self.symbols.values()][-1]}"
        command = [*tools.compiler, *tools.flags, *options, entry, *roots]
        run([*command, "-o", self.path.name, f"libasmloom_{scheme.folder}.a"], folder=built)
        self._buffers: dict[str, int] = {}

    def arguments(self, operation: str, number: int, place: Callable[[bytes], int]) -> list[int]:
        """`number` chooses its inputs. It works on what the operations before it last wrote."""
        return [self._argument(one, number, place) for one in self.calls[operation].arguments]

    def _argument(
        self, given: int | str | Noise, number: int, place: Callable[[bytes], int]
    ) -> int:
        if isinstance(given, int):
            return given
        if isinstance(given, Noise):
            noise = shake_256(f"{given.name} {number}".encode()).digest(given.size)
            self._buffers[given.name] = place(noise)
            return self._buffers[given.name]
        if given not in self._buffers:
            self._buffers[given] = place(bytes(BUFFER_BYTES))
        return self._buffers[given]


class Operations(Linked):
    """In Unicorn."""

    def __init__(self, built: Path, target: Target, name: str) -> None:
        super().__init__(built, target, name)
        machine = machine_of(target)
        self.program = Program(self.path, machine.isa.architecture, machine.core.stalls is not None)

    def run(self, operation: str, number: int = 0) -> Trace:
        arguments = self.arguments(operation, number, self.program.buffer)
        trace = self.program.call(self.symbols[operation], *arguments)
        assert trace.result == 0, f"{operation} failed in the emulator"
        return trace

    def attempts(self, operation: str, trace: Trace) -> int:
        attempts = self.calls[operation].attempts
        assert attempts, f"{operation} never tries again"
        start = self.program.functions[attempts.counted_by].address
        return sum(count for block, count in trace.runs().items() if block.address == start)


def model_operations(built: Path, target: Target, sets: Sequence[str] = ()) -> list[Estimate]:
    """By default, of every parameter set."""
    (scheme,) = schemes_of(target)
    names = sets or scheme.workload.modelled
    return [estimate for name in names for estimate in _estimates(built, target, name)]


def _estimates(built: Path, target: Target, name: str) -> Iterator[Estimate]:
    machine, operations = machine_of(target), Operations(built, target, name)
    pricer = Pricer(operations.program, machine)
    for operation, call in operations.calls.items():
        traces = [operations.run(operation)]
        if call.attempts:
            operations.program.watch_alignment(False)  # the first has run every kernel
            counts = [operations.attempts(operation, traces[0])]
            while len(traces) < RUNS or len({*counts}) == 1:
                traces.append(operations.run(operation, len(traces)))
                counts.append(operations.attempts(operation, traces[-1]))
            cycles = at_mean_attempts(
                list(map(pricer.by_function, traces)), counts, call.attempts.mean
            )
            operations.program.watch_alignment(machine.core.stalls is not None)
        else:
            cycles = pricer.by_function(traces[0])
        yield Estimate(
            parameter_set=name,
            operation=operation,
            modelled_cycles=cycles.total(),
            stack_bytes=max(trace.stack_bytes for trace in traces),
            code_bytes=operations.program.code_bytes,
            profile=profile_of(cycles),
        )


def profile_of(cycles: Counter[str]) -> dict[str, int]:
    return {name.removeprefix("asmloom_"): spent for name, spent in cycles.most_common() if spent}


def at_mean_attempts(
    prices: Sequence[Counter[str]], attempts: Sequence[int], mean: float
) -> Counter[str]:
    """Attempts vary too much for a mean of a few runs, so fit a line and read it off."""
    expected: Counter[str] = Counter()
    for function in {function for price in prices for function in price}:
        spent = [price[function] for price in prices]
        slope = linear_regression(attempts, spent).slope
        expected[function] = round(fmean(spent) + slope * (mean - fmean(attempts)))
    return expected
