import re
from pathlib import Path

import pytest
from explore.small import TARGET

import asmloom


def used(head="", tail="", core="zen3"):
    Path("mine.toml").write_text(head + TARGET.replace("zen3", core) + tail, encoding="utf-8")
    (path,) = asmloom.generate("mine")
    return set(re.findall(r"\b(?:ymm\d+|r[a-d]x|r\d+)\b", re.sub("//.*", "", path.read_text())))


@pytest.mark.parametrize(
    ("core", "reserved"), [("zen3", {"ymm0", "ymm3"}), ("cortex-m4", {"r9", "r4"})]
)
def test_reserved_registers_are_left_alone(core, reserved):
    assert reserved <= used(core=core)
    assert not reserved & used(f"reserved = {sorted(reserved)}\n", core=core)
    assert asmloom.verify("mine").passed


@pytest.mark.parametrize("place", [pytest.param("head", marks=pytest.mark.slow), "tail"])
def test_a_target_or_a_kernel_keeps_to_its_budget(place):
    vectors = {name for name in used(**{place: "registers.vector = 5\n"}) if "ymm" in name}
    assert vectors == {f"ymm{number}" for number in range(5)}
    assert asmloom.verify("mine").passed


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("registers.vector = 1", r"kernels\.small\.registers\.vector = 1: .* at least 2"),
        ("registers.vectors = 8", "did you mean 'vector'"),
    ],
)
def test_an_impossible_budget_names_its_key(line, said):
    with pytest.raises(asmloom.InputError, match=said):
        used(tail=line)
