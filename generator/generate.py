"""A whole target's kernels, and the folder `out/TARGET/` that stores them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .describe.target import Target
from .emit import Scheduled
from .errors import InputError, suggest
from .files import locked, read_text, write_files
from .library.slots import generated_kernels
from .pipeline import RETIRED, schedule_kernel, stored_files
from .progress import Progress
from .schedule.store import SUFFIX

_GENERATED = ("*.S", "*.contract.toml", f"*{SUFFIX}")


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


def select(target: Target, wanted: Sequence[str]) -> list[str]:
    """The kernels asked for, or by default all that the target uses."""
    known = {name.lower(): name for name in target.kernels} if target.machine else {}
    for name in wanted:
        if name.lower() not in known:
            raise InputError(
                f"{target.name} has no kernel {name!r}; {suggest(name, known.values())}"
            )
    chosen = [name if name in target.kernels else known[name.lower()] for name in wanted]
    return list(dict.fromkeys(chosen)) or generated_kernels(target)


def generate(target: Target, wanted: Sequence[str], on_progress: Progress) -> Generated:
    """Writes nothing."""
    kernels = []
    for name in select(target, wanted):
        on_progress(f"generating {target.name}: {name}")
        kernels.append(schedule_kernel(target, name))
    return Generated(target, tuple(kernels))


def store(generated: Generated, only_new: bool) -> None:
    """With `only_new`, keeps just what was solved in this run. Otherwise makes the folder exact."""
    files, folder = generated.files(only_new), generated.folder
    if not files:
        return
    with locked(folder):
        stale = [] if only_new else [path for path in _stored(folder) if path.name not in files]
        write_files(folder, _retire(folder, files, stale) | files)
        for path in stale:
            path.unlink()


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


def _retire(folder: Path, files: Mapping[str, str], stale: Sequence[Path]) -> dict[str, str]:
    """Solving is slow, so a schedule that is about to go is kept for when its plan comes back."""
    retired = {}
    for path in folder.glob(f"*{SUFFIX}"):
        if path in stale or path.name in files:
            staying = json.loads(files[path.name])["blocks"] if path.name in files else {}
            if leaving := {key: b for key, b in _blocks(path).items() if key not in staying}:
                blocks = _blocks(folder / RETIRED / path.name) | leaving
                retired[f"{RETIRED}/{path.name}"] = json.dumps({"format": 1, "blocks": blocks})
    return retired


def _blocks(path: Path) -> dict[str, object]:
    try:
        return dict(json.loads(read_text(path))["blocks"]) if path.is_file() else {}
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path}: not a schedule file; restore it or delete it") from None
