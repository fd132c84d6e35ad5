"""The proof is of what will run: whatever a linker, a loader or a call can change is refused."""

import subprocess

import pytest
import tomli_w

from asmloom.verify import VerifyError, check_file, load_contract
from asmloom.verify.core.violation import Violation
from asmloom.verify.image import load_image
from asmloom.verify.isa import load_isa
from asmloom.verify.judge import judge

X86, A64, THUMB = "x86-64", "aarch64", "armv7m"
# Each frame adds to a[0] the seven that the code in its middle has fetched.
FRAMES = {
    X86: ".intel_syntax noprefix; .globl f; f: {}; add [rdi], eax; ret",
    A64: ".globl f; f: mov x9, x30; {}; ldr w2, [x0]; add w1, w1, w2; str w1, [x0]; ret x9",
    THUMB: ".syntax unified; .thumb; .p2align 2; .globl f; .thumb_func; f: push {{r4, lr}}; {};"
    "ldr r2, [r0]; add r1, r2; str r1, [r0]; pop {{r4, pc}}",
}
FETCH = {
    X86: "mov eax, [rip + t]",
    A64: "adrp x1, t; ldr w1, [x1, :lo12:t]",
    THUMB: "ldr r1, =t; ldr r1, [r1]",
}
SEVEN = {X86: "mov eax, 7", A64: "mov w1, #7", THUMB: "movs r1, #7"}
CALL = {X86: "call g", A64: "bl g", THUMB: "bl g"}
RETURN = {X86: "ret", A64: "ret", THUMB: "bx lr"}
TABLE = ".section .rodata; .p2align 4; .long 1, 2, 3, 4, 5; t: .long 7, 8"
ADDS_SEVEN = {
    "symbol": "f",
    "function": {"kind": "lanewise", "outputs": {"a": "a + 7"}},
    "arguments": [
        {"name": "a", "type": "int32", "count": 1, "access": "read-write", "input": [0, 99]}
    ],
}


@pytest.fixture
def written(tmp_path):
    def write(isa, middle, after="", before="", **keys):
        source, contract = tmp_path / "asm/f.S", tmp_path / "f.toml"
        source.parent.mkdir(exist_ok=True)
        source.write_text("\n".join([before, FRAMES[isa].format(middle), after, ""]))
        contract.write_text(tomli_w.dumps(ADDS_SEVEN | {"isa": isa} | keys))
        return source, contract

    return write


@pytest.fixture
def faults(written):
    """All that is said of whatever is neither proved nor tested."""

    def run(isa, *parts, **keys):
        source, contract = written(isa, *parts, **keys)
        findings = judge(load_image(source, "f", load_isa(isa)), load_contract(contract))
        return "\n".join(x.detail for x in findings if x.status in ("failed", "skipped"))

    return run


def helper(isa, marks=""):
    thumb = ".thumb_func;" * (isa == THUMB)
    head = f'.section .text.g, "ax"; .p2align 2; nop; {marks}; {thumb}'
    return f"{head} g: {SEVEN[isa]}; {RETURN[isa]}"


@pytest.mark.parametrize(
    ("isa", "fetch"),
    [
        *FETCH.items(),
        (A64, "adrp x1, t - 8; add x1, x1, :lo12:t - 8; ldr w1, [x1, #8]"),
        (A64, "adrp x1, t; ldr q1, [x1, :lo12:t - 4]; umov w1, v1.s[1]"),
        (A64, "adrp x1, t; ldrb w1, [x1, :lo12:t]"),
        (A64, "adr x1, t + 1; ldur w1, [x1, #-1]"),
        (A64, "ldr w1, t"),
        (A64, "ldr x1, =t; ldr w1, [x1]"),
        (THUMB, "movw r1, #:lower16:t - 24; movt r1, #:upper16:t - 24; ldr r1, [r1, #24]"),
        (THUMB, "ldr r1, 2f; 1: add r1, pc; ldr r1, [r1]; b 3f; .p2align 2; 2: .word t-1b-4; 3:"),
        (
            THUMB,
            "movw r1, #:lower16:t - 1f - 4; movt r1, #:upper16:t - 1f - 4; 1: add r1, pc;"
            "adds r3, r1, #4; cmp r1, r3; bhs 2f; ldr r1, [r1]; 2:",
        ),
    ],
)
def test_tables_are_followed(faults, isa, fetch):
    table = f"{TABLE}, 9"
    assert not faults(isa, fetch, table)
    assert "When run: a[0] came out as" in faults(isa, fetch, table.replace("7", "6"))


@pytest.mark.parametrize(
    ("isa", "branch"),
    [(A64, "b"), (A64, "cbz xzr,"), (THUMB, "b.w"), (THUMB, "cmp r0, r0; beq.w"), (X86, "jmp")],
)
def test_branches_between_sections_are_followed(faults, isa, branch):
    away = f'.section .text.g, "ax"; .p2align 2; nop; g: {SEVEN[isa]}; {branch} back'
    assert not faults(isa, f"{branch} g; nop; back:", away)


@pytest.mark.parametrize("isa", FRAMES)
@pytest.mark.parametrize(
    ("table", "fault"),
    [
        ('.section .rodata.cst4, "aM", %progbits, 4; .p2align 2; .long 1; t: .long 7', None),
        (".section .rodata; .p2align 2; .globl t; t: .long 7", None),
        ('.section .rodata.cst2, "aM", %progbits, 2; .p2align 2; t: .long 7', "mergeable"),
        ('.section .s, "aMS", %progbits, 4; .p2align 2; t: .long 7, 0', "holds strings"),
        ('.section .r, "aG", %progbits, t, comdat; .p2align 2; t: .long 7', "COMDAT"),
        ('.section .gnu.linkonce.r.t, "a"; .p2align 2; t: .long 7', "rewrites or drops"),
        ('.section .ctors, "a"; .p2align 2; t: .long 7', "rewrites or drops"),
        (".section .mine; .p2align 2; t: .long 7", "is not loaded"),
        (".data; .p2align 2; t: .long 7", "writable"),
        (".bss; .p2align 2; t: .skip 4", "writable"),
        (".section .rodata; .p2align 2; .weak t; t: .long 7", "weak"),
        (".comm t, 4, 4", "common"),
        ("", "not defined"),
        (
            '.section .rodata; .p2align 2; t: .short 7; .section .next, "a"; .short 0',
            "bytes 0 to 3",
        ),
    ],
)
def test_a_table_must_stay_as_it_is(faults, isa, table, fault):
    found = faults(isa, FETCH[isa], table)
    assert fault in found if fault else not found
    assert "When run" not in found
    assert "came out" not in found


@pytest.mark.parametrize("isa", FRAMES)
def test_a_called_function_must_be_this_files(faults, isa):
    assert not faults(isa, CALL[isa], helper(isa))
    assert not faults(isa, CALL[isa], helper(isa, ".globl g; .hidden g"))
    assert "weak" in faults(isa, CALL[isa], helper(isa, ".weak g"))
    exported = faults(isa, CALL[isa], helper(isa, ".globl g"))
    assert not exported if isa == THUMB else "preemptible" in exported
    missing = faults(isa, CALL[isa])
    assert "'g' is not defined" in missing
    assert "not run" in missing


@pytest.mark.parametrize("isa", [X86, A64])
def test_an_ifunc_is_refused(faults, isa):
    assert "ifunc" in faults(isa, CALL[isa], helper(isa, ".type g, %gnu_indirect_function"))
    assert "ifunc" in faults(isa, SEVEN[isa], ".type f, %gnu_indirect_function")


@pytest.mark.parametrize("isa", FRAMES)
def test_the_function_itself_must_be_this_files(faults, isa):
    assert not faults(isa, SEVEN[isa])
    assert "weak" in faults(isa, SEVEN[isa], ".weak f")
    assert "COMDAT" in faults(
        isa, SEVEN[isa], before='.section .text.f, "axG", %progbits, f, comdat'
    )


@pytest.mark.parametrize(
    ("isa", "middle", "fault"),
    [
        (A64, "mov x10, #7; bl g; mov w1, w10", None),
        (A64, "mov x16, #7; bl g; mov w1, w16", "is not a + 7"),
        (A64, "cmp x0, x0; bl g; b.eq 1f; 1:", "flag"),
        (THUMB, "movs r3, #7; bl g; mov r1, r3", None),
        (THUMB, "mov r12, #7; bl g; mov r1, r12", "is not a + 7"),
        (THUMB, "ldr r3, =g; blx r3", None),
        (THUMB, "ldr r3, =g; subs r3, #1; blx r3", "Thumb address"),
        (A64, "adrp x1, t - 8; ldr w1, [x1, :lo12:t]", "the page of the same address"),
        (A64, "adrp x1, :got:t; ldr x1, [x1, :got_lo12:t]; ldr w1, [x1]", "ADR_GOT_PAGE"),
        (A64, "adrp x1, t; ldr x1, [x1, :lo12:t]", "aligned to 8"),
        (A64, "mov w1, #7; .reloc ., R_AARCH64_CALL26, g; nop", "does not fit"),
        (THUMB, "movs r1, #7; .reloc ., R_ARM_ABS32, t; nop; nop", "the linker sets"),
        (THUMB, "movw r1, #:lower16:t; movt r1, #:upper16:t + 4; ldr r1, [r1]", "not a pointer"),
        (X86, "mov rax, [rip + t@GOTPCREL]; mov eax, [rax]", "GOTPCREL"),
        (
            X86,
            "mov eax, 7; imul ecx, [rip + 1], 999; .reloc . - 4, R_X86_64_PC32, t",
            "linker sets",
        ),
        (X86, "mov eax, 7; mov ecx, 999; .reloc . - 4, R_X86_64_PC32, t", "the linker sets"),
        (X86, "lea rax, [rip + t]; vmovdqa ymm0, [rax - 20]", "only 16 is sure"),
        (X86, "mov eax, 7; std", "unknown instruction"),
        (X86, "mov eax, 7; .byte 0xe9; .long 8192", "branches out of .text"),
    ],
)
def test_what_linking_leaves_open(faults, isa, middle, fault):
    found = faults(isa, middle, f"{helper(isa)}; {TABLE}, 9, 10")
    assert not found if fault is None else fault in found


def test_thread_local_data_is_refused(faults):
    table = '.section .mine, "aT"; .p2align 2; t: .long 7'
    assert "thread-local" in faults(THUMB, "movs r1, #7", before='.section .mine, "axT"')
    assert "TPOFF32" in faults(X86, "mov eax, [t@tpoff]", table)


def test_a_thumb_function_must_be_marked_as_one(written):
    source, contract = written(THUMB, SEVEN[THUMB])
    source.write_text(source.read_text().replace(".thumb_func;", ""))
    assert "not marked as Thumb code" in check_file(source, contract).findings[3].detail


def test_execute_only_code_is_not_read(faults):
    pure = '.section .text.f, "0x20000006", %progbits'
    assert not faults(THUMB, SEVEN[THUMB], before=pure)
    assert "execute-only" in faults(THUMB, FETCH[THUMB], f".ltorg; {TABLE}", pure)


@pytest.mark.parametrize(
    ("middle", "fault"),
    [
        ("paciasp; str x30, [sp, #-16]!; ldr x30, [sp], #16; autiasp", None),
        ("pacibsp; autibsp", None),
        ("paciasp", "without authenticating"),
        ("autiasp", "no signed address"),
        ("paciasp; autibsp", "another key"),
        ("paciasp; sub sp, sp, #16; autiasp; add sp, sp, #16", "stack pointer"),
        ("paciasp; paciasp; autiasp; autiasp", "no plain return address"),
    ],
)
def test_a_signed_return_address(faults, middle, fault):
    found = faults(A64, f"mov w1, #7; {middle}; mov x9, x30")
    assert fault in found if fault else not found


def test_notes_promise_only_what_the_code_keeps(faults):
    def note(bits):
        head = '.section .note.gnu.property, "a", %note; .p2align 3; .long 4, 16, 5; .asciz "GNU"'
        return f"{head}; .long 0xc0000002, 4, {bits}, 0"

    assert not faults(X86, "endbr64; mov eax, 7", note(3))
    assert "promise `endbr64`" in faults(X86, "mov eax, 7", note(1))
    unmatched = "call 1f; 1: pop rax; mov eax, 7"
    assert not faults(X86, unmatched)
    assert "each return matches a call" in faults(X86, unmatched, note(2))


@pytest.mark.parametrize(
    ("isa", "flag", "fault"),
    [
        (A64, "-mbig-endian", "big-endian"),
        (THUMB, "-mbig-endian", "big-endian"),
        (A64, "-mabi=ilp32", "32-bit pointers"),
        (X86, "-mx32", "32-bit pointers"),
    ],
)
def test_an_object_for_another_abi_is_refused(written, isa, flag, fault):
    source, contract = written(isa, SEVEN[isa])
    built, compiler = source.with_suffix(".o"), load_isa(isa).objects.compilers[0]
    subprocess.run([*compiler, flag, "-c", source, "-o", built], check=True)
    with pytest.raises(VerifyError, match=fault):
        check_file(built, contract)


def test_includes_and_flags_are_the_compilers(written, tmp_path, monkeypatch):
    for folder, step in ((tmp_path, 7), (tmp_path / "elsewhere", 6)):
        folder.mkdir(exist_ok=True)
        (folder / "step.h").write_text(f"#define STEP {step}\n")
    assert check_file(*written(X86, "mov eax, STEP", before='#include "../step.h"')).passed
    files = written(X86, "mov eax, STEP", before="#include <step.h>")
    assert check_file(*files, flags=[f"-I{tmp_path}"]).passed
    monkeypatch.setenv("CFLAGS", f"-I {tmp_path / 'elsewhere'}")
    assert not check_file(*files).passed


@pytest.mark.parametrize("isa", FRAMES)
def test_flags_for_other_machines_are_left_out(faults, monkeypatch, isa):
    monkeypatch.setenv("CFLAGS", "-mavx2 -O2 -m32 -mcpu=cortex-m3 -D GOOD --target=riscv64")
    guard = "#if !defined(GOOD) || !defined(__OPTIMIZE__)\n#error\n#endif"
    assert not faults(isa, SEVEN[isa], before=guard)


def test_flags_for_a_cortex_a_do_not_reach_a_cortex_m(faults, monkeypatch):
    monkeypatch.setenv("CFLAGS", "-mcpu=cortex-a72")
    assert not faults(THUMB, SEVEN[THUMB], before="#if __ARM_ARCH_PROFILE != 'M'\n#error\n#endif")


@pytest.mark.parametrize(
    ("isa", "line", "needs"),
    [
        (THUMB, "vmov s0, r1", ["fpu"]),
        (THUMB, "smulbb r2, r1, r1", ["dsp"]),
        (THUMB, "cmp r0, r0; it ne; uadd8ne r2, r1, r1", ["dsp"]),
        (THUMB, "smlal r2, r3, r1, r1; uxtb r2, r1", []),
        (A64, ".arch armv8.2-a+sha3; rax1 v0.2d, v0.2d, v0.2d", ["sha3"]),
        (X86, "popcnt ecx, eax; andn ecx, eax, eax; rorx ecx, eax, 1", ["popcnt", "bmi1", "bmi2"]),
        (X86, "vpaddd xmm0, xmm0, xmm0", ["avx"]),
        (X86, "vpbroadcastd xmm0, xmm0", ["avx2"]),
        (X86, "vpaddd xmm16, xmm0, xmm0", ["avx512f", "avx512vl"]),
        (X86, "vpaddw zmm16, zmm0, zmm0", ["avx512f", "avx512bw"]),
        (X86, "kmovb k1, eax", ["avx512f", "avx512dq"]),
    ],
)
def test_the_core_must_have_each_instruction(written, isa, line, needs):
    def run(extensions):
        source, contract = written(isa, f"{SEVEN[isa]}; {line}", extensions=extensions)
        loaded = load_contract(contract)
        load_isa(isa).machine(load_image(source, "f", load_isa(isa)), loaded).run()

    run(needs)
    for lacking in needs:
        with pytest.raises(Violation, match=f"needs {lacking}, which the core lacks"):
            run([name for name in needs if name != lacking])


@pytest.mark.parametrize(
    ("isa", "listed", "line"),
    [
        (A64, "madd", "ldr w3, [x0]; mul w3, w3, w3"),
        (A64, "subs", "ldr w3, [x0]; cmp w3, #1"),
        (A64, "lslv", "ldr w3, [x0]; lsl w3, w1, w3"),
        (A64, "smull", "smull2 v0.2d, v1.4s, v1.4s"),
        (A64, "smlal", "movi v1.4s, #1; smlal v0.2d, v1.2s, v1.2s"),
        (THUMB, "muls", "ldr r3, [r0]; mul r2, r3, r1"),
        (THUMB, "add", "ldr r3, [r0]; addw r3, r3, #999"),
        (THUMB, "smmul", "ldr r3, [r0]; smmulr r3, r3, r3"),
        (THUMB, "adc", "ldr r3, [r0]; cmp r3, r1; adc r2, r1, r1"),
        (X86, "sal", "mov ecx, [rdi]; shl ecx, 1"),
        (X86, "pmulld", "vpmulld xmm0, xmm0, xmm0"),
    ],
)
def test_variable_time_means_the_instruction_however_it_is_spelt(faults, isa, listed, line):
    found = faults(isa, f"{SEVEN[isa]}; {line}", variable_time=[listed])
    assert f"`{line.split('; ')[-1].split()[0]} " in found
    assert "a variable-time instruction sees" in found
