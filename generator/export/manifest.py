"""The record of an export, and through it, writing one without losing a user's changes."""

import json
from collections.abc import Mapping, Sequence
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from pydantic import TypeAdapter

from ..errors import InputError
from ..files import FORMAT, as_if_saved_here, require_format, write_files
from ..generate import Generated
from ..reading import read_json

NAME = "asmloom-manifest.json"
# Present only while an export is written: each file's digests, from before it and after.
JOURNAL = ".asmloom-unfinished.json"
_DIGESTS = TypeAdapter(dict[str, str | list[str]])
Findings = Mapping[str, Mapping[str, str]]  # by kernel and property: proved, tested or skipped


def with_manifest(
    files: Mapping[str, str],
    target: str,
    parts: Sequence[Generated],
    options: Mapping[str, object],
    findings: Findings,
    chain_checked: bool,
) -> dict[str, str]:
    manifest = {
        "format": FORMAT,
        "asmloom": version("asmloom"),
        "target": target,
        **options,
        "kernels": findings,
        "chained_bounds": "proved" if chain_checked else None,
        "sha256": {name: _digest(text.encode()) for name, text in sorted(files.items())},
        "descriptions": {part.target.name: _description(part) for part in parts},
    }
    return {**files, NAME: json.dumps(manifest, indent=1, default=str) + "\n"}


def exported_folders(folder: Path) -> list[Path]:
    """The folder itself, unless it is laid out for pqm4."""
    inner = sorted(path.parent for path in folder.glob(f"*/*/*/{NAME}"))
    folders = inner if inner and not any(folder.glob("*.[sS]")) else [folder]
    for journal in (*folder.glob(JOURNAL), *folder.glob(f"*/*/*/{JOURNAL}")):
        raise InputError(f"the export to {journal.parent} was interrupted; export it again")
    return folders


def is_plain_c(folder: Path) -> bool:
    """Whether the folder is an export that never had any assembly."""
    if not (folder / NAME).is_file() or any(folder.glob("*.[sS]")):
        return False
    return not any(name.endswith(".S") for name in _recorded(folder))


def write_exports(folders: Mapping[Path, Mapping[str, str]], force: bool) -> None:
    """Replaces earlier exports, whose leftover files would join a build of `*.c *.S`."""
    recorded = {folder: _recorded(folder) for folder in folders}
    changed = [
        str(folder / name)
        for folder, files in folders.items()
        for name in sorted({*files, *recorded[folder]} - {NAME})
        if _is_changed(folder / name, files.get(name), recorded[folder].get(name, set()))
    ]
    if changed and not force:
        raise InputError(
            "nothing was written, because these files are not as asmloom left them:\n  "
            + "\n  ".join(changed)
            + "\nmove them away or export to another folder; --force discards them"
        )
    for folder, files in folders.items():
        _replace(folder, files, recorded[folder])


def _replace(folder: Path, files: Mapping[str, str], recorded: Mapping[str, set[str]]) -> None:
    """Wherever a kill falls, the manifest or the journal vouches for each file that is there."""
    digests = {
        name: sorted({*recorded.get(name, ()), _digest(text.encode())})
        for name, text in files.items()
    }
    journal = json.dumps({"format": FORMAT, "sha256": digests})
    leftovers = [folder / name for name in sorted(recorded.keys() - files.keys())]
    write_files(folder, {JOURNAL: journal, **files}, removing=leftovers)
    (folder / JOURNAL).unlink(missing_ok=True)


def _description(part: Generated) -> dict[str, object]:
    """The target's file laid over those that it extends, so that it stands alone."""
    data = part.target.document.data
    kernels = {kernel.name: data["kernels"][kernel.name] for kernel in part.kernels}
    kept = {key: value for key, value in data.items() if key not in ("extends", "schemes")}
    return kept | {"kernels": kernels}


def _digest(content: bytes) -> str:
    return sha256(as_if_saved_here(content)).hexdigest()


def _is_changed(path: Path, new: str | None, recorded: set[str]) -> bool:
    if not path.exists():
        return False
    found = _digest(path.read_bytes())
    return found not in recorded and (new is None or found != _digest(new.encode()))


def _recorded(folder: Path) -> dict[str, set[str]]:
    """The files that earlier exports, finished or not, have left, and what each may hold."""
    recorded: dict[str, set[str]] = {}
    for path in filter(Path.exists, (folder / NAME, folder / JOURNAL)):
        for name, known in _read_digests(path).items():
            recorded.setdefault(name, set()).update([known] if isinstance(known, str) else known)
    return recorded


def _read_digests(path: Path) -> dict[str, str | list[str]]:
    folder = path.parent.resolve()
    try:
        manifest = read_json(path)
        require_format(path, manifest)
        digests = _DIGESTS.validate_python(manifest["sha256"])
        outside = [n for n in digests if folder not in (folder / n).resolve().parents]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path}: not a manifest; restore it or delete it") from None
    if outside:
        raise InputError(f"{path}: {outside[0]!r} lies outside the export; remove that entry")
    return digests
