"""An installed asmloom builds the library outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet"]


def wheel(folder):
    subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
    return next(folder.glob("asmloom-*.whl"))


def git_url(_folder):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, pytest.param(git_url, marks=pytest.mark.slow)])
def test_build_works_and_writes_nothing_into_the_package(source, tmp_path):
    site, work = tmp_path / "site", tmp_path / "work"
    subprocess.run([*PIP, "install", "--no-deps", "--target", site, source(tmp_path)], check=True)
    installed = set(site.rglob("*"))
    work.mkdir()

    def python(*words):
        environment = os.environ | {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, *words]
        return subprocess.check_output(command, cwd=work, env=environment, text=True)

    assert python("-c", "import asmloom.generator as g; print(g.__file__)").startswith(str(site))
    python("-m", "asmloom", "build", "-o", "lib")
    example = ROOT / "examples/sign-and-verify/example.c"
    subprocess.run(["cc", "-Ilib", example, "lib/libasmloom_mldsa.a"], cwd=work, check=True)
    subprocess.run([work / "a.out"], check=True)
    assert set(site.rglob("*")) == installed
    assert {path.name for path in work.iterdir()} == {"lib", "a.out"}
