"""`tune`, on a library that leaves all but a kernel or two to C."""

import time
from pathlib import Path

import pytest
from explore.small import asmloom_command

import asmloom
from asmloom.generator.pipeline import schedule_kernel
from asmloom.generator.target import load_target
from asmloom.proof import faults
from asmloom.tuning.editing import write_changes
from asmloom.tuning.tune import judges, tune
from asmloom.tuning.tune.drivers import driver_changes
from asmloom.tuning.tune.keeper import Limits
from asmloom.tuning.tune.moves import moves

slow = pytest.mark.slow


@pytest.fixture
def library(monkeypatch):
    """Writes few.toml, whose only kernels are those given."""
    monkeypatch.setenv("CFLAGS", "-O0")
    monkeypatch.setenv("ASMLOOM_SCHEDULER", "list")  # or a solver would use up the budget

    def write(core, **kernels):
        lines = ['extends = "common/mldsa"', f'core = "{core}"  # ours', 'scheduler = "list"']
        for name in load_target("portable").kernels:
            lines += [f"[kernels.{name}]", kernels.get(name, "portable = true")]
        Path("few.toml").write_text("\n".join([*lines, ""]), encoding="utf-8")

    return write


def cycles(name):
    return schedule_kernel(load_target("few"), name).cycles


@slow
def test_it_writes_gains_that_replay_and_mends_what_the_core_cannot_do(library):
    library("icelake", dot_4="unroll = 1  # for now", dot_1="products = 'limbs'")
    before = cycles("dot_4")
    with pytest.raises(asmloom.InputError):
        cycles("dot_1")
    result = asmloom.tune("few", seconds=600, measure=False)
    assert result.time < 1 and result.within_limits
    assert cycles("dot_4") < before
    assert load_target("few").kernels["dot_1"].products == "long"
    assert all(comment in Path("few.toml").read_text() for comment in ("# ours", "# for now"))
    assert asmloom.check("few") == ()
    assert asmloom.verify("few").passed


@slow
def test_it_shrinks_a_library_to_its_limit_or_says_that_it_cannot(library):
    library("icelake", dot_4="unroll = 16")
    done = asmloom_command("tune", "few", "--no-measure", "--max-code=1000", "--budget=10m")
    assert done.returncode == 1 and "still over its limits" in done.stderr
    assert load_target("few").kernels["dot_4"].unroll == 1


@slow
def test_what_is_not_proved_is_not_written(library):
    library("icelake", dot_4="unroll = 1")
    text, proved = Path("few.toml").read_text(), []

    def only_the_first(files):
        proved.append(files)
        return faults(files) if len(proved) == 1 else ["it is wrong"]

    result = tune.tune(
        load_target("few"),
        (),
        time.monotonic() + 600,
        Limits(),
        only_the_first,
        measure=False,
        jobs=1,
        cluster=None,
        on_progress=lambda _: None,
    )
    assert len(proved) > 1
    assert (result.gains, result.rescheduled, Path("few.toml").read_text()) == ((), (), text)


@slow
@pytest.mark.parametrize(("ratio", "kept"), [(0.99, ("decompose_32",)), (1.01, ())])
def test_better_kernels_stay_only_if_the_library_is_no_worse(library, monkeypatch, ratio, kept):
    library("icelake", decompose_32="unroll = 4")
    before = cycles("decompose_32")
    monkeypatch.setattr(tune.Tuner, "run", lambda *_: None)
    monkeypatch.setattr(judges.Summed, "ratio", lambda *_: ratio)
    assert asmloom.tune("few", seconds=600, measure=False).rescheduled == kept
    assert (cycles("decompose_32") < before) == bool(kept)
    assert asmloom.check("few") == ()


@pytest.mark.parametrize(
    ("target", "options", "said"),
    [
        ("mine", {}, "no library"),
        ("x86_64", {}, "only chooses between"),
        ("zen3", {"max_code": 0}, "--max-code 0"),
        ("cortex-m4", {"measure": True}, "cannot time"),
    ],
)
def test_what_cannot_be_tuned_is_refused(target, options, said):
    with pytest.raises(asmloom.InputError, match=said):
        asmloom.tune(target, **options)


def test_moves_reach_each_kind_of_choice():
    offered = [move for axis in moves(load_target("cortex-a55"), "ntt") for move in axis]
    for wanted in {"merge": [4, 4]}, {"idioms": []}, {"mulmod": "montgomery"}, {"unroll": [1, 2]}:
        assert wanted in offered
    assert {"mulmod": "barrett"} not in offered  # its own


def test_each_change_of_the_driver_is_one_that_a_target_can_hold():
    for change in driver_changes(load_target("zen3")):
        Path("zen3.toml").unlink(missing_ok=True)
        assert write_changes(load_target("zen3"), change) == Path.cwd() / "zen3.toml"
        assert load_target("zen3").kernels.keys() == load_target("portable").kernels.keys()
