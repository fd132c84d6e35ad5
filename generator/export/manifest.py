"""The record of an export, and through it, writing one without losing a user's changes."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from ..errors import InputError
from ..files import FORMAT, read_text, require_format, write_files
from ..generate import Generated
from .options import Options

NAME = "asmloom-manifest.json"
Findings = Mapping[str, Mapping[str, str]]  # by kernel and property: proved, tested or skipped


def with_manifest(
    files: Mapping[str, str],
    target: str,
    parts: Sequence[Generated],
    options: Options,
    findings: Findings,
    chain_checked: bool,
) -> dict[str, str]:
    manifest = {
        "format": FORMAT,
        "asmloom": version("asmloom"),
        "target": target,
        **asdict(options),
        "kernels": findings,
        "chained_bounds": "proved" if chain_checked else None,
        "sha256": {name: _digest(text.encode()) for name, text in sorted(files.items())},
        "descriptions": {part.target.name: _description(part) for part in parts},
    }
    return {**files, NAME: json.dumps(manifest, indent=1) + "\n"}


def exported_folders(folder: Path) -> list[Path]:
    """The folder itself, unless it is laid out for pqm4."""
    inner = sorted(path.parent for path in folder.glob(f"*/*/*/{NAME}"))
    return inner if inner and not any(folder.glob("*.[sS]")) else [folder]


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
        if _is_changed(folder / name, files.get(name), recorded[folder].get(name))
    ]
    if changed and not force:
        raise InputError(
            "nothing was written, because these files are not as asmloom left them:\n  "
            + "\n  ".join(changed)
            + "\nmove them away or export to another folder; --force discards them"
        )
    for folder, files in folders.items():
        write_files(folder, files)
        for name in recorded[folder].keys() - files.keys():
            (folder / name).unlink(missing_ok=True)


def _description(part: Generated) -> dict[str, object]:
    """The target's file laid over those that it extends, so that it stands alone."""
    data = part.target.document.data
    kernels = {kernel.name: data["kernels"][kernel.name] for kernel in part.kernels}
    return {key: value for key, value in data.items() if key != "extends"} | {"kernels": kernels}


def _digest(content: bytes) -> str:
    """Blind to what a checkout or an editor on Windows does to a file."""
    return sha256(content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")).hexdigest()


def _is_changed(path: Path, new: str | None, recorded: str | None) -> bool:
    if not path.exists():
        return False
    return _digest(path.read_bytes()) not in (recorded, new and _digest(new.encode()))


def _recorded(folder: Path) -> dict[str, str]:
    path = folder / NAME
    if not path.exists():
        return {}
    try:
        manifest = json.loads(read_text(path))
        require_format(path, manifest)
        hashes = dict(manifest["sha256"].items())
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path}: not a manifest; restore it or delete it") from None
    for name in hashes:
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{path}: {name!r} lies outside the export; remove that entry")
    return hashes
