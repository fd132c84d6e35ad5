"""Recipes at each width of lane: proved on each instruction set, or refused with a reason."""

from pathlib import Path

import pytest
import tomli_w
from recipes import cases

from asmloom.generator.draft import render_kernel
from asmloom.generator.errors import InputError
from asmloom.generator.files import write_files
from asmloom.generator.pipeline import kernel_files, schedule_kernel
from asmloom.generator.target import load_target
from asmloom.verify.contract import load_contract
from asmloom.verify.core import graph
from asmloom.verify.core.violation import Violation
from asmloom.verify.image import load_image
from asmloom.verify.isa import load_isa
from asmloom.verify.provers import prove

QUICK = {8: ["mul_round"], 16: ["uint11", "small_table"], 32: [], 64: ["extremes"]}


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def target_of(core, description):
    path = Path("mine.toml")
    path.write_text(tomli_w.dumps({"core": core, "scheduler": "none"} | description))
    return load_target(path)


def one_kernel(core, recipe, **keys):
    kernel = {"kind": "lanewise", "recipe": "r"} | keys
    return target_of(core, {"recipes": {"r": recipe}, "kernels": {"f": kernel}})


def prove_kernel(target, name):
    write_files(Path(), kernel_files(target, schedule_kernel(target, name, stored=[])))
    contract = load_contract(Path(f"{name}.contract.toml"))
    isa = load_isa(contract.isa)
    graph.reset()
    machine = isa.machine(load_image(Path(f"{name}.S"), contract.symbol, isa), contract)
    machine.run()
    return prove(machine)


@pytest.mark.parametrize("core", cases.CORES)
@pytest.mark.parametrize(
    ("bits", "names"),
    [
        *(pytest.param(bits, names, id=f"{bits}-few") for bits, names in QUICK.items() if names),
        *(pytest.param(bits, None, id=f"{bits}-all", marks=pytest.mark.slow) for bits in QUICK),
    ],
)
def test_operations_packings_and_samplers_are_proved(core, bits, names):
    target = target_of(core, cases.description(bits, names))
    for name in target.kernels:
        assert prove_kernel(target, name), name


def compression(factor):
    """Of a sum that has too many pairs of inputs to try, and stalls the solver."""
    arguments = {
        "out": {"access": "write", "signed": False, "bits": 5},
        "w": {"bits": 16, "input": [-16000, 16000]},
        "e": {"bits": 16, "input": [-3, 1668]},
    }
    steps = ["x = w + e", f"out = shift_right_unsigned(x * 20 + mul_high(x, {factor}) + 1024, 11)"]
    ensures = {"out": "((w + e) % 3329 * 32 + 1664) // 3329 % 32"}
    return {"lane_bits": 16, "arguments": arguments, "steps": steps, "ensures": ensures}


def test_a_factor_that_is_nearly_right_fails():
    assert prove_kernel(one_kernel("zen3", compression(-20553), count=32), "f")
    with pytest.raises(Violation, match=r"out\[0\] is not"):
        prove_kernel(one_kernel("zen3", compression(-20555), count=32), "f")


def test_an_instruction_set_takes_its_own_steps():
    recipe = cases.operation_recipe(16, "a + b", "a + b", {})
    recipe["isa"] = {"armv7m": {"steps": ["out = a - b"]}}
    assert prove_kernel(one_kernel("zen3", recipe, count=16), "f")
    with pytest.raises(Violation, match=r"out\[0\] is not"):
        prove_kernel(one_kernel("cortex-m4", recipe, count=16), "f")


def stepping(bits, step):
    return cases.operation_recipe(bits, step, "a", {})


REFUSALS = [
    (stepping(64, "mul_high(a, b)"), stepping(32, "mul_high(a, b)"), "steps.*lanes of 128 bits"),
    (stepping(8, "a + 256"), stepping(8, "a + 255"), "steps.*256 does not fit a 8-bit lane"),
    (stepping(16, "a << 16"), stepping(16, "a << 15"), "steps.*count from 1 to 15"),
    (stepping(16, "widen(a)"), stepping(16, "narrow(widen(a))"), r"steps.*through narrow\(\)"),
    (stepping(16, "narrow(a)"), stepping(16, "a"), "steps.*narrow takes what widen gave"),
    (
        stepping(16, "narrow(widen(a) + b)"),
        stepping(16, "narrow(widen(a) + widen(b))"),
        "steps.*two widths",
    ),
    (stepping(8, "lookup([1, b], a)"), stepping(8, "lookup([1, 2], a)"), "1 to 16 constants"),
    (stepping(8, f"lookup({[1] * 17}, a)"), stepping(8, f"lookup({[1] * 16}, a)"), "1 to 16"),
    (stepping(8, "lookup(a, b)"), stepping(8, "lookup([0], b)"), "a list, then an index"),
    (cases.packing_recipe(8, 12), cases.packing_recipe(16, 12), "arguments.out.*lane_bits = 16"),
    (cases.packing_recipe(32, 64), cases.packing_recipe(64, 64), "arguments.out.*lane_bits = 64"),
    (
        stepping(16, "a") | {"isa": {"noen": {"steps": ["out = a"]}}},
        stepping(16, "a") | {"isa": {"neon": {"steps": ["out = a"]}}},
        "isa.noen.*did you mean 'neon'",
    ),
]


@pytest.mark.parametrize(("wrong", "right", "complaint"), REFUSALS)
def test_a_recipe_that_cannot_work_is_refused(wrong, right, complaint):
    render_kernel(one_kernel("zen3", right), "f")
    with pytest.raises(InputError, match=complaint):
        render_kernel(one_kernel("zen3", wrong), "f")


def test_a_sampler_names_the_widths_that_it_can_write():
    render_kernel(one_kernel("zen3", cases.sampler_recipe(16, 4, 16), kind="sample"), "f")
    with pytest.raises(InputError, match="from 16-bit lanes, a sampler writes 16 bits"):
        render_kernel(one_kernel("zen3", cases.sampler_recipe(16, 4, 8), kind="sample"), "f")


def test_a_count_is_refused_with_one_that_works():
    render_kernel(one_kernel("icelake", stepping(8, "a"), count=64), "f")
    with pytest.raises(InputError, match="try a multiple of 64"):
        render_kernel(one_kernel("icelake", stepping(8, "a"), count=32), "f")
