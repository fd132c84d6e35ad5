import json
from pathlib import Path

import pytest

import asmloom
from asmloom.generator import pipeline

SHIPPED = sorted(path.stem for path in (Path(__file__).parents[2] / "targets").glob("*.toml"))


@pytest.mark.parametrize("scheme", ["ml-dsa", pytest.param("ml-kem", marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_target_replays_byte_for_byte_without_solving(name, scheme, monkeypatch):
    def solve(problems, _scheduler):
        assert not problems, "run `asmloom generate` and commit the result"
        return {}

    monkeypatch.setattr(pipeline, "solve", solve)
    assert asmloom.check(name, scheme=scheme) == ()


def test_check_names_an_edited_a_missing_and_a_stray_file(run, target, example):
    run("generate", target(example + '[kernels.old]\nkind = "clear"'))
    assert run("check", "mine.toml").status == 0
    target(example)
    with Path("out/mine/my_ntt.S").open("a") as file:
        file.write("nop\n")
    Path("out/mine/my_ntt.contract.toml").unlink()
    status, out, _ = run("check", "mine.toml", "--json")
    assert status == 1
    assert [line.rpartition("/")[2] for line in json.loads(out)["differences"]] == [
        "my_ntt.S differs",
        "my_ntt.contract.toml is missing",
        "old.S is not generated any more",
        "old.contract.toml is not generated any more",
        "old.schedule.json is not generated any more",
    ]


def test_a_changed_merge_plan_is_solved_and_proved(target, monkeypatch):
    monkeypatch.delenv("ASMLOOM_SCHEDULER")
    path = target('extends = "zen3"\n[kernels.ntt]\nmerge = [2, 3, 3]\nunroll = 2')
    assert asmloom.export(path, "export", kernels=["ntt"]).passed
    assert "scheduler: cp-sat" in Path("export/ntt.S").read_text()
    assert Path("export/ntt.S").read_text() == Path("out/mine/ntt.S").read_text()


def test_a_schedule_survives_trying_another_plan(target, example):
    asmloom.generate(target(example))
    stored = Path("out/mine/my_ntt.schedule.json")
    stored.write_text(precious := stored.read_text().replace('"list"', '"slothy"'))
    asmloom.generate(target(example.replace("[3, 3, 3]", "[2, 3, 4]")))
    asmloom.generate(target(example))
    assert stored.read_text() == precious


def test_a_corrupt_schedule_is_refused_and_kept(run, target, example):
    run("generate", target(example))
    stored = Path("out/mine/my_ntt.schedule.json")
    stored.write_text(corrupt := stored.read_text().replace("ymm5", "ymm6"))
    status, _, err = run("generate", "mine.toml")
    assert status == 2
    assert "my_ntt.schedule.json" in err
    assert stored.read_text() == corrupt
