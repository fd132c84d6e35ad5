"""Each Thumb-2 instruction, lifted on unknown registers and then evaluated, against Unicorn."""

import random
from dataclasses import replace

import pytest
from unicorn import arm_const

from asmloom.verify.contract import Contract
from asmloom.verify.core import bits, graph
from asmloom.verify.core.arm import INVERSES
from asmloom.verify.image import load_image
from asmloom.verify.thumb import ISA
from asmloom.verify.thumb.emulator import PROCESSOR
from asmloom.verify.thumb.lifter import SEMANTICS, Lifter

BYTES, CODE, BUFFER, STACK, RETURN = 64, 0x10000, 0x40000, 0x50800, 0x50F00
DATA_REGISTERS = ["r1", "r2", "r3", "r4", "r5"]
EDGES = [0, 1, 2, 31, 32, 33, 255, 256, 0x7FFF, 0x8000, 2**31 - 1, 2**31, 2**32 - 1, 0x80008000]
SHIFTED = ["r3", "r3, lsl #7", "r3, lsr #32", "r3, asr #9", "r3, ror #13", "#0xff00ff00", "#1"]
CONTRACT = Contract.model_validate(
    {
        "symbol": "snippets",
        "isa": "armv7m",
        "function": {"kind": "lanewise", "outputs": {"a": "a"}},
        "arguments": [
            {"name": "a", "type": "uint8", "count": BYTES, "access": "read-write", "align": 4}
        ],
    }
)


def each(mnemonics, *operands):
    return [f"{mnemonic} {form}" for mnemonic in mnemonics.split() for form in operands]


def observed(setters, conditions):
    return [
        f"{s}; ite {c}; mov{c} r4, #1; add{INVERSES[c]} r4, r5" for s in setters for c in conditions
    ]


BINARY = "and orr eor bic orn add sub rsb"
SNIPPETS = [
    *each(BINARY, *(f"r1, r2, {second}" for second in SHIFTED)),
    *each("ands orrs eors bics adds subs lsls lsrs asrs rors", "r1, r2"),
    *each("lsl lsr asr ror", "r1, r2, #1", "r1, r2, #31", "r1, r2, r3"),
    *each("mov mvn", *(f"r1, {second}" for second in SHIFTED)),
    *each("addw subw", "r1, r2, #4095"),
    *each("movw movt", "r1, #0x8765"),
    *each("ubfx sbfx bfi", "r1, r2, #0, #13", "r1, r2, #9, #23", "r1, r2, #4, #1"),
    "bfc r1, #3, #7",
    "nop",
    *each("sxtb uxtb sxth uxth sxtb16 uxtb16", "r1, r2", "r1, r2, ror #8"),
    *each("pkhbt", "r1, r2, r3", "r1, r2, r3, lsl #16"),
    *each("pkhtb", "r1, r2, r3, asr #16", "r1, r2, r3, asr #20"),
    *each("mul smmul smmulr smulbb smulbt smultb smultt smulwb smulwt", "r1, r2, r3"),
    *each("smuad smuadx smusd smusdx", "r1, r2, r3"),
    *each("sadd8 uadd8 ssub8 usub8 sadd16 uadd16 ssub16 usub16", "r1, r2, r3; sel r4, r2, r5"),
    *(
        f"{kind}{name}{width} r1, r2, r3"
        for kind in ("q", "uq", "sh", "uh")
        for name in ("add", "sub")
        for width in (8, 16)
    ),
    *each("qadd qsub", "r1, r2, r3"),
    *each("sxtab uxtab sxtah uxtah", "r1, r2, r3", "r1, r2, r3, ror #16"),
    *each("ssat usat", "r1, #1, r2", "r1, #12, r2, asr #3", "r1, #31, r2, lsl #1"),
    *each("ssat16 usat16", "r1, #1, r2", "r1, #15, r2"),
    *("ssat r1, #32, r2", "usat r1, #0, r2", "ssat16 r1, #16, r2", "umaal r1, r2, r3, r4"),
    *each("rev rev16 rbit", "r1, r2"),
    *each("mla mls smmla smmlar smmls smmlsr smull umull smlal umlal", "r1, r2, r3, r4"),
    *each("smlabb smlabt smlatb smlatt smlawb smlawt smlad smladx smlsd smlsdx", "r1, r2, r3, r4"),
    *observed(each("cmp cmn", "r2, r3", "r2, #1") + each("adds subs rsbs", "r1, r2, r3"), INVERSES),
    *observed([f"cmp r2, r5; {line}" for line in each("adcs sbcs", "r1, r2, r3")], INVERSES),
    *observed(
        each("ands orrs eors bics orns lsls lsrs asrs rors", "r1, r2, r3")
        + each("movs mvns tst teq", "r1, r2")
        + ["muls r1, r2, r1"],
        ["eq", "mi"],
    ),
    "subs r1, r2, r3; adc r4, r4, r5; sbc r5, r5, r2",
    "cmp r2, r3; itt lo; addlo r1, r1, r2; eorlo r4, r4, r5",  # 16 bits, and flags are left alone
    *each("ldr ldrh ldrb ldrsh ldrsb str strh strb", "r1, [r0, #5]"),
    *(f"movs r2, #3; {line}" for line in each("ldr str", "r1, [r0, r2, lsl #2]")),
    *(f"{line}; str r3, [r0, #-4]" for line in each("ldr str", "r1, [r0, #8]!", "r1, [r0], #8")),
    *(
        f"{line}; str r3, [r0]"
        for line in each("ldrd strd", "r1, r4, [r0, #8]", "r1, r2, [r0], #8")
    ),
    *(
        f"adds r0, #16; {line}; str r5, [r0]"
        for line in each("ldm stm ldmdb stmdb", "r0, {r1, r2, r4}", "r0!, {r1, r2, r4}")
    ),
    "push {r1, r2, r3}; pop {r2, r4}; ldr r5, [sp], #4",
    "vmov s1, r1; vmov s2, s3, r2, r3; vmov s4, s3; vmov r4, r5, s1, s2; vmov r1, s4",
    "vldr s0, [r0, #4]; vstr s0, [r0, #12]",
    "vldmia r0!, {s0, s1}; vstmia r0!, {s0, s1}; vldmdb r0!, {s1, s2, s3}; vstmdb r0!, {s3}",
    "vmov s0, s1, r1, r2; vpush {s0, s1}; vpop {s2, s3}; vmov r3, s3",
    "adr r1, 1f; ldr r1, [r1]; ldr r2, 1f; b 2f; .p2align 2; 1: .long 0x12345678; 2:",
    "mov r12, lr; bl 1f; adds r1, #1; bx r12; 1: adds r2, #1",
    "mov r12, lr; adr r3, 1f; adds r3, #1; blx r3; bx r12; .p2align 2; 1: movs r3, #7",
    "nop; adr.w r1, 1f; ldr r1, [r1]; b 2f; .p2align 2; 1: .long 0x12345678; 2:",
    "movw r1, #:lower16:(1f - 3f - 4); 3: add r1, pc; ldrh r1, [r1]; b 2f; 1: .short 0x1234; 2:",
    *(
        f"movs r1, #{a}; {test} 1f; mov r2, r3; 1:"
        for a in (0, 1, 2)
        for test in ["cbz r1,", "cbnz r1,", *(f"cmp r1, #1; b{c}" for c in INVERSES)]
    ),
]


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """Each snippet starts a multiple of 32 bytes in."""
    source = tmp_path_factory.mktemp("thumb") / "snippets.s"
    lines = [".syntax unified", ".thumb", "snippets:"]
    lines += [f".p2align 5; {snippet}; bx lr" for snippet in SNIPPETS]
    source.write_text("\n".join([*lines, ""]), encoding="utf-8")
    return load_image(source, "snippets", ISA)


def lifted(image, number):
    graph.reset()
    machine = Lifter(replace(image, entry=32 * number), CONTRACT)
    machine.run()
    return machine


def emulated(core, number, registers, data):
    for name, value in {**registers, "r0": BUFFER, "sp": STACK, "lr": RETURN | 1}.items():
        core.reg_write(getattr(arm_const, f"UC_ARM_REG_{name.upper()}"), value)
    core.mem_write(BUFFER, data)
    core.emu_start(CODE + 32 * number | 1, RETURN)
    values = [core.reg_read(getattr(arm_const, f"UC_ARM_REG_{n.upper()}")) for n in registers]
    return [*values, int.from_bytes(core.mem_read(BUFFER, BYTES), "little")]


def test_every_instruction_agrees_with_the_emulator(image):
    core, source, seen = PROCESSOR.create(), random.Random(0), set()
    core.mem_map(CODE, STACK + 0x800 - CODE)
    core.mem_write(CODE, image.sections[0].data)
    for number, snippet in enumerate(SNIPPETS):
        machine = lifted(image, number)
        seen |= {instruction.mnemonic for instruction in machine.instructions.values()}
        results = [machine.registers[name] for name in DATA_REGISTERS]
        results.append(bits.concat(machine.memory.buffers["a"].read(0, BYTES)))
        variables = [node.variable for node in graph.unknowns(*results)]
        for _ in range(24):
            pool = [*source.sample(EDGES, 2), source.getrandbits(32), source.getrandbits(32)]
            registers = {name: source.choice(pool) for name in DATA_REGISTERS}
            data = source.randbytes(BYTES)
            values = {
                x: data[x.position] if x.name == "a" else registers[x.name.split()[-1]]
                for x in variables
            }
            wanted = emulated(core, number, registers, data)
            assert graph.evaluate(results, values) == wanted, (snippet, registers)
    assert seen >= SEMANTICS.keys(), "an instruction has no snippet"
