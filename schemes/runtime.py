"""The files of runtime/, which every scheme in a folder shares, and its table of kernels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..generator.files import PACKAGE, read_text
from ..generator.plan.keccak.constants import ROUND_CONSTANTS
from ..generator.render.templates import Templates

FOLDER = PACKAGE / "runtime"
RANDOM_SOURCE = "runtime_random.c"  # an export with another library's interface has its own
_GENERATED = ("runtime_backend.h", "runtime_backend.c")
# A small build has room for one Keccak state at a time.
_QUEUE_SOURCES = ("runtime_queue.c", "runtime_together.c", "runtime_waves.c")


@dataclass(frozen=True)
class RuntimeFunction:
    symbol: str
    parameters: str
    twin: str | None  # the call that stands in for a kernel that is not generated


@dataclass(frozen=True)
class RuntimeVariant:
    """The kernels for one kind of processor."""

    name: str
    needs: Sequence[str]  # features, as runtime_cpu.h names them
    ways: int
    remainder_only: bool
    keccak: Mapping[str, RuntimeFunction]  # by field of `keccak_kernels`
    clear_registers: RuntimeFunction


@dataclass(frozen=True)
class Runtime:
    target: str
    variants: Sequence[RuntimeVariant]  # the first that suits the processor is chosen
    small: bool
    interleaved: bool
    wiped_stack: int | None
    public_wipe: bool

    @property
    def functions(self) -> list[RuntimeFunction]:
        used = (f for one in self.variants for f in (*one.keccak.values(), one.clear_registers))
        return list(dict.fromkeys(used))


def runtime_files(templates: Templates, runtime: Runtime) -> dict[str, str]:
    left_out = _QUEUE_SOURCES if runtime.small else ()
    files = {name: text for name, text in c_files_in(FOLDER).items() if name not in left_out}
    return files | {
        name: templates.render(name, runtime=runtime, round_constants=ROUND_CONSTANTS)
        for name in _GENERATED
    }


def c_files_in(folder: Path) -> dict[str, str]:
    return {path.name: read_text(path) for path in sorted(folder.glob("*.[ch]"))}
