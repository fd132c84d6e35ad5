"""A reader that has gone away, as `| head` does, changes no exit status."""

import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("words", "status"),
    [(["list"], 0), (["list", "--json"], 0), (["--help"], 0), (["verify", "no-such-target"], 2)],
)
def test_a_closed_pipe_is_no_error(words, status, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "asmloom", *words]
    done = subprocess.run(command, stdout=writer, stderr=writer, cwd=tmp_path)
    os.close(writer)
    assert done.returncode == status
