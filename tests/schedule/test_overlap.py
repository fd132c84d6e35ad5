"""Software pipelining, by a fraction and through SLOTHY."""

import json
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
import tomli_w

import asmloom
from asmloom.generator import draft, pipeline
from asmloom.generator.schedule.solvers.quick import quick_schedule
from asmloom.generator.target import load_target

PRODUCT = {"kind": "pointwise", "ring": "mine"}
TRANSFORM = {"kind": "ntt", "ring": "mine", "merge": [2, 2, 3]}
CORES = ("zen3", "icelake", "cortex-a55", "cortex-m4")


def each_core(*quick):
    """Between them, the quick tests meet every instruction set."""
    rows = [pytest.param(core, marks=() if core in quick else pytest.mark.slow) for core in CORES]
    return pytest.mark.parametrize("core", rows)


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def target(core, kernel, scheduler="list"):
    description = {"core": core, "scheduler": scheduler, "kernels": {"k": kernel}}
    description["rings"] = {"mine": {"q": 12289, "n": 128}}
    Path("mine.toml").write_text(tomli_w.dumps(description), encoding="utf-8")
    return "mine.toml"


def scheduled(*description):
    return pipeline.schedule_kernel(load_target(target(*description)), "k")


def is_proved_and_pipelined(path):
    asmloom.generate(path)
    assert "// pipelined" in Path("out/mine/k.S").read_text(encoding="utf-8")
    return asmloom.verify("out/mine").passed


@each_core("zen3", "cortex-a55")
def test_a_fraction_of_each_loop_runs_early(core):
    kernel = TRANSFORM | {
        "pipeline": 0.3,
        "merge": [1, 1, 1, 4] if core == "icelake" else [2, 2, 3],
    }
    assert is_proved_and_pipelined(target(core, kernel))


@each_core("icelake", "cortex-m4")
def test_no_answer_of_the_solver_can_break_a_loop(core, monkeypatch):
    def guess(questions, _):
        random, answers = Random(core), {}
        for question in questions:
            count = len(question.nodes)
            order = [number + count * (random.random() < 0.9) for number in range(count)]
            random.shuffle(order)
            answers[question.key] = replace(quick_schedule(question), pipelined=(*order, -1, 9999))
        return answers

    monkeypatch.setattr(draft, "solve_overlaps", guess)
    assert is_proved_and_pipelined(target(core, PRODUCT | {"pipeline": "slothy", "unroll": 2}))


def test_slothy_overlaps_iterations_and_its_choice_is_replayed(monkeypatch):
    def loop_cycles(kernel):
        pairs = zip(kernel.problems, kernel.schedules, strict=True)
        (cycles,) = (schedule.cycles for problem, schedule in pairs if problem.is_loop)
        return cycles

    plain = loop_cycles(scheduled("cortex-a55", PRODUCT))
    description = "cortex-a55", PRODUCT | {"pipeline": "slothy"}, "slothy"
    assert is_proved_and_pipelined(target(*description))
    stored = json.loads(Path("out/mine/k.schedule.json").read_text(encoding="utf-8"))
    assert sum("pipelined" in block for block in stored["blocks"].values()) == 1

    monkeypatch.setattr("subprocess.run", None)  # no solver can start
    replayed = scheduled(*description)
    assert replayed.replayed
    assert loop_cycles(replayed) < plain


def test_a_quick_run_leaves_the_question_open():
    kernel = scheduled("cortex-a55", PRODUCT | {"pipeline": "slothy"})
    assert not kernel.overlaps
    assert kernel.cycles == scheduled("cortex-a55", PRODUCT).cycles
