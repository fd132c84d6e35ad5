"""Where files are found, and how they are written without ever being half there."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from filelock import FileLock

from .errors import InputError

PACKAGE = Path(str(resources.files(__name__.partition(".")[0])))
FORMAT = 1  # of targets, models, schedules and manifests


@dataclass(frozen=True)
class Workspace:
    """A user's folder. Its targets, models, templates and schedules override the packaged ones."""

    root: Path

    def folders(self, name: str) -> tuple[Path, Path]:
        return self.root / name, (PACKAGE / name).resolve()

    def toml_files(self, folder: str) -> dict[str, Path]:
        """By lower-case stem, so that `Cortex-A55` finds `cortex-a55.toml`."""
        return {
            path.stem.lower(): path
            for place in reversed(self.folders(folder))
            for path in sorted(place.glob("*.[Tt][Oo][Mm][Ll]"))
            if path.is_file()
        }

    def out(self, target: str) -> Path:
        return self.root / "out" / target


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8; save it as UTF-8") from None


def require_format(path: Path, data: Mapping[str, object]) -> None:
    """Comes before any other check, since a later format may differ in anything."""
    version = data.get("format", FORMAT)
    if version != FORMAT:
        later = isinstance(version, int) and version > FORMAT
        mend = "upgrade it" if later else f"write the number {FORMAT}"
        raise InputError(
            f"{path}: format = {version!r}: this asmloom reads format {FORMAT}; {mend}"
        )


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps other runs out of a folder. The lock lies beside it, and dies with its process."""
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        yield


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Stages every changed file before replacing any, so that a full disk loses nothing."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".staging-") as staging:
        staged = {}
        for number, (name, content) in enumerate(files.items()):
            data = content.encode() if isinstance(content, str) else content
            path = folder / name
            if not path.is_file() or path.read_bytes() != data:
                staged[path] = Path(staging, str(number))
                _write_through(staged[path], data, path)
        for path, source in staged.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            source.replace(path)


def _write_through(draft: Path, data: bytes, destination: Path) -> None:
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise InputError(f"cannot write {destination}: {error.strerror}") from None
