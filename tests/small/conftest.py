from contextlib import ExitStack, closing
from functools import cache

import pytest
from library.conftest import build_once, parameters, vectors
from library.driver import Library

import asmloom

__all__ = ["build_once", "parameters", "vectors"]


@pytest.fixture(scope="session")
def start(build_once):
    """Gives a running harness for a target of tests/library's kind, compiled at -O2."""
    with ExitStack() as running:

        @cache
        def started(target):
            if obstacle := target.obstacle():
                pytest.skip(obstacle)
            folder = build_once(f"{target.name}-custom-random", target.build_with_custom_random)
            return running.enter_context(closing(Library(target.command(folder))))

        yield started


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """Gives the export of a shipped target, or of the text of a description."""

    @cache
    def export(target):
        folder = tmp_path_factory.mktemp("small")
        if "=" in target:
            (folder / "mine.toml").write_text(target, encoding="utf-8")
            target = folder / "mine.toml"
        asmloom.export(target, folder / "export")
        return folder / "export"

    return export
