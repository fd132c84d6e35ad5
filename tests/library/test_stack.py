"""ML-DSA-87 signs in a thread of musl's default size, and leaves some of it to the caller."""

import shutil
import subprocess

import pytest
from hardening.sources import Flavour, build
from library.targets import HARNESS


@pytest.mark.slow
@pytest.mark.parametrize("leakage", [None, "strict"])
def test_signing_fits_a_musl_thread(leakage, tmp_path):
    if not shutil.which("musl-gcc"):
        pytest.skip("musl-gcc is not installed")
    flavour = Flavour("x86_64", leakage)
    program = build(flavour, tmp_path, ["musl-gcc", "-static", "-O2"], HARNESS / "thread.c")
    subprocess.run([program], check=True)
