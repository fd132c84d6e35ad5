"""A target's sources, as an export would hold them but unproved, and programs built from them."""

import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
import tomli_w
from library.targets import TARGETS

from asmloom.arguments import load
from asmloom.generator.files import PACKAGE, write_files
from asmloom.generator.tools import target_flags
from asmloom.schemes.libraries import generate_all, library_bundle

C = Path(__file__).parent / "c"
SHIPPED = {path.stem for path in (PACKAGE / "targets").glob("*.toml")}
HOSTED = {target.name: target for target in TARGETS if target.name in SHIPPED}


@dataclass(frozen=True)
class Flavour:
    """A shipped target, with other keys in its [library] table."""

    target: str
    leakage: str | None = None
    memory: str | None = None
    cs: str | None = None
    scheme: str | None = None

    def __str__(self):
        return "-".join(value for value in vars(self).values() if value)

    def require_host(self):
        if obstacle := HOSTED[self.target].obstacle():
            pytest.skip(obstacle)

    def description(self):
        library = {
            key: value for key in ("leakage", "memory", "cs") if (value := getattr(self, key))
        }
        return tomli_w.dumps({"extends": self.target, "scheduler": "list", "library": library})


@cache
def _bundle(flavour):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "flavour.toml"
        path.write_text(flavour.description(), encoding="utf-8")
        target = load(path, flavour.scheme or "ml-dsa")
        parts = generate_all(target)
        sets = () if flavour.scheme else C.glob("sets.[ch]")
        table = {path.name: path.read_text(encoding="utf-8") for path in sets}
        return library_bundle(target, parts) | table, target_flags(target)


def files_of(flavour):
    return dict(_bundle(flavour)[0])


def replaced(files, name, old, new):
    """With a fault planted in one file."""
    assert old in files[name], f"{name} no longer has {old!r}"
    return files | {name: files[name].replace(old, new)}


def compile_objects(flavour, folder, compiler, files=None):
    """Gives the options that build a program with them."""
    write_files(folder, files or files_of(flavour))
    flags = _bundle(flavour)[1]
    subprocess.run([*compiler, *flags, "-c", *folder.glob("*.[cS]")], cwd=folder, check=True)
    return [*flags, "-I", folder, *sorted(folder.glob("*.o"))]


def build(flavour, folder, compiler, *sources, files=None):
    library, program = compile_objects(flavour, folder, compiler, files), folder / "program"
    subprocess.run([*compiler, "-I", C, *sources, *library, "-o", program], check=True)
    return program
