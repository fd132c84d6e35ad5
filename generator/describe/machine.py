"""Models of instruction sets (`models/isa`) and of the cores that run them (`models/cores`)."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field, PositiveInt, StringConstraints

from .document import Identifier, Table, Word

Role = Literal["read", "write", "modify", "address", "none"]
# Schedulers step through cycles one by one, so a slip of the finger must not make millions.
MAX_CYCLES = 1000
Cycles = Annotated[int, Field(ge=0, le=MAX_CYCLES)]
LaneBits = Literal[8, 16, 32, 64]
LANE_BITS: LaneBits = 32  # unless a planner or a shuffle says otherwise
# What planners may ask an instruction set for. Those with no comment are operations of recipes,
# which are made from others unless a macro has them. `Isa.has` gives the defaults.
Operation = Literal[
    "accumulate",  # a product or a shift can be added in place
    "bit_fields",  # fields of a register can be extracted, inserted and exchanged
    "broadcast",  # a load fills every lane with one word
    "compare_to_mask",  # a comparison gives a bit for each lane
    "max_unsigned",
    "memory_operand",  # arithmetic can read memory
    "mul_floor",
    "mul_halves",
    "mulmod",  # the templates multiply mod q
    "multiply_by_lane",  # a multiplication can take its factor from one lane
    "multiply_halves",  # the halves of a lane can be multiplied, as `packed` needs
    "permute_bytes",  # across a whole vector, not only within 16 bytes
    "rotate",  # without it, a permutation's 64-bit words are bit-interleaved
    "rotated_operand",  # scalar logic rotates an operand for free
    "shift_right_rounded",
    "shuffle",  # the table's `shuffles` serve
    "single_element",  # a load or store moves one element
    "ternary_logic",  # one vector instruction gives any function of three bits
    "two_operands",  # scalar arithmetic overwrites an operand
]
# Operations of recipes that can be made from others.
Composable = Literal[
    "abs",
    "min",
    "max",
    "min_unsigned",
    "shift_right",
    "rotate_left",
    "mul",
    "mul_high",
    "mul_high_unsigned",
    "mul_round",
]


class HasRole:
    """An operand, at any stage."""

    __slots__ = ()
    role: Role

    @property
    def reads(self) -> bool:
        return self.role != "write"

    @property
    def writes(self) -> bool:
        return self.role in ("write", "modify")


class RegisterFile(Table):
    registers: tuple[str, ...]  # in the order that the allocator prefers them
    callee_saved: tuple[str, ...] = ()
    load: str  # timing classes
    store: str
    move: str
    short_registers: tuple[str, ...] = ()  # whose spills have a shorter encoding
    short_transfers: str = ""  # a regular expression for the loads and stores that have one too


class View(Table):
    """A way to spell the registers of a file, such as their low halves.

    Templates write VIEW<name>. The views `vector` and `scalar` must exist. A `vector` of under
    4 bytes is a limb, and a wider view is then an aligned run of registers.
    """

    file: str
    bytes: PositiveInt
    names: tuple[str, ...] = ()  # by default, the file's own


class Form(Table):
    """Instructions that share their operands' roles and their timing."""

    mnemonics: tuple[str, ...]
    operands: tuple[Role, ...]  # one in brackets is memory, with that role
    timing: str = Field(min_length=1)
    when: str = ""  # a regular expression that the line must contain
    flags: Literal["none", "read", "write", "modify"] = "none"
    branch: bool = False
    # What a memory operand costs: the access too, the access alone, or nothing beyond `timing`.
    access: Literal["added", "alone", "included"] = "added"
    memory_source: bool = False  # the last register may be a memory operand instead
    implicit: dict[str, Role] = {}  # registers that it uses without naming them
    classes: tuple[str, ...] = ()  # of the registers that each operand may be; "" for any
    copies: bool = False  # it does nothing if its two operands are the same
    needs: Identifier | None = None  # a feature that not every core's `features` list


class Shuffle(Table):
    """Two vectors from two; lanes are numbered through the first input, then the second."""

    first: tuple[int, ...]
    second: tuple[int, ...]
    cost: PositiveInt = 1
    lane_bits: LaneBits = LANE_BITS

    def on_lanes_of(self, bits: int) -> "Shuffle":
        """The same movement, with each of its lanes seen as several narrower ones."""
        parts = self.lane_bits // bits
        first, second = (
            tuple(parts * lane + part for lane in lanes for part in range(parts))
            for lanes in (self.first, self.second)
        )
        return self.model_copy(update={"first": first, "second": second, "lane_bits": bits})


class Fusion(Table):
    pair: str  # a regular expression for two instructions, joined by "; "
    into: str


class Alternative(Table):
    """Two ways to the same results. docs/search.md says how to write them."""

    this: str = Field(pattern=r"\S")  # lines; view<name> is any register, {{ name }} a blank
    # A template; if it writes nothing, it does not apply. It and `when` also have `vector_bytes`,
    # `takes_memory(mnemonic)` and `digits("c", bits)`, the signed terms of a constant vector<c>.
    that: str
    when: str = "true"  # a condition of Jinja's, on the blanks


class Pattern(Table):
    """How to price the disassembled instructions that start with a regular expression."""

    pattern: str
    timing: str
    # Of its first registers, where Capstone cannot be trusted to know. The others are read.
    roles: tuple[Role, ...] | None = None
    kind: Literal["load", "store", "indexed-store", "multiple", "branch", "predicate"] | None = None


class Toolchain(Table):
    """What builds for an architecture on a machine of another."""

    prefix: Word  # of gcc and ar
    packages: str  # Debian's
    flags: tuple[Word, ...] = ()
    bare_metal: bool = False


class Isa(Table):
    extends: str | None = None  # these keys lie over its keys, and these instructions come first
    architecture: str  # what contracts call it
    templates: tuple[str, ...]  # folders, the most specific first
    optional_templates: tuple[str, ...] = ()  # folders that `tune` tries as a kernel's `idioms`
    lacks: tuple[Identifier, ...] = ()  # it inherits no instruction that `needs` one of these
    toolchain: Toolchain
    address: str  # how {base} and {offset} are spelt
    reach: PositiveInt = 1 << 20  # the first offset that an address cannot have
    unscaled_reach: PositiveInt | None = None  # if less, for one that is negative or misaligned
    arguments: tuple[str, ...]
    result: str
    scratch: str | None = None  # where the frame leaves the address of its scratch bytes
    operations: dict[Operation, tuple[LaneBits, ...]] = {}  # the widths of lane that have each
    composed: dict[Composable, tuple[LaneBits, ...]] = {}  # those that must make it from others
    fuses_branches: bool = False
    compress: Literal["lane-indices", "byte-indices", "native"]
    files: dict[str, RegisterFile]
    views: dict[str, View]
    # The registers to which some operands are confined. With limbs, `pointer` can address memory.
    classes: dict[str, tuple[str, ...]] = {}
    # With limbs, the true reach of a `load`, `store` or `fetch`. Without one, the pointer steps on.
    displacements: dict[str, PositiveInt] = {}
    shuffles: dict[str, Shuffle] = {}
    disassembly: tuple[Pattern, ...] = ()
    fusions: tuple[Fusion, ...] = ()
    alternatives: dict[Identifier, Alternative] = {}
    instructions: tuple[Form, ...]

    @property
    def vector_bytes(self) -> int:
        return self.views["vector"].bytes

    @property
    def has_limbs(self) -> bool:
        """Whether a lane takes several registers."""
        return 8 * self.vector_bytes < LANE_BITS

    @property
    def limb_file(self) -> RegisterFile:
        return self.files[self.views["vector"].file]

    def span(self, view: str) -> int:
        """The neighbouring registers that make up one of this view."""
        return self.views[view].bytes // self.vector_bytes if self.has_limbs else 1

    def has(self, operation: Operation, lane_bits: int = LANE_BITS) -> bool:
        """What the table does not say follows from the shape of its registers."""
        if operation in self.operations:
            return lane_bits in self.operations[operation]
        bits = 8 * self.vector_bytes
        has_vectors = bits > LANE_BITS  # else a "vector" is a general register
        match operation:
            case "broadcast" | "shuffle":
                return has_vectors
            case "bit_fields" | "single_element":
                return self.has_limbs or (not has_vectors and lane_bits == bits)
            case "mulmod":
                return lane_bits == LANE_BITS
            case "rotate":
                return lane_bits <= bits
            case "compare_to_mask":
                return "mask" in self.views
        return False

    def shuffles_for(self, lane_bits: int) -> dict[str, Shuffle]:
        """Those that keep lanes of this width whole, numbered in such lanes."""
        return {
            name: shuffle.on_lanes_of(lane_bits)
            for name, shuffle in self.shuffles.items()
            if shuffle.lane_bits >= lane_bits
        }

    @cached_property
    def forms(self) -> dict[tuple[str, int], list[Form]]:
        index: dict[tuple[str, int], list[Form]] = {}
        for form in self.instructions:
            for mnemonic in form.mnemonics:
                index.setdefault((mnemonic, len(form.operands)), []).append(form)
        return index

    @cached_property
    def timing_classes(self) -> dict[str, list[str]]:
        """All that a core must time, each with its mnemonics."""
        classes: dict[str, list[str]] = {}
        for form in self.instructions:
            classes.setdefault(form.timing, []).extend(form.mnemonics)
        for pattern in self.disassembly:
            classes.setdefault(pattern.timing, ["compiled code"])
        for name, file in self.files.items():
            for timing in file.load, file.store, file.move:
                classes.setdefault(timing, [f"{name} transfers"])
        return {timing: list(dict.fromkeys(names)) for timing, names in classes.items()}

    def form(self, mnemonic: str, operand_count: int, line: str) -> Form | None:
        candidates = self.forms.get((mnemonic, operand_count), [])
        return next((form for form in candidates if re.search(form.when, line)), None)

    def can_address(self, offset: int, size: int) -> bool:
        if self.unscaled_reach and (offset < 0 or offset % size):
            return -self.unscaled_reach <= offset < self.unscaled_reach
        return abs(offset) < self.reach

    def file_of(self, register: str) -> str:
        return next(name for name, file in self.files.items() if register in file.registers)

    def spell(self, view: str, register: str) -> str:
        spelling = self.views[view]
        registers = self.files[spelling.file].registers
        return (spelling.names or registers)[registers.index(register)]


class Timing(Table):
    latency: Cycles
    ports: tuple[str, ...] = ()  # for each micro-operation, the ports that can take it
    busy: int = Field(default=1, ge=1, le=MAX_CYCLES)  # cycles for which each holds its port
    slots: int = Field(default=1, ge=1, le=MAX_CYCLES)  # of the core's width
    early: bool = False  # its last register operand is needed a cycle before the others
    source: str = Field(min_length=1)


class Stalls(Table):
    """Cycles that an instruction gains or loses by the one before it."""

    first_load: Cycles  # of several in a row
    load_after_store: Cycles
    store_after_load: int = Field(ge=-MAX_CYCLES, le=MAX_CYCLES)
    fresh_address: Cycles  # made by the instruction before
    # Only compiled code meets these.
    writeback_after_load: Cycles = 0
    indexed_store: Cycles = 0  # unless it follows a load
    indirect_branch: Cycles = 0
    misaligned_target: Cycles = 0
    folded_predicate: int = Field(default=0, ge=-MAX_CYCLES, le=MAX_CYCLES)
    unaligned_transfer: Cycles = 0  # for each bus transfer past the first


class Core(Table):
    description: str
    isa: str
    width: int = Field(ge=1, le=64)
    window: int = Field(ge=0, le=4096)  # instructions that can wait to issue; 0 means in order
    ports: tuple[str, ...]
    first_slot: tuple[str, ...] = ()  # an instruction that takes all these must lead its cycle
    last_slot: str | None = None  # an instruction that takes this port ends its cycle
    variable_time: tuple[Annotated[str, StringConstraints(to_lower=True)], ...] = ()
    extensions: tuple[Identifier, ...] | None = None  # all that it has; the checker refuses others
    features: tuple[Identifier, ...] = ()  # what a processor needs to run its code
    prefers: tuple[Identifier, ...] = ()  # and what it needs for run-time dispatch to choose it
    processors: tuple[str, ...] = ()  # patterns for the identities of those that it models
    compiler_flags: tuple[Word, ...] = ()
    stalls: Stalls | None = None
    sources: dict[str, str]
    timings: dict[str, Timing]
    superseded: dict[str, Timing] = {}  # schedules that were stored under these still serve


@dataclass(frozen=True)
class Machine:
    """A core, its instruction set, and the registers that a target lets kernels use."""

    name: str
    core: Core
    isa: Isa
    registers: dict[str, tuple[str, ...]]
