"""Memcheck does not object to a division, so this finds each one in the compiled library."""

import re
import subprocess
from pathlib import Path

import pytest
from hardening.sources import Flavour, compile_objects, files_of, replaced

DIVISION = re.compile(r"\s([isu]?div[bwlq]?\s|R_\w+\s+__\w*(div|mod))")
# How the library writes arithmetic on the index of a row, a group or a job.
ON_AN_INDEX = re.compile(r"\(unsigned\)(row|index|job|\(s->k [^)]*\)) [/%] \(unsigned\)")
COMPILERS = {
    "gcc": ("objdump", "gcc"),
    "clang": ("objdump", "clang"),
    "cortex-m0": ("arm-none-eabi-objdump", "arm-none-eabi-gcc", "-mcpu=cortex-m0"),
}


def dividing_lines(flavour, folder, toolchain, level, files=None):
    objdump, *compiler = COMPILERS[toolchain]
    compile_objects(flavour, folder, [*compiler, level, "-gdwarf-4"], files)
    lines, place = set(), None
    listing = subprocess.check_output([objdump, "-drl", *folder.glob("*.o")], text=True)
    for line in listing.splitlines():
        if found := re.match(r"(/.+):(\d+)", line):
            place = Path(found[1]), int(found[2])
        elif DIVISION.search(line):
            lines.add(place[0].read_text(encoding="utf-8").splitlines()[place[1] - 1].strip())
    return [line for line in lines if not ON_AN_INDEX.search(line)]


@pytest.mark.parametrize(
    "flavour", [Flavour("portable"), Flavour("portable", None, "small")], ids=str
)
@pytest.mark.parametrize(
    ("toolchain", "level"),
    [
        pytest.param(name, level, marks=[] if (name, level) == ("gcc", "-Os") else pytest.mark.slow)
        for name in COMPILERS
        for level in ("-Os", "-O2")
    ],
)
def test_only_indices_are_divided(flavour, toolchain, level, tmp_path):
    assert dividing_lines(flavour, tmp_path, toolchain, level) == []


@pytest.mark.slow
def test_a_division_in_decompose_is_found(tmp_path):
    flavour, divided = Flavour("portable"), "shifted / (2 * gamma2)"
    change = "mldsa_twin_lanes.h", "intervals_below(shifted, reciprocal)", divided
    (line,) = dividing_lines(flavour, tmp_path, "gcc", "-Os", replaced(files_of(flavour), *change))
    assert divided in line
