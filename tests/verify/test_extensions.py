"""The extensions that the checker asks of a core are enough for the GNU assembler."""

import re
import subprocess
from itertools import product
from tempfile import TemporaryDirectory

from asmloom.verify.thumb import catalogue as thumb_catalogue
from asmloom.verify.thumb import lifter as thumb_lifter
from asmloom.verify.x86 import avx512, catalogue, lifter, masks


def accepted(command, head, lines):
    """Those of the lines that assemble."""
    text = "\n".join([head, *lines, ""])
    with TemporaryDirectory() as folder:
        said = subprocess.run(command, input=text, cwd=folder, capture_output=True, text=True)
    refused = {int(number) - 2 for number in re.findall(r":(\d+): Error", said.stderr)}
    return [line for number, line in enumerate(lines) if number not in refused]


def test_x86():
    shapes = ["V, V", "V, V, V", "V, V, 1", "V, V, V, 1", "V, V, V, V", "V, xmm1", "V, [rax]"]
    shapes += ["V, V, xmm1, 1", "V, V, ymm1, 1", "xmm1, V, 1", "ymm1, V, 1", "V, eax", "eax, V"]
    shapes += ["eax, V, 1", "k1, V", "V, k1", "k1, V, V", "k1, k1", "k1, k1, k1", "k1, k1, 1"]
    shapes += ["eax, eax", "eax, eax, eax", "eax, eax, 1"]
    plain = product(lifter.SEMANTICS | masks.SEMANTICS, ["xmm1", "ymm1"], [""])
    evex = product(avx512.SEMANTICS, ["xmm1", "ymm1", "zmm1"], ["{evex} "])
    limited = {}
    for (mnemonic, vector, prefix), shape in product([*plain, *evex], shapes):
        operands = shape.replace("V", vector)
        needs = catalogue.needs(mnemonic, operands, is_evex=bool(prefix))
        names = "".join(f".arch .{name.replace('bmi1', 'bmi')}; " for name in needs)
        line = f"{prefix}{mnemonic} {operands}"
        if prefix or mnemonic.startswith("k") or "k1" not in operands:
            encoding = "{vex} " * (not prefix and mnemonic.startswith("v"))
            limited[encoding + line] = f".arch generic64; {names}{encoding}{line}"
    command, head = ["x86_64-linux-gnu-as"], ".intel_syntax noprefix"
    everything = "".join(f".arch .{x.replace('bmi1', 'bmi')}; " for x in catalogue.EXTENSIONS)
    real = accepted(command, f"{head}; .arch generic64; {everything}", list(limited))
    lines = [limited[line] for line in real]
    assert len(lines) > len(lifter.SEMANTICS)
    assert sorted(set(lines) - set(accepted(command, head, lines))) == []


def test_thumb():
    shapes = ["r1, r2", "r1, r2, r3", "r1, r2, r3, r4", "r1, r2, #1, #2", "s0, r1", "{s0}"]
    lines = [f"{mnemonic} {shape}" for mnemonic, shape in product(thumb_lifter.SEMANTICS, shapes)]
    command, head = ["arm-none-eabi-as"], ".syntax unified; .thumb"
    real = accepted([*command, "-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16"], head, lines)
    on_m3 = accepted([*command, "-mcpu=cortex-m3", "-mfpu=softvfp"], head, real)
    assert len(real) > len(on_m3) > 50
    assert on_m3 == [line for line in real if not thumb_catalogue.needs(line.split()[0])]
