"""Recipes without steps: search finds them, they are stored and replayed, and proved."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import tomli_w
from recipes import cases, formulas

import asmloom
from asmloom.generator import draft
from asmloom.generator.errors import InputError
from asmloom.generator.pipeline import kernel_files, schedule_kernel
from asmloom.generator.target import load_target
from asmloom.proof import faults

COMPRESS = """
[recipes.compress]
arguments.out = { access = "write", bits = 16 }
arguments.x = { bits = 16, input = [0, 3328] }
ensures.out = "(16 * x + 1664) // 3329 % 16"

[kernels.compress]
kind = "lanewise"
recipe = "compress"
"""
MINE, STEPS = Path("mine.toml"), Path("out/mine/compress.steps.toml")


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ASMLOOM_SCHEDULER", "list")


def written(text, core="zen3"):
    MINE.write_text(f'core = "{core}"\n{text}' if isinstance(text, str) else tomli_w.dumps(text))
    return load_target(MINE)


def proved(target, name):
    kernel = schedule_kernel(target, name)
    assert faults(kernel_files(target, kernel)) == [], name
    return kernel


def arithmetic(kernel):
    """On AVX2: the vector instructions of the loop, besides those that load and store."""
    (loop,) = (block for block in kernel.program.blocks if block.is_loop)
    mnemonics = (line.mnemonic for line in loop.instructions)
    return [name for name in mnemonics if name.startswith("vp")]


@pytest.mark.parametrize("core", [*cases.CORES, "cortex-m3"])
def test_compression_needs_no_steps(core):
    kernel = proved(written(COMPRESS, core), "compress")
    if core == "zen3":
        assert len(arithmetic(kernel)) == 3


def test_found_steps_are_replayed_until_the_recipe_changes(monkeypatch):
    written(COMPRESS)
    asmloom.generate(MINE)
    (found,) = tomllib.loads(STEPS.read_text())["found"].values()
    with monkeypatch.context() as patch:
        patch.setattr(draft, "search", None)
        assert schedule_kernel(load_target(MINE), "compress").replayed
    given = f"lane_bits = {found['lane_bits']}\nsteps = {found['steps']}\nensures"
    assert not proved(written(COMPRESS.replace("ensures", given)), "compress").found
    assert not proved(written(COMPRESS.replace("3328]", "9999]")), "compress").replayed


@pytest.mark.parametrize(("old", "new"), [("& 15", "& 7"), ("out =", "out = ("), ("= 16", "= 9")])
def test_damaged_steps_are_refused_by_their_file(old, new):
    written(COMPRESS)
    asmloom.generate(MINE)
    STEPS.write_text(STEPS.read_text().replace(old, new))
    with pytest.raises(InputError, match=STEPS.name):
        asmloom.generate(MINE)


def test_the_steps_of_a_kernel_that_is_gone_go_with_it():
    written(COMPRESS)
    asmloom.generate(MINE)
    written(COMPRESS.replace("kernels.compress", "kernels.other"))
    asmloom.generate(MINE)
    assert [path.name for path in STEPS.parent.glob("*.steps.toml")] == ["other.steps.toml"]


@pytest.mark.slow
def test_optimize_starts_from_given_steps_and_stores_better_ones():
    clumsy = 'steps = ["out = (((x << 4) + 1664) * 20159 >> 26) & 15"]\nensures'
    target = written(COMPRESS.replace("ensures", clumsy))
    assert not schedule_kernel(target, "compress").found
    (outcome,) = asmloom.optimize(MINE, seconds=120)
    assert outcome.replaced
    assert outcome.cycles_after < outcome.cycles_before
    assert len(arithmetic(proved(target, "compress"))) == 3


@pytest.mark.parametrize(
    ("formula", "complaint"),
    [
        ("x + x * x * x * x * x // 7", r"ensures.out.*no steps for '.*\* .*// 7'.*narrow"),
        ("x // (x + 1)", r"ensures.out.*x \+ 1 should be a constant"),
        ("y + 1", "ensures.out.*no input or parameter is 'y'"),
        ("sqrt(x)", r"ensures.out.*'sqrt\(x\)' is not part"),
    ],
)
def test_a_refusal_names_the_part_that_stopped_search(formula, complaint):
    text = COMPRESS.replace("(16 * x + 1664) // 3329 % 16", formula).replace("3328", "32767")
    with pytest.raises(InputError, match=complaint):
        schedule_kernel(written(text), "compress")


@pytest.mark.slow
def test_flags_samplers_and_buffers_that_are_read_and_written_are_found():
    half, out = {"bits": 16, "input": [-999, 999]}, {"access": "write", "bits": 16}
    both = half | {"access": "read-write"}
    recipes = {
        "swap": {"arguments": {"a": both, "b": both}, "ensures": {"a": "b", "b": "a - b"}},
        "norm": {"arguments": {"a": half, "b": half}, "returns_any": "abs(a - b) >= 700"},
        "draw": {
            "arguments": {"out": out, "x": {"signed": False, "bits": 4}},
            "ensures": {"out": "x % 3 - 1"},
            "accepts": "x != 15",
        },
    }
    kernels = {name: {"kind": "lanewise", "recipe": name, "unroll": 2} for name in recipes}
    kernels["draw"] |= {"kind": "sample", "count": 32}
    target = written({"core": "cortex-a55", "recipes": recipes, "kernels": kernels})
    assert all(proved(target, name).found for name in kernels)


@pytest.mark.slow
def test_search_takes_no_more_instructions_than_an_author():
    target = written(formulas.description("zen3", formulas.FORMULAS))
    for name, (*_, by_hand) in formulas.FORMULAS.items():
        assert len(arithmetic(proved(target, name))) <= by_hand, name


@pytest.mark.slow
@pytest.mark.parametrize("core", ["cortex-a55", "cortex-m4"])
def test_what_search_finds_for_other_cores_is_proved(core):
    names = "compress_10", "centred", "sevenths", "scaled", "norm", "binomial", "order"
    target = written(formulas.description(core, names))
    for name in names:
        proved(target, name)


@pytest.mark.slow
def test_search_gives_the_same_steps_in_every_process():
    written(formulas.description("cortex-m4", ["barrett", "clamp"]))
    texts = []
    for seed in "1", "2":
        command = [sys.executable, "-m", "asmloom", "generate", str(MINE)]
        subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": seed})
        paths = sorted(STEPS.parent.glob("*.steps.toml"))
        texts.append([path.read_text() for path in paths])
        for path in paths:
            path.unlink()
    assert texts[0] == texts[1] != []
