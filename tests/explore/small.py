"""A kernel that is quick to prove, and the command line."""

import subprocess
import sys

ASMLOOM = (sys.executable, "-m", "asmloom")
TARGET = """\
core = "zen3"  # naïve comment
scheduler = "list"

[rings.mine]
q = 12289
n = 64

[kernels.small]
kind = "ntt"
ring = "mine"
merge = [2, 4]  # to begin with
"""


def asmloom_command(*words):
    return subprocess.run([*ASMLOOM, *words], capture_output=True, text=True)


def finished(folder):
    """The stored points, each with the time at which it was written."""
    records = folder.glob("points/*/point.json")
    return {p.parent.name: p.stat().st_mtime_ns for p in records if p.parent.name != "present"}
