"""The stored AArch64 kernels: their conventions, and their modelled cycles."""

import re

import pytest
from neon.figures import HOT, OUT, loops, product_costs
from neon.second_opinions import executed, llvm_mca_cycles, slothy_cycles


@pytest.mark.parametrize("core", ["cortex-a55", "cortex-a72", "neoverse-n1", "apple-m1"])
def test_kernels_begin_with_a_landing_pad_and_leave_reserved_registers_alone(core):
    sources = list((OUT / core).glob("*.S"))
    assert sources
    for source in sources:
        code = re.findall(r"^    [a-z].*", source.read_text(encoding="utf-8"), re.MULTILINE)
        assert code[0].split()[:2] == ["hint", "#34"], source
        assert not re.search(r"\b[xw](18|29)\b", "\n".join(code)), source


def test_the_a55_ntt_takes_under_1900_cycles_in_slothys_model():
    trace = executed(OUT / "cortex-a55" / "ntt.S")
    assert sum(line.startswith("sqrdmulh") for line in trace) == 8 * 128 // 4
    assert slothy_cycles(trace) < 1900
    assert llvm_mca_cycles(trace) > len(trace) // 2


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["mul v0.4s, v1.4s, v2.4s", "add v3.4s, v0.4s, v0.4s"], 5),  # latency
        (["mul v0.4s, v1.4s, v2.4s", "ldr x1, [x0]"], 1),  # dual issue
        (["ldr x1, [x0]", "mul v0.4s, v1.4s, v2.4s"], 2),  # but only in that order
        (["ldr q0, [x0]", "mul v3.4s, v1.4s, v2.4s"], 3),  # a whole load takes two cycles
        (["str q0, [x0]", "str q1, [x0, #16]"], 3),
    ],
)
def test_the_rules_of_slothys_model_are_applied(lines, expected):
    assert slothy_cycles(lines) == expected


@pytest.mark.parametrize("kernel", HOT)
def test_hot_a55_loops_are_near_their_bounds(kernel):
    ratios = [loop.solved / loop.bound for loop in loops(kernel)]
    assert 1 <= max(ratios) <= 1.05


@pytest.mark.parametrize("parameter_set", [44, 65, 87])
def test_pspm_costs_at_most_half_of_the_ntt_on_a72(parameter_set):
    sparse, transformed = product_costs("cortex-a72", parameter_set)
    assert sparse <= transformed / 2
