"""Judges kernels in separate processes.

Unlike multiprocessing, these never import the caller's script, which so needs no `__main__` guard.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
from contextlib import suppress

from .core.contract import Contract
from .core.sections import Image
from .report import PROVABLE, Finding

_TOP = __name__.partition(".")[0]
# An empty stand-in for the top package, whose own import would bring in the whole generator.
_SERVE = f"""
import sys, types
sys.modules["{_TOP}"] = top = types.ModuleType("{_TOP}")
top.__path__ = sys.argv[1:]
from {__name__} import serve
serve()
"""


class Worker:
    """One process, started on first use, that judges one kernel at a time."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def judge(self, image: Image, contract: Contract) -> tuple[Finding, ...]:
        process = self._process = self._process or _start()
        assert process.stdin and process.stdout
        try:
            pickle.dump((image, contract), process.stdin)
            process.stdin.flush()
            findings: tuple[Finding, ...] = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError):
            detail = f"not established: the prover ended with status {process.wait()}"
            self.stop()
            unproved = [Finding(name, "failed", detail) for name in PROVABLE]
            return (*unproved, Finding("execution", "skipped", "not run: the prover ended"))
        return findings

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(BrokenPipeError), process:
                process.kill()


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _SERVE, *sys.modules[_TOP].__path__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
    )


def serve() -> None:
    from .judge import judge  # only the worker pays for importing the provers

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops us
    gc.disable()  # a proof makes millions of objects, and keeps them to its end
    gc.freeze()
    with suppress(EOFError, BrokenPipeError):
        while True:
            pickle.dump(judge(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()
            gc.collect()
