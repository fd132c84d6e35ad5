"""Prices a whole call of a kernel in two models of the Cortex-A55 that are not asmloom's."""

import re
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from slothy.helper import SourceLine
from slothy.targets.aarch64 import aarch64_neon as architecture
from slothy.targets.aarch64 import cortex_a55 as core

# SLOTHY parses none of these, so each is priced as a like instruction that costs no less.
STAND_INS = {
    r"adrp (x\d+), .*": r"mov \1, #0",
    r"add (x\d+), .*:lo12:.*": r"add \1, \1, #0",
    r"subs (.*)": r"sub \1",
    r"(stp|str) d(\d+), .*": r"str q\2, [x0]",
    r"(ldp|ldr) d(\d+), .*\[sp.*": r"ldr q\2, [x0]",
    r"(stp|str) (x\d+), .*\[sp.*": r"str \2, [x0]",
    r"(ldp|ldr) (x\d+), .*\[sp.*": r"ldr \2, [x0]",
    r"(add|sub) sp, .*|hint .*": "nop",
}


def executed(source: Path) -> list[str]:
    """The instructions of one call, from a file whose loops count down and do not nest."""
    trace: list[str] = []
    start = 0
    # Of two ways to spell an instruction, ELF's is the second.
    code = re.sub(r"#if .*\n(    .*\n)+#else\n", "", source.read_text(encoding="utf-8"))
    for text in code.splitlines():
        line = " ".join(text.partition("//")[0].split())
        if line.startswith("L(") and line.endswith(":"):
            start = len(trace)
        elif re.match(r"    [a-z]", text):
            trace.append(line)
        if line.startswith("b.ne"):
            (counter,) = re.findall(r"subs (x\d+)", " ".join(trace[start:]))
            count = int(re.findall(rf"mov {counter}, #(\d+)", " ".join(trace[:start]))[-1])
            trace += trace[start:] * (count - 1)
    return trace


def slothy_cycles(trace: Sequence[str]) -> int:
    """Issues in order, under the latencies, units, slot rule and store hazard of SLOTHY's model."""
    parsed = {line: _parse(line) for line in set(trace)}
    writers: dict[str, tuple[Any, int]] = {}
    free: dict[object, int] = defaultdict(int)
    cycle, used, last_store = 0, 0, -2
    for line in trace:
        if (instruction := parsed[line]) is None:  # a branch, which ends its cycle
            cycle, used = cycle + 1 + (used == core.issue_rate), 0
            continue
        leads = instruction.is_q_form_vector_instruction()
        start = cycle + (used == core.issue_rate or (leads and used > 0))
        for register in {*instruction.args_in, *instruction.args_in_out} & writers.keys():
            writer, issued = writers[register]
            latency = core.get_latency(writer, 0, instruction)
            start = max(start, issued + (latency[0] if isinstance(latency, tuple) else latency))
        choices = [c if isinstance(c, list) else [c] for c in core.get_units(instruction)]
        units = min(choices, key=lambda choice: max(free[unit] for unit in choice))
        start = max(start, *(free[unit] for unit in units))
        if instruction.is_vector_store():
            last_store = start = start + (start == last_store + 1)
        free |= dict.fromkeys(units, start + core.get_inverse_throughput(instruction))
        for register in (*instruction.args_out, *instruction.args_in_out):
            writers[register] = instruction, start
        cycle, used = start, used + 1 if start == cycle else 1
    return cycle + (used > 0)


def _parse(line: str) -> Any:
    if line.startswith(("b.ne", "ret")):
        return None
    for pattern, replacement in STAND_INS.items():
        if found := re.fullmatch(pattern, line):
            line = found.expand(replacement)
            break
    return architecture.Instruction.parser(SourceLine(line))[0]


def llvm_mca_cycles(trace: Sequence[str]) -> int:
    text = re.sub(r"L\(\w+\)( \+ \d+)?", "label", "\n".join(trace))
    command = ["llvm-mca-19", "-mtriple=aarch64", "-mcpu=cortex-a55", "-iterations=1"]
    report = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    return int(re.findall(r"Total Cycles:\s+(\d+)", report)[0])
