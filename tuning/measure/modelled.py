"""Whole operations on a core that is not this machine's: traced in an emulator, priced by model."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import shake_256
from pathlib import Path
from statistics import fmean, linear_regression

from ...generator.pipeline import machine_of
from ...generator.target import Target
from ...generator.tools import run, tools_for
from .pricing import Pricer
from .trace import Program, Trace

# For each set: the bytes of a signature, and the attempts that signing takes on average.
SETS = {"44": (2420, 4.25), "65": (3309, 5.1), "87": (4627, 3.85)}
FUNCTIONS = {"keygen": "keypair_from_seed", "sign": "sign_with_rnd", "verify": "verify"}
ONCE_AN_ATTEMPT = "asmloom_sample_in_ball"
SIGNATURES, MESSAGE_BYTES, KEY_BYTES = 8, 59, 8192


@dataclass(frozen=True)
class Estimate:
    parameter_set: str
    operation: str
    modelled_cycles: int
    stack_bytes: int
    code_bytes: int  # of the set's three operations together, tables and the C library included
    profile: dict[str, int]  # modelled cycles by function


class Operations:
    """One parameter set of the library in `built`, linked on its own, with room for a key pair."""

    def __init__(self, built: Path, target: Target, name: str) -> None:
        self._symbols = {op: f"asmloom_mldsa{name}_{f}" for op, f in FUNCTIONS.items()}
        tools, path = tools_for(target), built / f"mldsa{name}.elf"
        roots = [f"-Wl,--undefined={symbol}" for symbol in self._symbols.values()]
        options = ["-static", "-nostartfiles", "-Wl,--gc-sections,--defsym=asmloom_randombytes=0"]
        entry = f"-Wl,--entry={self._symbols['verify']}"
        command = [*tools.compiler, *tools.flags, *options, entry, *roots]
        run([*command, "-o", path.name, "libasmloom_mldsa.a"], folder=built)
        machine = machine_of(target)
        self.program = Program(path, machine.isa.architecture, machine.core.stalls is not None)
        self._pk, self._sk, self._sig = (self.program.buffer(bytes(KEY_BYTES)) for _ in range(3))
        self._sig_bytes, self._message = SETS[name][0], (0, 0)

    def keygen(self, number: int) -> Trace:
        return self._call("keygen", self._pk, self._sk, self._noise(f"key {number}", 32))

    def sign(self, number: int) -> Trace:
        self._message = self._noise(f"message {number}", MESSAGE_BYTES), MESSAGE_BYTES
        rnd = self._noise(f"rnd {number}", 32)
        return self._call("sign", self._sig, *self._message, 0, 0, rnd, self._sk)

    def verify(self) -> Trace:
        """Checks the last signature."""
        signature = self._sig, self._sig_bytes
        return self._call("verify", *signature, *self._message, 0, 0, self._pk)

    def attempts(self, signing: Trace) -> int:
        start = self.program.functions[ONCE_AN_ATTEMPT].address
        return sum(count for block, count in signing.runs().items() if block.address == start)

    def _noise(self, label: str, size: int) -> int:
        return self.program.buffer(shake_256(label.encode()).digest(size))

    def _call(self, operation: str, *arguments: int) -> Trace:
        trace = self.program.call(self._symbols[operation], *arguments)
        assert trace.result == 0, f"{operation} failed in the emulator"
        return trace


def model_operations(built: Path, target: Target, sets: Sequence[str] = (*SETS,)) -> list[Estimate]:
    return [estimate for name in sets for estimate in _estimates(built, target, name)]


def _estimates(built: Path, target: Target, name: str) -> Iterator[Estimate]:
    machine, operations = machine_of(target), Operations(built, target, name)
    pricer = Pricer(operations.program, machine)

    def estimate(operation: str, cycles: Counter[str], traces: Sequence[Trace]) -> Estimate:
        stack, code = max(trace.stack_bytes for trace in traces), operations.program.code_bytes
        profile = {f.removeprefix("asmloom_"): spent for f, spent in cycles.most_common() if spent}
        return Estimate(name, operation, cycles.total(), stack, code, profile)

    trace = operations.keygen(0)
    yield estimate("keygen", pricer.by_function(trace), [trace])

    # Attempts vary too much for a mean of a few signatures, so fit a line and read it off.
    traces = [operations.sign(0)]
    operations.program.watch_alignment(False)  # one signature has run every kernel
    while len(traces) < SIGNATURES or len({*map(operations.attempts, traces)}) == 1:
        traces.append(operations.sign(len(traces)))
    attempts = [operations.attempts(trace) for trace in traces]
    prices = [pricer.by_function(trace) for trace in traces]
    expected: Counter[str] = Counter()
    for function in {function for price in prices for function in price}:
        spent = [price[function] for price in prices]
        slope = linear_regression(attempts, spent).slope
        expected[function] = round(fmean(spent) + slope * (SETS[name][1] - fmean(attempts)))
    yield estimate("sign", expected, traces)

    operations.program.watch_alignment(machine.core.stalls is not None)
    trace = operations.verify()
    yield estimate("verify", pricer.by_function(trace), [trace])
