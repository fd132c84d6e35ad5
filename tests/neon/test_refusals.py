"""A small AArch64 kernel is proved as written, and refused once it has a fault."""

from pathlib import Path

import pytest
import tomli_w

import asmloom

CONTRACT = {
    "symbol": "f",
    "isa": "aarch64",
    "function": {"kind": "lanewise", "outputs": {"a": "2 * a"}},
    "arguments": [
        {"name": "a", "type": "int32", "count": 4, "access": "read-write", "input": [0, 100]}
    ],
}


def findings(extra):
    code = f"f: ldr q0, [x0]; add v0.4s, v0.4s, v0.4s; {extra}; str q0, [x0]; ret\n"
    Path("f.S").write_text(code, encoding="utf-8")
    Path("f.contract.toml").write_text(tomli_w.dumps(CONTRACT), encoding="utf-8")
    (report,) = asmloom.verify("f.S").kernels
    return {finding.property: finding for finding in report.findings}


@pytest.mark.parametrize(
    "extra",
    [
        "nop",
        "ins v8.d[1], x0",
        "stp d8, d9, [sp, #-16]!; movi v8.16b, #0; ldp d8, d9, [sp], #16",
        "str x30, [sp, #-16]!; bl 1f; b 2f; 1: ret; 2: ldr x30, [sp], #16",
    ],
)
def test_harmless_code_is_proved(extra):
    assert [x.status for x in findings(extra).values()] == ["proved"] * 5 + ["tested"]


@pytest.mark.parametrize(
    ("extra", "property", "phrase"),
    [
        ("mov x18, #0", "abi", "x18"),
        ("mov x9, x18; mov x18, #0; mov x18, x9", "abi", "x18"),
        ("mov x19, #0", "abi", "x19"),
        ("mov x29, sp", "abi", "x29"),
        ("ins v15.s[1], w0", "abi", "d15"),
        ("sub sp, sp, #16", "abi", "stack pointer"),
        ("sub sp, sp, #8; add sp, sp, #8", "abi", "multiple of 16"),
        ("mov x30, #0", "abi", "caller"),
        ("str x0, [sp, #-8]", "memory", "the stack"),
        ("ldr w1, [x0, #13]", "memory", "bytes 13 to 16"),
        ("umov w1, v0.s[0]; cbz w1, 1f; 1:", "constant-time", "a branch"),
        ("umov w1, v0.s[0]; and w1, w1, #6; ldrb w1, [x0, x1]", "constant-time", "an address"),
        ("udiv x1, x1, x2", "function", "unknown instruction"),
        ("add v0.4s, v0.4s, v1.4s", "function", "is not 2 * a"),
        ("mov v0.8b, v0.8b", "execution", "a[2] came out as 0"),
        ("str w0, [x0, #16]", "execution", "crashed"),
    ],
)
def test_a_fault_is_refused(extra, property, phrase):
    finding = findings(extra)[property]
    assert finding.status == "failed"
    assert phrase in finding.detail
