"""A scheduler and two workers of the test's own, on loopback only."""

import json
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest
from distributed import Client
from explore.small import TARGET

import asmloom
from asmloom.generator.files import write_files
from asmloom.generator.pipeline import schedule_kernel, stored_files
from asmloom.generator.schedule.solvers.quick import unscheduled
from asmloom.generator.target import load_target

LOCAL = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


@pytest.fixture
def cluster(workspace):
    with ExitStack() as stack:

        def start(*words):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-m", "dask", *words]))
            stack.callback(process.kill)
            return process

        card = workspace / "scheduler.json"
        start("scheduler", *LOCAL, "--port", "0", "--scheduler-file", card)
        options = *LOCAL, "--nthreads", "1", "--no-nanny", "--scheduler-file", card
        workers = [start("worker", *options, "--name", str(number)) for number in range(2)]
        client = stack.enter_context(Client(scheduler_file=str(card), timeout=120))
        client.wait_for_workers(2, timeout=120)
        yield json.loads(card.read_text())["address"], client, workers


def test_a_sweep_and_a_search_outlive_a_worker(cluster):
    address, client, workers = cluster

    def kill_a_busy_worker(line):
        """Just after the first point, the other worker is still at the second."""
        if line.endswith("1 of 4 points"):
            names = {a: w["name"] for a, w in client.scheduler_info()["workers"].items()}
            busy = [names[worker] for worker, tasks in client.processing().items() if tasks]
            workers[int(busy[0]) if busy else 0].kill()

    ranges = {"merge": [[7], [3, 3], [6], [1, 5]]}
    found = asmloom.explore(
        "mine", "small", ranges=ranges, cluster=address, on_progress=kill_a_busy_worker
    )
    assert [point.status for point in found.points] == ["proved", "failed", *["proved"] * 3]
    assert sorted(worker.poll() is None for worker in workers) == [False, True]

    # From the template's order on an in-order core, any scheduler gains.
    Path("mine.toml").write_text(TARGET.replace("zen3", "cortex-a55"), encoding="utf-8")
    store_unscheduled()
    (outcome,) = asmloom.optimize("mine", cluster=address, scheduler="list")
    assert outcome.replaced
    assert outcome.cycles_after < outcome.cycles_before


def store_unscheduled():
    target = load_target("mine")
    kernel = schedule_kernel(target, "small")
    poor = replace(kernel, schedules=tuple(map(unscheduled, kernel.problems)))
    write_files(target.workspace.out("mine"), stored_files(target, poor))


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(asmloom.InputError, match=r"asmloom\[cluster\]"):
        asmloom.explore("mine", "small", cluster="unused")
