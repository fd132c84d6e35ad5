"""Stand-ins for the prover, in a module that workers can import."""

import os
import signal


def moody(parent, files):
    """Dies in a worker on one kernel, and refuses another."""
    if os.getpid() != parent and "ymm6" not in files["small.S"]:
        os._exit(3)
    return ["it is wrong"] if "ymm8" not in files["small.S"] else []


def endless(parent, _files):
    if os.getpid() != parent:
        signal.pause()
    return []


def lenient(_files):
    return []
