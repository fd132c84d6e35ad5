"""Where files are found, and how they are written without ever being half there."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from .errors import InputError

PACKAGE = Path(str(resources.files(__name__.partition(".")[0])))
FORMAT = 1  # of targets, models, schedules and manifests
MAX_FILE_LENGTH = 64_000_000  # characters
_STAGING = ".asmloom-staging-"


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


def read_text(path: Path, most: int = MAX_FILE_LENGTH) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(most + 1)
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8; save it as UTF-8") from None
    if len(text) > most:
        raise InputError(f"{path}: longer than {most:,} characters; is it the right file?")
    return text


def as_if_saved_here(content: bytes) -> bytes:
    """Without what a checkout or an editor on Windows does to a file."""
    return content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")


def require_format(path: Path, data: Mapping[str, object]) -> None:
    """Comes before any other check, since a later format may differ in anything."""
    version = data.get("format", FORMAT)
    if version != FORMAT:
        later = isinstance(version, int) and version > FORMAT
        mend = "upgrade it" if later else f"write the number {FORMAT}"
        raise InputError(
            f"{path}: format = {version!r:.80}: this asmloom reads format {FORMAT}; {mend}"
        )


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps other runs out of a folder. The lock lies beside it, and dies with its process."""
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        yield


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A place for drafts within a folder. Those that killed runs left there are cleared first."""
    folder.mkdir(parents=True, exist_ok=True)
    clear_drafts(folder)
    # The lock outlasts its drafts, and is held for as long as their writer lives.
    with FileLock(lock := folder / f"{_STAGING}{uuid4().hex}.lock"):
        try:
            (drafts := lock.with_suffix("")).mkdir()
            yield drafts
        finally:
            _clear(lock)


def clear_drafts(folder: Path) -> None:
    """Those of killed runs: a live one holds its lock."""
    for lock in folder.glob(f"{_STAGING}*.lock"):
        with suppress(Timeout, PermissionError), FileLock(lock, timeout=0):
            _clear(lock)


def _clear(lock: Path) -> None:
    shutil.rmtree(lock.with_suffix(""), ignore_errors=True)
    lock.unlink(missing_ok=True)


def write_files(
    folder: Path, files: Mapping[str, str | bytes], removing: Iterable[Path] = ()
) -> None:
    """Stages every changed file before it touches any, so that a full disk loses nothing.

    It then removes files, and last replaces them, each in the order given.
    """
    with staging(folder) as drafts:
        staged = {}
        for number, (name, content) in enumerate(files.items()):
            data = content.encode() if isinstance(content, str) else content
            path = folder / name
            if not path.exists() or path.read_bytes() != data:
                staged[path] = drafts / str(number)
                _write_through(staged[path], data, path)
                path.parent.mkdir(parents=True, exist_ok=True)
        for path in removing:
            path.unlink(missing_ok=True)
        for path, draft in staged.items():
            draft.replace(path)


def _write_through(draft: Path, data: bytes, destination: Path) -> None:
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if destination.exists():
            shutil.copymode(destination, draft)
    except OSError as error:
        raise InputError(f"cannot write {destination}: {error.strerror}") from None
