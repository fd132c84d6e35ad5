import shutil

import pytest

from asmloom.generator.describe.target import load_target
from asmloom.generator.host import can_run


@pytest.fixture(scope="session")
def runner():
    return "Bochs"
