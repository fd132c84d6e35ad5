from collections import Counter
from pathlib import Path

import pytest
from explore.small import TARGET, asmloom_command

import asmloom
from asmloom.generator.schedule.problem import CoreRules, Cost, Edge, File, Node, Problem, Use
from asmloom.generator.schedule.solvers.quick import unscheduled
from asmloom.tuning.picture.timeline import Stall, timeline

LOAD, MULTIPLY = Cost(4, (("load",),), 1, 1), Cost(3, (("multiply",),), 2, 1)


def test_a_block_worked_out_on_paper():
    def node(cost, value, source=None):
        reads = () if source is None else (Use("vector", source, "read"),)
        after = () if source is None else (Edge(source, LOAD.latency),)
        return Node("", (Use("vector", value, "write"), *reads), cost, None, None, after)

    nodes = node(LOAD, 0), node(LOAD, 1), node(MULTIPLY, 2, source=1), node(MULTIPLY, 3, source=0)
    file = File("vector", ("v0", "v1"), LOAD, LOAD, LOAD)
    problem = Problem(
        nodes=nodes,
        core=CoreRules(width=2),
        files=(file,),
        file_of=(0,) * 4,
        live_out=((2, "v1"), (3, "v0")),
    )
    drawn = timeline(problem, unscheduled(problem), ["ld", "ld", "mul", "mul"])
    assert [issue.cycle for issue in drawn.issues] == [0, 1, 5, 7]
    assert drawn.issues[2].ports == (("multiply", 5), ("multiply", 6))
    assert [issue.live["vector"] for issue in drawn.issues] == [1, 2, 2, 2]
    assert drawn.stalls == (
        Stall(2, 3, "needs v1 from line 2 (ld)"),
        Stall(6, 1, "busy ports: multiply"),
    )
    assert drawn.critical_path == 7
    assert [issue.critical for issue in drawn.issues] == [True, False, False, True]


@pytest.mark.parametrize("core", ["zen3", "cortex-a55", "cortex-m4"])
def test_the_picture_is_of_the_code_that_is_generated(core):
    Path("mine.toml").write_text(TARGET.replace("zen3", core), encoding="utf-8")
    picture = asmloom.show("mine", "small")
    assembly = " ".join(asmloom.generate("mine")[0].read_text().split())
    block = picture.blocks[picture.hottest]
    assert " ".join(issue.text for issue in block.after.issues[:-1]) in assembly
    assert block.bound <= block.after.cycles <= block.before.cycles
    for drawn in block.before, block.after:
        assert set(Counter(port for issue in drawn.issues for port in issue.ports).values()) == {1}
        assert all(i.live[f] <= most for i in drawn.issues for f, most in picture.registers.items())
        assert all(stall.cause for stall in drawn.stalls)


def test_the_terminal_shows_stalls_and_refuses_a_block_that_is_not_there():
    done = asmloom_command("show", "mine", "--kernel", "small", "--before")
    assert "before scheduling" in done.stdout
    assert "stall of" in done.stdout
    done = asmloom_command("show", "mine", "--kernel", "small", "--block", "99")
    assert (done.returncode, "--block 99" in done.stderr) == (2, True)
