"""A message whose length does not fit 32 bits."""

import hashlib
import subprocess

import pytest
from hardening.sources import C, Flavour, build
from library.standard import shake256

MEBIBYTES, REST = 4097, 5


@pytest.mark.slow
def test_more_than_4_gib_streamed_and_at_once(tmp_path):
    program = build(Flavour("x86_64"), tmp_path, ["cc", "-O3"], C / "long_message.c")
    output = subprocess.check_output([program, str(MEBIBYTES * 2**20 + REST)])
    pk, mu = output[:-64], output[-64:]
    expected = hashlib.shake_256(shake256(pk) + b"\0\0" + bytes(REST))
    for _ in range(MEBIBYTES):
        expected.update(bytes(2**20))
    assert mu == expected.digest(64)
