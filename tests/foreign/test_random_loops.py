"""Whatever the scheduler does to a random loop, the checker must prove it the same."""

import random

import pytest

import asmloom

# {v} and {r} are registers of data, {p} is a pointer, and {o} an offset.
LOOPS = {
    "cortex-a55": (
        ".globl f\nf: mov x9, #3\nmov x3, #5\nmov x4, #7\n1:\n%s\nsub x9, x9, #1\ncbnz x9, 1b\n"
        "stp q0, q1, [x0]\nstp q2, q3, [x0, #32]\nadd x0, x3, x4\nret\n",
        {"v": "0123", "r": ["x3", "x4"], "p": ["x0", "x1"]},
        "ldr q{v}, [{p}, #{o}]; str q{v}, [{p}, #{o}]; ldr q{v}, [{p}], #16; str q{v}, [{p}, #16]!;"
        "stp q0, q2, [{p}, #{o}]; ld2 {{v1.8h, v2.8h}}, [{p}], #32; add {p}, {p}, #{o};"
        "mul v{v}.8h, v{v}.8h, v{v}.h[1]; mls v{v}.4s, v{v}.4s, v{v}.4s; mov v{v}.d[0], {r};"
        "subs {r}, {r}, {r}; cmp {r}, #6|eor {r}, {r}, #1|csel {r}, {r}, {r}, lo;"
        "ldr {r}, [{p}, #{o}]; str {r}, [{p}, #{o}]; movk {r}, #9",
    ),
    "cortex-m7": (
        ".syntax unified\n.thumb\n.globl f\n.thumb_func\nf: push {r4-r9, lr}\nmov r9, #3\n1:\n%s\n"
        "subs r9, #1\nbne 1b\nstm r0, {r2-r5}\npop {r4-r9, pc}\n",
        {"r": ["r2", "r3", "r4", "r5"], "p": ["r0", "r1"]},
        "ldr {r}, [{p}, #{o}]; str {r}, [{p}, #{o}]; ldr {r}, [{p}], #4; strh {r}, [{p}, #2]!;"
        "ldrd r2, r5, [{p}, #{o}]; adds {p}, #{o}; mul {r}, {r}, {r}; smlal r3, r4, {r}, {r};"
        "eor {r}, {r}, {r}, ror #3; adds {r}, {r}|eor {r}, {r}, #1|adc {r}, {r}, {r}; add {r}, {r}",
    ),
    "skylake": (
        ".intel_syntax noprefix\n.globl f\nf: mov r9d, 3\n1:\n%s\ndec r9d\njnz 1b\n"
        "vpxor ymm0, ymm0, ymm1\nvmovdqu [rdi], ymm0\nlea rax, [rcx + rdx]\nvzeroupper\nret\n",
        {"v": "012", "r": ["rcx", "rdx", "r8"], "p": ["rdi", "rsi"]},
        "vmovdqu ymm{v}, [{p} + {o}]; vmovdqu [{p} + {o}], ymm{v}; add {p}, {o};"
        "vpmulld ymm{v}, ymm{v}, [{p} + {o}]; vpmulld ymm{v}, ymm{v}, ymm{v}; xor edx, edx;"
        "add [{p} + {o}], {r}; mov {r}, [{p} + {o}]; mov dl, cl; imul {r}, {r};"
        "cmp {r}, {r}|inc {r}|setb dl",
    ),
}
# The second pointer is an argument, or lies near the first.
SECOND_POINTERS = {
    "cortex-a55": ["", "add x1, x0, #24"],
    "cortex-m7": ["", "add r1, r0, #6"],
    "skylake": ["", "lea rsi, [rdi + 40]"],
}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("core", LOOPS)
def test_a_random_loop_is_proved_and_no_slower(core, seed, tmp_path):
    frame, choices, statements = LOOPS[core]
    chance = random.Random(seed)

    class Picks(dict):
        def __missing__(self, key):
            return chance.choice(choices.get(key, (0, 16, 32, 48)))

    body = "\n".join(chance.choices(statements.split(";"), k=20)).replace("|", "\n")
    second = chance.choice(SECOND_POINTERS[core])
    text = frame.replace("\n1:", f"\n{second}\n1:") % body.format_map(Picks())
    (source := tmp_path / "in.S").write_text(text)
    (function,) = asmloom.schedule(
        source, tmp_path / "out.S", core=core, scheduler="list", no_overlap=bool(seed % 2)
    ).functions
    assert function.cycles_after <= function.cycles_before
