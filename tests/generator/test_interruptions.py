"""A kill, a full disk or a second run never corrupts or loses a schedule."""

import multiprocessing
import os
import resource
import shutil
import signal
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from pathlib import Path

import pytest
from explore.provers import lenient

import asmloom
from asmloom.tuning.derive import start

FORK = multiprocessing.get_context("fork")
SCHEDULE = Path("out/mine/k.schedule.json")
PLAN, OTHER_PLAN = [1, 2, 3], [1, 1, 4]  # their first passes are the same block
VERBS = {
    "generate": lambda: (describe(OTHER_PLAN), asmloom.generate("mine")),
    "optimize": lambda: (describe(OTHER_PLAN), asmloom.optimize("mine", scheduler="list")),
    "adopt": lambda: asmloom.adopt("mine", "k", 1),
    "init": lambda: asmloom.init("new", from_core="zen3"),
}


def describe(merge, more=""):
    Path("mine.toml").write_text(f"""core = "cortex-a55"
        scheduler = "none"
        rings.r = {{ q = 12289, n = 64 }}
        kernels.k = {{ kind = "ntt", ring = "r", merge = {merge} }}
        {more}""")


def contents():
    files = (path for path in Path().rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path: path.read_bytes() for path in files if path.name != "mine.toml"}


def regenerated(merge):
    describe(merge)
    asmloom.generate("mine")
    return SCHEDULE.read_text()


def as_if_measured(text):
    """No model overrules these, so each must come back as it is."""
    return text.replace('"none"', '"slothy, measured"')


def trust_every_kernel(patch):
    patch.delenv("ASMLOOM_SCHEDULER", raising=False)
    patch.setattr("asmloom.tuning_api.faults", lenient)


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """A user's folder: one plan with precious schedules, and another that is retired and swept."""
    folder = tmp_path_factory.mktemp("history")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        trust_every_kernel(patch)
        regenerated(OTHER_PLAN)
        SCHEDULE.write_text(as_if_measured(regenerated(PLAN)))
        asmloom.explore("mine", "k", ranges={"merge": [OTHER_PLAN]}, jobs=1)
    return folder


@pytest.fixture
def precious(history, workspace, monkeypatch):
    trust_every_kernel(monkeypatch)
    shutil.copytree(history, workspace, dirs_exist_ok=True)
    return SCHEDULE.read_text()


def die_at_rename(verb, fatal):
    renames, rename = count(), os.replace

    def replace(*paths):
        if next(renames) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)
        rename(*paths)

    os.replace = replace
    VERBS[verb]()


@pytest.mark.slow
@pytest.mark.parametrize("verb", VERBS)
def test_a_kill_at_each_write_loses_nothing(verb, precious, history, workspace):
    for fatal in count():
        process = FORK.Process(target=die_at_rename, args=(verb, fatal))
        process.start()
        process.join()
        assert process.exitcode in (0, -signal.SIGKILL)
        assert Path("models/cores/new.toml").exists() or not Path("new.toml").exists()
        assert asmloom.generate("mine")  # whichever plan the target now has
        assert regenerated(PLAN) == precious
        if process.exitcode == 0:
            break
        for path in workspace.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        shutil.copytree(history, workspace, dirs_exist_ok=True)
    assert fatal >= 2


def on_a_full_disk(verb):
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
    VERBS[verb]()


@pytest.mark.usefixtures("precious")
@pytest.mark.parametrize("verb", VERBS)
def test_a_full_disk_is_named_and_changes_nothing(verb):
    before = contents()
    with ProcessPoolExecutor(1, FORK) as child:
        error = child.submit(on_a_full_disk, verb).exception()
    assert isinstance(error, asmloom.InputError)
    assert "cannot write" in str(error)
    assert contents() == before


@pytest.mark.parametrize("generated_before", [True, False])
def test_generate_keeps_what_optimize_stores_meanwhile(monkeypatch, generated_before):
    trust_every_kernel(monkeypatch)
    describe(PLAN, 'kernels.later = { kind = "clear" }')
    if generated_before:
        asmloom.generate("mine")
    improved = []

    def optimize_meanwhile(line):
        if line.endswith("later"):
            asmloom.generate("mine")
            assert asmloom.optimize("mine", kernels=["k"], scheduler="list")[0].replaced
            improved.append(contents())

    asmloom.generate("mine", on_progress=optimize_meanwhile)
    assert [contents()] == improved


def test_adopting_keeps_better_schedules_of_the_blocks_that_stay(precious):
    asmloom.adopt("mine", "k", 1)
    assert "slothy, measured" in SCHEDULE.read_text()
    assert '"list"' in SCHEDULE.read_text()
    assert asmloom.check("mine") == ()


def test_a_users_schedule_of_a_shipped_plan_returns_with_it(target):
    shipped, stored = 'extends = "skylake"\n', Path("out/mine/dot_1.schedule.json")
    asmloom.show(target(shipped + "kernels.dot_1.unroll = 16"), "dot_1")
    packaged = Path(asmloom.__file__).parent / "out/skylake" / stored.name
    stored.write_text(packaged.read_text().replace('"scheduler": "', '"scheduler": "mine, '))
    asmloom.show(target(shipped + "kernels.dot_1.unroll = 16"), "dot_1")
    assert all("mine" in b.after.scheduler for b in asmloom.show(target(shipped), "dot_1").blocks)


def test_of_two_inits_the_later_is_refused(monkeypatch):
    texts = start._texts

    def overtaken(*arguments):
        Path("new.toml").write_text("# the other run's")
        return texts(*arguments)

    monkeypatch.setattr(start, "_texts", overtaken)
    with pytest.raises(asmloom.InputError, match=r"new\.toml exists"):
        VERBS["init"]()
    assert Path("new.toml").read_text() == "# the other run's"
