from functools import cache

import pytest
from export.tools import run
from library.conftest import vectors

import asmloom

__all__ = ["vectors"]


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """Gives an export that tests share, and so must not change."""

    @cache
    def export(target, **options):
        folder = tmp_path_factory.mktemp("export")
        asmloom.export(target, folder, **options)
        return folder

    return export


@pytest.fixture(scope="session")
def made(exported):
    """The same, after its own Makefile has built it. test_warnings.py tries the optimisers."""

    @cache
    def make(target, **options):
        folder = exported(target, **options)
        run("make", "CFLAGS=-O0", folder=folder)
        return folder

    return make
