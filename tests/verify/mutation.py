"""Breaks generated kernels at random, and counts the broken ones that the provers accept.

    python tests/verify/mutation.py out/zen3 --count 600 --seed 1

The provers are judged alone, without the real runs that `asmloom verify` adds. A mutant that they
accept is then run on many inputs: it survives if it breaks its contract on one.
"""

import argparse
import gc
import re
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random

from asmloom.verify import VerifyError, load_contract
from asmloom.verify.image import load_image
from asmloom.verify.isa import load_isa
from asmloom.verify.judge import judge
from asmloom.verify.report import PROVABLE
from asmloom.verify.trials import run_trials

SEEDS_PER_ACCEPTED_MUTANT = 20
REGISTERS = [
    [f"ymm{i}" for i in range(16)],
    [f"xmm{i}" for i in range(16)],
    ["rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", *(f"r{i}" for i in range(8, 16))],
    ["eax", "ebx", "ecx", "edx", "esi", "edi", *(f"r{i}d" for i in range(8, 16))],
]
OPCODES = [
    group.split()
    for group in """
    vpaddb vpaddw vpaddd vpaddq vpsubb vpsubw vpsubd vpsubq
    vpmuldq vpmuludq vpmulld vpmaddwd vpmaddubsw
    vpand vpandn vpor vpxor
    vpslld vpsrld vpsrad vpsllq vpsrlq
    vpsllvd vpsrlvd vpsravd vpsllvq vpsrlvq
    vpminsd vpminud vpmaxsd vpmaxud vpcmpgtd vpcmpeqd
    vpackusdw vpackssdw vpackuswb vpacksswb
    vpunpckldq vpunpckhdq vpunpcklqdq vpunpckhqdq
    vmovshdup vmovsldup vmovdqu vmovdqa vpabsd
    vpmovsxwd vpmovzxwd vpmovsxbw vpmovzxbw
    add sub xor and or mov
    rol ror shl shr
    jne jnz je jb jbe ja
    """.strip().splitlines()
]


def replace_one(pattern, change, line, random):
    if matches := list(re.finditer(pattern, line)):
        match = random.choice(matches)
        return line[: match.start()] + change(match[0]) + line[match.end() :]
    return line


def other_word(groups, line, random):
    def change(word):
        return random.choice(next(group for group in groups if word in group))

    words = "|".join(word for group in groups for word in group)
    return replace_one(rf"\b({words})\b", change, line, random)


def other_number(pattern, steps, line, random):
    def change(number):
        return str(int(number, 0) + random.choice(steps) * random.choice((1, -1)))

    return replace_one(pattern, change, line, random)


NUMBER = r"\b(0x[0-9a-f]+|\d+)\b"
EDITS = {
    "register": lambda line, random: other_word(REGISTERS, line, random),
    "opcode": lambda line, random: other_word(OPCODES, line, random),
    "immediate": lambda line, random: other_number(rf"(?<=, ){NUMBER}$", (1, 2), line, random),
    "offset": lambda line, random: other_number(rf"{NUMBER}(?=\])", (1, 4, 32), line, random),
    "table": lambda line, random: other_number(NUMBER, (1, 2, 64), line, random),
    "drop": lambda line, random: "",
}


def mutate(text, random):
    """The text with one change, and a description of that."""
    lines = [line.partition("//")[0].rstrip() for line in text.splitlines()]
    code = [i for i, line in enumerate(lines) if re.match(r"\s+[a-z]", line)]
    data = [i for i, line in enumerate(lines) if re.match(r"\s+\.(byte|short|long|quad)", line)]
    kind = random.choice([*EDITS, "swap"])
    i = random.choice(data if kind == "table" and data else code)
    before = lines[i]
    if kind == "swap":
        j = code[min(code.index(i) + 1, len(code) - 1)]
        lines[i], lines[j] = lines[j], lines[i]
    elif kind != "table" or data:
        lines[i] = EDITS[kind](before, random)
    return "\n".join([*lines, ""]), f"{kind}, line {i + 1}: {before.strip()} -> {lines[i].strip()}"


def try_mutant(source, seed):
    """Makes one mutant whose object code differs from the kernel's, and says what became of it."""
    gc.collect()
    random, contract = Random(seed), load_contract(source.with_suffix(".contract.toml"))
    isa = load_isa(contract.isa)
    image = original = load_image(source, contract.symbol, isa)
    with tempfile.TemporaryDirectory() as folder:
        while image.identity() == original.identity():
            text, change = mutate(source.read_text(), random)
            (path := Path(folder, source.name)).write_text(text)
            try:
                image = load_image(path, contract.symbol, isa)
            except VerifyError:
                continue
    findings = {finding.property: finding for finding in judge(image, contract)}
    if refusals := [findings[name] for name in PROVABLE if findings[name].status != "proved"]:
        reason = next(x.detail for x in refusals if not x.detail.startswith("not established"))
        misbehaves = findings["execution"].status == "failed"
        fate = "refused, and misbehaves when run" if misbehaves else "refused by proof alone"
        return fate, f"{source.name}: {change}: {reason}"
    runs = {run_trials(image, contract, seed).status for seed in range(SEEDS_PER_ACCEPTED_MUTANT)}
    return "harmless" if runs == {"tested"} else "SURVIVED", f"{source.name}: {change}"


def plan(folder, count, seed):
    sources = sorted(folder.glob("*.S"))
    Random(seed).shuffle(sources)
    return [(sources[i % len(sources)], f"{seed}/{i}") for i in range(count)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=600)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, help="processes; by default one for each core")
    options = parser.parse_args()
    jobs, fates = plan(options.folder, options.count, options.seed), Counter()
    with ProcessPoolExecutor(options.jobs, initializer=gc.disable) as pool:
        for fate, description in pool.map(try_mutant, *zip(*jobs, strict=True)):
            fates[fate] += 1
            print(f"{fate}: {description}", flush=True)
    print(dict(fates))
    return 1 if fates["SURVIVED"] else 0


if __name__ == "__main__":
    raise SystemExit(main())
