"""Runs calls side by side: in processes on this machine, or on a Dask cluster."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Any

from ..generator.errors import InputError

CONNECTING_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    """Calls and their results are pickled. Leaving their context abandons what still runs."""

    submit: Callable[[Callable[[], Any]], Future[Any]]
    count: int


@contextmanager
def local_workers(count: int | None = None) -> Iterator[Workers]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    count = count or cores or 1
    with TemporaryDirectory(prefix="asmloom-") as scratch, ThreadPoolExecutor(count) as threads:
        processes = _Processes(scratch)
        try:
            yield Workers(lambda call: threads.submit(processes.call, call), count)
        finally:
            processes.kill()


@contextmanager
def cluster_workers(address: str, fingerprint: Callable[[], str]) -> Iterator[Workers]:
    """`fingerprint` must give on every worker what it gives here."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--cluster needs Dask; run pip install 'asmloom[cluster]'") from None
    try:
        client = Client(address, timeout=CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"--cluster {address!r}: {error}; give a running scheduler, as tcp://HOST:PORT"
        ) from None
    with client:
        try:
            theirs = client.run(fingerprint)
        except ImportError:
            raise InputError(f"a worker of {address} lacks asmloom; install it there") from None
        if not theirs:
            raise InputError(f"the scheduler at {address} has no workers; start some")
        ours = fingerprint()
        if differing := [worker for worker, other in theirs.items() if other != ours]:
            raise InputError(
                f"the worker {differing[0]} has another asmloom or other templates; install this"
                " version there, and share any templates of your own at the same path"
            )
        executor = client.get_executor(pure=False)

        def submit(call: Callable[[], Any]) -> Future[Any]:
            if client.status != "running":
                raise InputError(f"lost the scheduler at {address}; run this again to resume")
            future: Future[Any] = executor.submit(call)
            return future

        try:
            yield Workers(submit, sum(client.nthreads().values()))
        finally:
            executor.shutdown(wait=False)


class _Processes:
    """One for each calling thread. Unlike multiprocessing's, they import no script of a user's."""

    def __init__(self, scratch: str) -> None:
        self._environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
            "TMPDIR": scratch,  # a killed process cannot tidy up
        }
        self._by_thread: dict[int, subprocess.Popen[bytes]] = {}
        self._lock, self._killed = threading.Lock(), False

    def call(self, call: Callable[[], Any]) -> Any:
        process = self._mine()
        assert process.stdin and process.stdout
        try:
            pickle.dump(call, process.stdin)
            process.stdin.flush()
            result, error = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            with suppress(OSError), process:
                pass
            raise ChildProcessError(f"its process ended with status {process.wait()}") from None
        if error:
            raise error
        return result

    def kill(self) -> None:
        with self._lock:
            self._killed = True
            for process in self._by_thread.values():
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)  # with its solvers and provers
                    process.wait()

    def _mine(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._killed:
                raise ChildProcessError("the workers have stopped")
            process = self._by_thread.get(threading.get_ident())
            if process is None or process.poll() is not None:
                process = self._by_thread[threading.get_ident()] = subprocess.Popen(
                    [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=self._environment,
                    process_group=0,
                )
            return process


def serve() -> None:
    """Ends with its parent, which holds the other end of both pipes."""
    with suppress(EOFError, BrokenPipeError), os.fdopen(os.dup(1), "wb") as results:
        os.dup2(2, 1)  # whatever a call prints is no result
        while True:
            call = pickle.load(sys.stdin.buffer)
            try:
                outcome = pickle.dumps((call(), None))
            except Exception as error:
                outcome = pickle.dumps((None, error))
            results.write(outcome)
            results.flush()
