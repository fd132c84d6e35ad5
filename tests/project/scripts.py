"""Lets tests use the instruments of bench/, whose names would hide folders of tests on the path."""

import importlib.util
from pathlib import Path

BENCH = Path(__file__).parents[2] / "bench"


def load_script(path):
    specification = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module
