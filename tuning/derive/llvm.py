"""Reads a core's model out of llvm-mca.

LLVM gives each port's average load, from which whole micro-operations are rebuilt. `window` is its
smallest scheduler, or a quarter of the reorder buffer. A class with no instruction to ask about is
copied by analogy. An alias of another processor is recognized by the names of its units.
"""

import json
import os
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path

from ...generator.describe.machine import Timing
from ...generator.errors import InputError, suggest
from ...generator.program.instruction import Instruction
from ...generator.provisions import machine_of
from ...generator.render.templates import templates_for
from ...generator.target import Target
from .derived import Derived
from .samples import Samples, spelt

OLDEST_VERSION = 14  # with --json
WINDOWS_PER_BUFFER = 4  # of the reorder buffer, where LLVM gives no size for a scheduler
# Models whose names are no abbreviation of their processor's.
_OWNERS = {"adlp": "alderlake", "icx": "icelake", "j": "btver2", "pd": "bdver2"}


def from_llvm(cpu: str, like: Target, classes: Mapping[str, Samples]) -> Derived:
    """`like` lends its instruction set, and all that LLVM cannot tell."""
    machine, mca = machine_of(like), _Mca(like, cpu)
    timings, examples, warnings = {}, {}, []
    for name, samples in classes.items():
        readings = ((line, mca.timing(line)) for line in map(mca.spell, samples.candidates))
        if reading := next(((line, timing) for line, timing in readings if timing), None):
            examples[name], timings[name] = reading
        elif samples.used:
            raise InputError(
                f"LLVM's {mca.cpu} cannot run {', '.join(machine.isa.timing_classes[name])};"
                f" check that it has {machine.core.isa}, or choose another --isa"
            )
    lent = machine.core.timings
    unread = [name for name in machine.isa.timing_classes if name not in timings]
    timings |= {name: _by_analogy(lent[name], lent, timings) for name in unread}
    width, window = mca.front_end(next(iter(examples.values())))
    if owner := mca.borrowed_model():
        warnings.append(
            f"LLVM {mca.version} has no model of {mca.cpu}: it is an alias of its {owner} model."
            " Correct the timings from the maker's guide, or use --from-host on such a core"
        )
    sources = {
        "llvm": f"LLVM {mca.version}'s {mca.cpu} model, read with llvm-mca -instruction-tables"
        + (f"; an alias of its {owner} model" if owner else ""),
        "analogy": f"No kernel uses it. These are {machine.name}'s figures, on the like ports",
    }
    core = machine.core.model_copy(
        update={
            "description": f"{mca.cpu}, as LLVM models it",
            "width": width,
            "window": window,
            "ports": tuple(
                sorted({p for t in timings.values() for p in " ".join(t.ports).split()})
            ),
            "first_slot": (),
            "last_slot": None,
            "stalls": None if width > 1 else machine.core.stalls,
            "sources": {
                k: v for k, v in sources.items() if any(t.source == k for t in timings.values())
            },
            "timings": timings,
        }
    )
    return Derived(core, f"--from-llvm {mca.cpu} --isa {core.isa}", examples, tuple(warnings))


def _by_analogy(timing: Timing, lent: Mapping[str, Timing], read: Mapping[str, Timing]) -> Timing:
    """Each micro-operation goes where most instructions do that shared its ports on the lender."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for name, found in read.items():
        if len(lent[name].ports) == 1:
            votes[lent[name].ports[0]].update(found.ports)
    ports = tuple(like for choices in timing.ports for like, _ in votes[choices].most_common(1))
    return timing.model_copy(update={"ports": ports, "source": "analogy"})


def newest_mca() -> tuple[int, str]:
    """Its version and its path."""
    found = []
    for folder in os.get_exec_path():
        for path in Path(folder).glob("llvm-mca*"):
            if named := re.fullmatch(r"llvm-mca(?:-(\d+))?", path.name):
                version = named[1] or _run([str(path), "--version"]).stdout.partition("version")[2]
                if number := re.search(r"\d+", version):
                    found.append((int(number[0]), str(path)))
    if not found or max(found)[0] < OLDEST_VERSION:
        raise InputError(
            f"--from-llvm needs llvm-mca {OLDEST_VERSION} or later on PATH;"
            " install LLVM (Debian: llvm-19), or start with --from CORE"
        )
    return max(found)


class _Mca:
    def __init__(self, like: Target, cpu: str) -> None:
        self._isa = isa = machine_of(like).isa
        self.version, program = newest_mca()
        triple = isa.toolchain.prefix.rstrip("-")
        if "-mthumb" in isa.toolchain.flags:
            triple = triple.replace("arm", "thumb")
        listed = _run([program, f"-mtriple={triple}", "-mcpu=help"]).stderr
        known = re.findall(r"^ +(\S+) +- Select the", listed, re.MULTILINE)
        self.cpu = cpu.lower()
        if self.cpu not in known:
            raise InputError(
                f"LLVM {self.version} knows no {isa.architecture} processor {cpu!r};"
                f" {suggest(cpu, known)}"
            )
        self._command = [program, f"-mtriple={triple}", f"-mcpu={self.cpu}"]
        # What a kernel says before its first section: its syntax, and any macros.
        unused = dict.fromkeys(isa.files, ())
        begin = templates_for(like.workspace, isa).macro("frame", "begin", "_", unused, [], 0, 0)
        self._preamble = re.split(r"\.text|\.section", begin)[0]
        self._units: list[str] = []

    def spell(self, instruction: Instruction) -> str:
        """Distinct registers, since LLVM knows the short cuts for a repeated one."""
        files = self._isa.files
        line = spelt(instruction, self._isa, lambda n, file: files[file].registers[n])
        return line.replace(instruction.label, "label") if instruction.label else line

    def timing(self, line: str) -> Timing | None:
        done = self._ask(line, "-instruction-tables", "--json")
        if done.returncode or "error:" in done.stderr:
            return None
        report = json.loads(done.stdout)
        self._units, region = report["TargetInfo"]["Resources"], report["CodeRegions"][0]
        parts = region["InstructionInfoView"]["InstructionList"]  # a macro has several
        names = _port_names(self._units)
        shares = {
            names[use["ResourceIndex"]]: Fraction(use["ResourceUsage"]).limit_denominator(840)
            for use in region["ResourcePressureView"]["ResourcePressureInfo"]
            if use["InstructionIndex"] == len(parts)  # the row of totals
        }
        operations = micro_operations(shares)
        counts = set(operations.values())
        busy = counts.pop() if len(counts) == 1 and not any(" " in o for o in operations) else 1
        return Timing(
            latency=sum(part["Latency"] for part in parts),
            ports=tuple(ports for ports, count in operations.items() for _ in range(count // busy)),
            busy=busy,
            slots=max(1, sum(part["NumMicroOpcodes"] for part in parts)),
            source="llvm",
        )

    def front_end(self, line: str) -> tuple[int, int]:
        """The width, and the window: the smallest scheduler, or 0 without a reorder buffer."""
        text = self._ask(line, "-all-stats").stdout
        (width,) = re.findall(r"Dispatch Width: +(\d+)", text)
        reorder = re.search(r"Total ROB Entries: +(\d+)", text)
        queues = re.findall(r"^\w+ +\d+ +\d+ +(\d+)$", text, re.MULTILINE)
        window = (
            min(map(int, queues), default=int(reorder[1]) // WINDOWS_PER_BUFFER) if reorder else 0
        )
        return int(width), window

    def borrowed_model(self) -> str | None:
        """LLVM names a model's units after the processor that it was written for."""
        owner = _model_name(self._units)
        letters = _OWNERS.get(owner.lower(), owner.lower())
        return None if re.search(".*".join(letters), self.cpu.replace("-", "")) else owner

    def _ask(self, line: str, *options: str) -> subprocess.CompletedProcess[str]:
        done = _run([*self._command, *options], f"{self._preamble}\nlabel:\n{line}\n")
        if "instruction-level scheduling information" in done.stderr:
            raise InputError(f"LLVM has no timings for {self.cpu}; name a related processor")
        return done


def micro_operations(shares: Mapping[str, Fraction]) -> Counter[str]:
    """How many go to each set of ports. LLVM gives only each port's average share of them."""
    left, found = dict(shares), Counter[str]()
    while left:
        least = min(left.values())
        # The fewest ports whose equal shares make whole operations, keeping a unit's together.
        ranked = sorted(left, key=lambda port: (left[port], port))
        level = [port for port in ranked if left[port] == least]
        unit = [port for port in level if _unit(port) == _unit(level[0])]
        wider = (ranked[:size] for size in range(len(level), len(ranked) + 1))
        group = next((g for g in (unit, *wider) if (least * len(g)).denominator == 1), ranked)
        found[" ".join(sorted(group))] += max(1, round(least * len(group)))
        left |= {port: left[port] - least for port in group}
        left = {port: share for port, share in left.items() if share}
    return found


def _unit(port: str) -> str:
    return re.sub(r"\.?\d+$", "", port)


def _model_name(units: Sequence[str]) -> str:
    """What most units' names begin with, as Zn4 does in Zn4ALU0 and A57 in A57UnitB."""
    heads = (re.match(r"\w+?(?=Unit|Port)|Zn\d?|[A-Z][a-z]*", unit) for unit in units)
    return Counter(head[0] for head in heads if head).most_common(1)[0][0]


def _port_names(units: Sequence[str]) -> list[str]:
    model, copies, names = _model_name(units), defaultdict[str, int](int), []
    for unit in units:
        stem, dot, _ = unit.partition(".")
        short = re.sub(rf"^{model}_?(Unit)?", "", stem).lower().replace("port", "p") or "unit"
        names.append(f"{short}.{copies[stem]}" if dot else short)
        copies[stem] += 1
    return names


def _run(command: Sequence[str], given: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=given, capture_output=True, text=True)
