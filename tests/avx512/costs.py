"""Modelled costs on Ice Lake: `PYTHONPATH=tests python -m avx512.costs`.

An operation runs in Bochs, with a meter around each kernel, memcpy and memset. It costs its kernel
calls at their modelled cycles, plus the C between them at flat rates.
"""

import re
import struct
import subprocess
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean, linear_regression
from tempfile import TemporaryDirectory

from avx512.programs import HARNESS, compile_library, link_bare
from avx512.relay import OUTBOX

from asmloom.generator.describe.document import Document
from asmloom.generator.describe.machine_files import load_core
from asmloom.generator.pipeline import kernel_files
from asmloom.generator.schedule.solvers.search import at_bound
from asmloom.generator.schedule.split import split
from asmloom.generator.schedule.timing.cost import cycles, lower_bound, port_bound
from asmloom.verify.x86.bochs import RUNNING, booted

C_INSTRUCTIONS_A_CYCLE, COPY_CALL_CYCLES, COPIED_BYTES_A_CYCLE = 3, 10, 32
ATTEMPTS = {"44": (4, 4.25), "65": (6, 5.1), "87": (8, 3.85)}  # the rows of w; the mean
OPERATIONS = ("keygen", "sign", "verify")
RUNS = 12
HOT = ("ntt", "ntt_small", "inverse_ntt", "keccak", "keccak_half", "keccak_batch")
HOT += ("keccak_runs", "keccak_half_runs", "dot_4", "dot_7", "cs_pair_44", "cs_65", "ct0_44")
HOT += ("sample_uniform_run", "sample_eta_2", "unpack_y_18")
HOT += ("decompose_88", "check_r0_44", "check_z_44", "use_hint_88")
AVX2_TWINS = {"keccak_half": "keccak_batch", "keccak_half_runs": "keccak_blocks"}
AVX2_TWINS |= {"keccak_batch": None}
COPIES = ("memcpy", "memset")
# Counts calls, and adds the instructions inside and a copy's length to the first meters.
METER = """
    .globl __wrap_{symbol}
__wrap_{symbol}:
    inc dword ptr [{calls}]; {count_bytes}
    push rdx; rdtsc; sub [{inside}], eax; mov rdx, [rsp]
    call __real_{symbol}
    mov rcx, rax; rdtsc; add [{inside}], eax; mov rax, rcx; pop rdx; ret
"""
OUTSIDE_A_METER = 7  # of its own instructions


def per_call(kernel, per_block):
    return sum(b.repeats * n for b, n in zip(kernel.program.blocks, per_block, strict=True))


def ports_bound(kernel):
    return per_call(kernel, map(port_bound, kernel.problems))


def modelled_cycles(part):
    """By symbol. AVX2 kernels keep their shipped order and registers, under Ice Lake's timings."""
    target, machine = part.target, part.target.machine
    if machine.core.isa == "avx2":
        path = target.workspace.toml_files("models/cores")["icelake-avx2"]
        machine = replace(machine, core=load_core(target.workspace, Document.read(path))[0])
    priced = {}
    for kernel in part.kernels:
        problems = split(kernel.program, machine)
        blocks = zip(problems, kernel.schedules, strict=True)
        priced[f"asmloom_{kernel.name}"] = per_call(kernel, [cycles(p, s.steps) for p, s in blocks])
    return priced


def llvm_mca_cycles(target, kernel):
    """One call with its loops unrolled, from an empty pipeline."""
    text = kernel_files(target, kernel)[f"{kernel.name}.S"]
    # From after endbr64, to which LLVM gives a latency of 100 cycles.
    body = text.rpartition("endbr64")[2].partition("vzeroupper")[0]
    loops = {f"L({b.label[2:]})": b.repeats for b in kernel.program.blocks if b.label}
    trace, starts = [], []
    for line in map(str.strip, body.splitlines()):
        if line.endswith(":"):
            starts.append((len(trace), loops[line[:-1]]))
        elif re.match("[a-z]", line):
            trace.append(re.sub(r"L\(\w+\)", "somewhere", line))
        if line.startswith("jnz"):
            start, repeats = starts.pop()
            trace += trace[start:] * (repeats // (starts[-1][1] if starts else 1) - 1)
    command = ["llvm-mca-19", "-mtriple=x86_64", "-mcpu=icelake-server", "-iterations=1"]
    source = "\n".join([".intel_syntax noprefix", *trace])
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=True)
    return int(re.search(r"Total Cycles:\s+(\d+)", done.stdout)[1])


def schedule_census(part):
    """For each way that a block came by its order, how far each such block is from its bound."""
    census = defaultdict(list)
    for kernel in part.kernels:
        for problem, schedule in zip(kernel.problems, kernel.schedules, strict=True):
            if problem.nodes:
                fate = schedule.scheduler + ", at its bound" * at_bound(problem, schedule)
                census[fate].append(schedule.cycles - lower_bound(problem))
    return census


def meter_readings(folder, symbols, name, runs):
    """For each operation of each run: C instructions, bytes copied, and calls by symbol."""
    meters = [
        METER.format(
            symbol=symbol,
            inside=OUTBOX + 4,
            count_bytes=f"add [{OUTBOX + 8}], edx" * (symbol in COPIES),
            calls=OUTBOX + 12 + 4 * number,
        )
        for number, symbol in enumerate(symbols)
    ]
    (folder / "meters.s").write_text("".join([".intel_syntax noprefix", *meters]))
    options = [f"-DSET={name}", *(f"-Wl,--wrap={symbol}" for symbol in symbols)]
    image = link_bare(
        folder / name, folder, *options, folder / "meters.s", HARNESS / "operations.c"
    )
    with booted(image.read_bytes()) as machine:
        before = None
        for _ in range(1 + len(OPERATIONS) * runs):
            assert machine.run() == RUNNING
            now = struct.unpack(
                f"<{3 + len(symbols)}I", machine.read(OUTBOX, 12 + 4 * len(symbols))
            )
            if before:
                total, inside, copied, *calls = (a - b for a, b in zip(now, before, strict=True))
                outside = total - inside - OUTSIDE_A_METER * sum(calls)
                yield outside, copied, dict(zip(symbols, calls, strict=True))
            before = now


def operation_costs(folder, part, name, runs=RUNS):
    """Cycles by kernel, and for "C". Signing is read off a line, at the mean number of attempts."""
    prices, (rows, mean_attempts) = modelled_cycles(part), ATTEMPTS[name]
    bills, attempts = [], []
    for instructions, copied, calls in meter_readings(folder, [*prices, *COPIES], name, runs):
        copying = COPY_CALL_CYCLES * sum(map(calls.get, COPIES)) + copied / COPIED_BYTES_A_CYCLE
        driver = {"C": instructions / C_INSTRUCTIONS_A_CYCLE + copying}
        bills.append({symbol: price * calls[symbol] for symbol, price in prices.items()} | driver)
        attempts.append(sum(n for symbol, n in calls.items() if "decompose" in symbol) / rows)
    costs = {}
    for number, operation in enumerate(OPERATIONS):
        costs[operation], tries = Counter(), attempts[number::3]
        for item in bills[0]:
            spent = [bill[item] for bill in bills[number::3]]
            costs[operation][item] = fmean(spent)
            if operation == "sign":
                slope = linear_regression(tries, spent).slope
                costs[operation][item] += slope * (mean_attempts - fmean(tries))
    return costs


def main():
    parts, costs = {}, {}
    for target in ("icelake", "skylake", "zen3"):
        with TemporaryDirectory() as folder:
            (parts[target],) = compile_library(target, Path(folder))
            costs[target] = {n: operation_costs(Path(folder), parts[target], n) for n in ATTEMPTS}

    print("| Kernel | Port bound | Modelled | Over | llvm-mca | AVX2, modelled |")
    avx2 = [modelled_cycles(parts[target]) for target in ("skylake", "zen3")]
    for kernel in (kernel for kernel in parts["icelake"].kernels if kernel.name in HOT):
        bound, second = ports_bound(kernel), llvm_mca_cycles(parts["icelake"].target, kernel)
        twin = f"asmloom_{AVX2_TWINS.get(kernel.name, kernel.name)}"
        narrow = f"{min(prices[twin] for prices in avx2):,.0f}" if twin in avx2[0] else ""
        cells = f"{bound:,.0f} | {kernel.cycles:,.0f} | {kernel.cycles / bound - 1:.0%}"
        print(f"| `{kernel.name}` | {cells} | {second:,} | {narrow} |")

    print("\n| Schedule | Blocks | Modelled cycles over the lower bound |")
    for fate, gaps in sorted(schedule_census(parts["icelake"]).items()):
        print(f"| {fate} | {len(gaps)} | at most {max(gaps):.0f} |")

    print("\n| Operation | AVX-512 | Of which C | AVX2 | Ratio | Ratio of kernels alone |")
    for name in ATTEMPTS:
        for operation in OPERATIONS:
            wide, *others = (costs[target][name][operation] for target in costs)
            narrow = min(others, key=Counter.total)
            alone = (wide.total() - wide["C"]) / (narrow.total() - narrow["C"])
            cells = (f"{round(x, -2):,.0f}" for x in (wide.total(), wide["C"], narrow.total()))
            ratios = f"{wide.total() / narrow.total():.2f} | {alone:.2f}"
            print(f"| {name} {operation} | {' | '.join(cells)} | {ratios} |")


if __name__ == "__main__":
    main()
