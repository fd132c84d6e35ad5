import os
from functools import cache
from pathlib import Path

import pytest
from project.scripts import load_script

from asmloom.generator.files import write_files
from asmloom.generator.library.compile import Product, compile_library
from asmloom.generator.target import load_target
from asmloom.schemes.libraries import generate_all, library_bundle


@pytest.fixture(autouse=True)
def quick_schedules(monkeypatch):
    monkeypatch.setenv("ASMLOOM_SCHEDULER", "list")


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    """The folder of a target's library, at -O2, and the target. tests/library proves it."""

    @cache
    def build(name):
        target, folder = load_target(name), tmp_path_factory.mktemp(name)
        write_files(folder, library_bundle(target, generate_all(target)))
        compile_library(folder, target, Product("asmloom_mldsa", ()))
        return folder, target

    return build


@pytest.fixture(scope="session")
def reference_model():
    """An independent cycle model that was fitted to boards, kept beside the test vectors."""
    vectors = os.environ.get("ASMLOOM_VECTORS")
    if not vectors or not (path := Path(vectors).parent / "tools" / "mcycles.py").exists():
        pytest.skip("there is no tools/mcycles.py beside $ASMLOOM_VECTORS")
    return load_script(path)
