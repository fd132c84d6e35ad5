"""Mutates the new side of each pair. Whatever is then proved the same must also run the same.

python -m tests.verify.same_mutation --count 500 --seed 1
"""

import argparse
import re
import sys
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from asmloom.verify import Contract, VerifyError
from asmloom.verify.equivalence import check_same
from asmloom.verify.image import load_image
from asmloom.verify.isa import load_isa

from .same_programs import PAIRS, write

SIZE, RUNS = 4096, 60
# One buffer holds three offsets into itself, the count, and then the result.
DRIVERS = {
    "x86-64": """driver: push rdi; mov ecx, [rdi + 12]; mov edx, [rdi + 8]; add rdx, rdi
        mov esi, [rdi + 4]; add rsi, rdi; mov eax, [rdi]; add rdi, rax; xor eax, eax; call 9b
        pop rdi; mov [rdi + 16], rax; ret""",
    "aarch64": """driver: stp x0, x30, [sp, #-16]!; ldp w4, w1, [x0]; ldp w2, w3, [x0, #8]
        add x1, x1, x0; add x2, x2, x0; add x0, x4, x0; bl 9b; ldp x1, x30, [sp], #16
        str x0, [x1, #16]; ret""",
    "armv7m": """.thumb_func; driver: push {r0, lr}; ldrd r12, r1, [r0]; ldrd r2, r3, [r0, #8]
        add r1, r0; add r2, r0; add r0, r12; bl 9b; pop {r1, lr}; str r0, [r1, #16]; bx lr""",
}
ALIKE = [
    *("add sub eor mul", "adds subs", "mla mls", "ushr sshr", "b.ne b.gt b.hi", "b.eq b.le b.hs"),
    *("cbz cbnz", "bne bgt bhi", "beq ble", "jb jbe jne jl", "jae ja je", "or xor and", "dec inc"),
    *("vpmullw vpmulhw", "vmovdqu vmovdqa", "eax ebx ecx r8d", "rsi rdx rdi rcx rax", "ldr str"),
]


def statements(code):
    return [x.strip() for x in re.split(r"[;\n]|(?<=:)", code) if x.strip()]


def mutate(code, random):
    lines = statements(code)
    at = random.randrange(len(lines) - 1)
    line, other = lines[at], random.choice([x for x in lines if not x.endswith(":")])

    def replace(pattern, choices):
        if found := list(re.finditer(pattern, line)):
            match = random.choice(found)
            lines[at] = line[: match.start()] + random.choice(choices(match)) + line[match.end() :]

    match random.randrange(8):
        case 0:
            del lines[at]
        case 1 | 2:
            lines[at : at + 2] = lines[at + 1], line
        case 3:
            lines.insert(random.randrange(len(lines) - 1), lines.pop(at))
        case 4:
            lines.insert(at, other)
        case 5:
            replace(r"(?<=[vqxwrm])\d+", lambda _: re.findall(r"(?<=[vqxwrm])\d+", code))
        case 6:
            replace(r"(?<=[# -])\d+\b", lambda m: [str(int(m[0]) + d) for d in (-16, -1, 1, 4, 16)])
        case 7:
            words = random.choice([x for x in ALIKE if set(x.split()) & set(line.split())] or ALIKE)
            replace("|".join(rf"\b{word}\b" for word in words.split()), lambda _: words.split())
    return None if lines == statements(code) else ";".join(lines)


def runs(folder, pair, code):
    random, calls = Random(0), []
    for _ in range(RUNS):
        near = [1024 + random.choice((0, 4, 16, 32, 48)) for _ in range(3)]
        offsets = [512, 1536, 2560] if pair.no_overlap or random.random() < 0.3 else near
        head = b"".join(x.to_bytes(4, "little") for x in (*offsets, random.randint(1, 12)))
        calls.append([head + random.randbytes(SIZE - len(head))])
    argument = {"name": "a", "type": "uint8", "count": SIZE, "access": "read-write", "align": 32}
    function = {"kind": "lanewise", "outputs": {"a": "a"}}
    contract = Contract.model_validate(
        {"symbol": "driver", "isa": pair.isa, "function": function, "arguments": [argument]}
    )
    source = write(folder / "run.s", pair.isa, f"9: {code}; {DRIVERS[pair.isa]}")
    isa = load_isa(pair.isa)
    outcomes = isa.run(load_image(source, "driver", isa), contract, calls)
    return [(outcome.buffers, outcome.fault) for outcome in outcomes]


def fates(count, seed, run_refused=False):
    """Yields what became of each mutant, the name of its pair and its text."""
    random, seen, wanted = Random(seed), set(), {}
    with TemporaryDirectory() as name:
        folder = Path(name)
        while count:
            name, pair = random.choice(list(PAIRS.items()))
            if (mutant := mutate(pair.new, random)) is None or mutant in seen:
                continue
            seen.add(mutant)
            old = write(folder / f"{name}.s", pair.isa, pair.old)
            if name not in wanted:
                wanted[name] = runs(folder, pair, pair.old)
                assert not any(fault for _, fault in wanted[name]), name
                old.with_suffix(".o").write_bytes(load_image(old, "f", load_isa(pair.isa)).elf)
            new = write(folder / "new.s", pair.isa, mutant)
            try:
                (report,) = check_same(new, old.with_suffix(".o"), no_overlap=pair.no_overlap)
            except VerifyError:
                continue
            count -= 1
            if report.passed or run_refused:
                agrees = runs(folder, pair, mutant) == wanted[name]
                verdict = "proved" if report.passed else "refused"
                yield (
                    f"{verdict}, and {'the same' if agrees else 'different'} when run",
                    name,
                    mutant,
                )
            else:
                yield "refused", name, mutant


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--run-refused", action="store_true")
    options, tally = parser.parse_args(), Counter()
    for fate, name, mutant in fates(options.count, options.seed, options.run_refused):
        tally[fate] += 1
        if fate.startswith("proved, and different"):
            print(f"SURVIVED in {name}: {mutant}", flush=True)
        if tally.total() % 50 == 0:
            print(dict(tally), file=sys.stderr)
    for fate, number in sorted(tally.items()):
        print(f"{number:5} {fate}")
    sys.exit(any(fate.startswith("proved, and different") for fate in tally))


if __name__ == "__main__":
    main()
