"""docs/commands.md lists exactly what is public."""

import inspect
import re
import subprocess
from pathlib import Path

import pytest
from typer.main import get_command

import asmloom
from asmloom.cli import app

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
CALLERS_OWN = {"asmloom_randombytes", "asmloom_multiply_integers"}


def rows(first_head):
    (table,) = re.findall(rf"(?m)^\| {first_head} \|.*\n.*\n((?:\|.*\n)+)", PAGE)
    return [row.strip("| ").split(" | ") for row in table.splitlines()]


def quoted(cell):
    return re.findall(r"`(.*?)`", cell)


def test_the_commands_and_their_options():
    documented = {}
    for row in rows("Command"):
        options = re.findall(r"(?<=[` ])--?[a-zA-Z][a-z-]*", " ".join(row))
        documented.setdefault(quoted(row[0])[0].split()[0], set()).update(options)
    offered = {
        verb: {
            min(option.secondary_opts or option.opts, key=len)
            for option in command.params
            if option.opts[0].startswith("-")
        }
        for verb, command in get_command(app).commands.items()
    }
    assert documented == offered


def test_the_python_functions_and_their_parameters():
    def spelt(name):
        bare = [
            parameter.replace(annotation=parameter.empty, default=parameter.empty)
            for parameter in inspect.signature(getattr(asmloom, name)).parameters.values()
        ]
        return f"{name}{inspect.Signature(bare)}"

    verbs = set(asmloom.__all__) - {"InputError", "CheckFailed"}
    assert verbs == get_command(app).commands.keys()
    assert {quoted(row[0])[0] for row in rows("Function")} == set(map(spelt, verbs))
    public = {n for n, v in vars(asmloom).items() if n[0] != "_" and not inspect.ismodule(v)}
    assert public == set(asmloom.__all__)


def test_the_variables():
    sources = [*ROOT.glob("src/asmloom/*.py")]
    sources += (path for part in ("generator", "verify") for path in (ROOT / part).rglob("*.py"))
    read = {name for p in sources for name in re.findall(r'"(ASMLOOM_\w+)"', p.read_text("utf-8"))}
    documented = {name for row in rows("Variable") for name in quoted(row[0])}
    assert read - {"ASMLOOM_API", "ASMLOOM_ROUND3_API"} == documented - {"CC", "CFLAGS", "AR"}


def documented_c_functions():
    return {p + name for row in rows("Prefix") for p in quoted(row[0]) for name in quoted(row[1])}


def test_the_header_declares_the_c_functions():
    headers = ROOT.glob("schemes/*/c/asmloom_*.h")
    expanded = subprocess.check_output(["cc", "-E", *headers], text=True)
    assert set(re.findall(r"\b(asmloom_\w+) ?\(", expanded)) == documented_c_functions()


@pytest.mark.slow
def test_the_shared_library_exports_nothing_else(tmp_path):
    asmloom.build("portable", tmp_path, scheme="ml-dsa,ml-kem")
    command = ["nm", "--dynamic", "--defined-only", "--just-symbols", "libasmloom_mldsa_mlkem.so"]
    exported = subprocess.check_output(command, cwd=tmp_path, text=True).split()
    assert set(exported) == documented_c_functions() - CALLERS_OWN
