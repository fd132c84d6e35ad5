"""A whole target's kernels, and the folder `out/TARGET/` that stores them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .describe.target import Target
from .emit import Scheduled
from .files import locked
from .pipeline import schedule_kernel, schedule_text, stored_files
from .progress import Progress
from .schedule import store as schedules

_GENERATED = ("*.S", "*.contract.toml", f"*{schedules.SUFFIX}")


@dataclass(frozen=True)
class Generated:
    target: Target
    kernels: tuple[Scheduled, ...]

    @property
    def folder(self) -> Path:
        return self.target.workspace.out(self.target.name)

    def files(self, only_new: bool = False) -> dict[str, str]:
        kernels = [kernel for kernel in self.kernels if not (only_new and kernel.replayed)]
        return {k: v for kernel in kernels for k, v in stored_files(self.target, kernel).items()}


def generate(target: Target, names: Sequence[str], on_progress: Progress) -> Generated:
    """Writes nothing."""
    kernels = []
    for name in names:
        on_progress(f"generating {target.name}: {name}")
        kernels.append(schedule_kernel(target, name))
    return Generated(target, tuple(kernels))


def store(generated: Generated, only_new: bool) -> Generated:
    """With `only_new`, keeps just what was solved in this run. Otherwise makes the folder exact.

    What another run has stored since this one read the folder stands, and is in the result.
    """
    target, folder = generated.target, generated.folder
    if all(only_new and kernel.replayed for kernel in generated.kernels):
        return generated
    with locked(folder):
        current = Generated(target, tuple(_current(target, k) for k in generated.kernels))
        files = current.files(only_new)
        stale = [] if only_new else [path for path in _stored(folder) if path.name not in files]
        schedules.write(folder, files, stale)
    return current


def differences(generated: Generated) -> list[str]:
    """How the stored folder, the user's or else the packaged one, differs from this generation."""
    files, name = generated.files(), generated.target.name
    folders = [folder / name for folder in generated.target.workspace.folders("out")]
    folder = next((folder for folder in folders if folder.is_dir()), folders[0])
    stored = {path.name: path.read_bytes().replace(b"\r\n", b"\n") for path in _stored(folder)}
    verdicts = dict.fromkeys(stored, "is not generated any more")
    for name, text in files.items():
        verdicts[name] = "is missing" if name not in stored else "differs"
        if stored.get(name) == text.encode():
            del verdicts[name]
    return [f"{folder / name} {verdict}" for name, verdict in sorted(verdicts.items())]


def _stored(folder: Path) -> list[Path]:
    return [path for pattern in _GENERATED for path in folder.glob(pattern)]


def _current(target: Target, kernel: Scheduled) -> Scheduled:
    folder = target.workspace.out(target.name)
    overtaken = schedules.contradicts(folder, kernel.name, schedule_text(kernel))
    return schedule_kernel(target, kernel.name) if overtaken else kernel
