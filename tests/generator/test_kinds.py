"""A kind of kernel is one class and one entry; what it may do, it learns from the model."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
import tomli_w

import asmloom
from asmloom.generator.contract import Argument, Contract, Interval
from asmloom.generator.describe.kernels import Unroll
from asmloom.generator.files import PACKAGE
from asmloom.generator.plan import KINDS, default_axes, plan
from asmloom.generator.plan.kind import Kernel, axis
from asmloom.generator.plan.lanewise.lanewise import Lanewise
from asmloom.generator.plan.operands import Loop, Memory, Steps, argument
from asmloom.generator.plan.request import LoopPlan
from asmloom.generator.target import load_target


class Double(Kernel):
    unroll: Unroll = 1

    def plan(self, request):
        steps, size = Steps(), request.isa.vector_bytes
        for number in range(self.unroll):
            place = Memory(argument("a"), number * size)
            value = steps.value("load", place)
            steps.do("store", place, steps.value("add", value, value))
        a = Argument("a", "int32", 64, "read-write", input=Interval(-999, 999))
        function = {"kind": "lanewise", "outputs": {"a": "2 * a"}}
        loop = Loop(64 // (self.unroll * request.lanes), ((argument("a"), self.unroll * size),))
        return LoopPlan("loop", Contract(("Doubles a.",), function, (a,)), (), loop, steps.take())

    def choices(self, request):
        yield axis("unroll", (1, 4))


def in_16_bit_lanes(kind):
    class Narrow(kind):
        def plan(self, request):
            return super().plan(replace(request, lane_bits=16))

    return Narrow


def planned(path):
    loaded = load_target(path)
    return plan(loaded, loaded.machine, "k")


@pytest.mark.parametrize("core", ["zen3", "icelake", "cortex-a72", "cortex-m4"])
def test_a_new_kind_is_generated_and_proved(target, monkeypatch, core):
    monkeypatch.setitem(KINDS, "double", Double)
    path = target(f'core = "{core}"\ndefaults.double.unroll = 2\nkernels.k.kind = "double"')
    (report,) = asmloom.verify(path).kernels
    assert report.passed, report.findings


def test_a_new_kind_has_its_keys_checked(target, monkeypatch):
    monkeypatch.setitem(KINDS, "double", Double)
    with pytest.raises(asmloom.InputError, match="did you mean 'unroll'"):
        load_target(target('core = "zen3"\nkernels.k = { kind = "double", unrol = 2 }'))


def test_a_new_kind_says_what_to_explore(target, monkeypatch):
    monkeypatch.setitem(KINDS, "double", Double)
    loaded = load_target(target('core = "zen3"\nkernels.k.kind = "double"'))
    (only,) = default_axes(loaded, loaded.machine, "k")
    assert only == [{"unroll": 1}, {"unroll": 4}]


def test_a_recipe_in_narrow_lanes_is_proved(target, monkeypatch):
    monkeypatch.setitem(KINDS, "narrow", in_16_bit_lanes(Lanewise))
    path = target("""core = "zen3"
        kernels.k = { kind = "narrow", recipe = "low" }
        [recipes.low]
        arguments.x = { access = "read-write", signed = false, bits = 16 }
        steps = ["x = x & 4095"]
        ensures.x = "x % 4096"
        """)
    assert planned(path).loop.count == 256 // 16
    assert asmloom.verify(path).passed


@pytest.mark.parametrize(("core", "lanes"), [("zen3", 16), ("icelake", 32), ("cortex-a72", 8)])
def test_the_lane_width_reaches_an_ntts_layouts_and_tables(target, core, lanes):
    keys = 'kind = "ntt", ring = "ml-kem", merge = [1, 6], element_bits = 16, order = "unshuffled"'
    ntt = planned(target(f'core = "{core}"\nkernels.k = {{ {keys} }}'))
    assert sorted(ntt.contract.function["order"][: 2 * lanes]) == list(range(2 * lanes))
    assert {table.bits for table in ntt.tables} == {16}
    last = ntt.passes[-1]
    assert last.inner.count * sum(step.op == "store" for step in last.body) == 256 // lanes


def write_core(lender, isa):
    for folder in "isa", "cores":
        Path("models", folder).mkdir(parents=True, exist_ok=True)
    Path("models/isa/own.toml").write_text(tomli_w.dumps(isa))
    core = (PACKAGE / f"models/cores/{lender}.toml").read_text(encoding="utf-8")
    Path("models/cores/own.toml").write_text(
        core.replace(f'isa = "{isa["extends"]}"', 'isa = "own"')
    )


@pytest.mark.parametrize(
    ("lender", "base", "switch", "operation"),
    [
        ("zen3", "avx2", "memory_operands", "memory_operand"),
        ("icelake", "avx512", "permutes_bytes", "permute_bytes"),
        ("cortex-a72", "neon", "lane_operands", "multiply_by_lane"),
        ("cortex-m4", "armv7em", "packs_halves", "multiply_halves"),
    ],
)
def test_a_table_overrules_its_base_in_either_spelling(target, lender, base, switch, operation):
    def has(keys):
        write_core(lender, {"extends": base, **keys})
        return load_target(target('core = "own"')).machine.isa.has(operation)

    assert has({})
    assert has({switch: True})
    assert not has({switch: False})
    assert not has({"operations": {operation: [16]}})


def test_an_unknown_operation_is_refused(target):
    write_core("zen3", {"extends": "avx2", "operations": {"brodcast": [32]}})
    with pytest.raises(asmloom.InputError, match=r"brodcast.*did you mean 'broadcast'"):
        load_target(target('core = "own"'))


def test_no_family_imports_another():
    root = PACKAGE / "generator/plan"
    families = {path.parent.name for path in root.glob("*/__init__.py")} - {"shared"}
    assert families
    for path in root.glob("*/*.py"):
        siblings = re.findall(r"from \.\.(\w+)", path.read_text(encoding="utf-8"))
        assert families.isdisjoint(siblings), path
