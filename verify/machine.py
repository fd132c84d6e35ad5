"""Runs a function on symbolic data. Each ISA adds its registers, decoder and semantics."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from inspect import signature

from . import bits, graph
from .contract import Contract
from .graph import Node
from .image import Image
from .memory import Memory
from .violation import Violation, refuse_instruction

_MOST_STEPS = 200_000
_MOST_NODES = 1_000_000

Flag = Callable[[], Node] | None
"""Computes a condition flag when it is asked for; None if the flag is not modelled."""


@dataclass(frozen=True)
class Instruction:
    size: int
    mnemonic: str
    text: str
    execute: Callable[[], None]


class Machine(ABC):
    def __init__(self, image: Image, contract: Contract, pointer_bits: int) -> None:
        self.image = image
        self.contract = contract
        self.memory = Memory(image, contract, pointer_bits)
        self.return_address = bits.junk("the return address", pointer_bits)
        self.flags: dict[str, Flag] = {}
        self.address = image.entry
        # Where to go after this instruction; None once the function has returned.
        self.next: int | None = image.entry
        self.instructions: dict[int, Instruction] = {}
        self.last_writers: dict[str, int] = {}  # by register: the instruction to blame
        self.timing_leak: Violation | None = None
        self._is_variable_time = False

    @abstractmethod
    def decode(self, code: bytes) -> Instruction:
        """The instruction that `code` starts with, which lies at `self.address`."""

    @abstractmethod
    def check_convention(self) -> None:
        """Raises a Violation unless the registers are as the caller needs them on return."""

    @abstractmethod
    def result(self) -> Node:
        """The 32-bit return value."""

    @abstractmethod
    def named_registers(self) -> Mapping[str, Sequence[Node]]:
        """What each whole register holds now, in pieces."""

    def run(self) -> None:
        try:
            for _ in range(_MOST_STEPS):
                if self.next is None:
                    return
                self._step(self.next)
            raise Violation("function", f"has not returned after {_MOST_STEPS} instructions")
        except Violation as violation:
            violation.address = self.address
            raise
        finally:
            graph.set_origin(None)

    def _step(self, address: int) -> None:
        instruction = self.instructions.get(address) or self._fetch(address)
        self.address, self.next = address, address + instruction.size
        spellings = {instruction.mnemonic, instruction.mnemonic.removesuffix("s")}  # as in `muls`
        self._is_variable_time = not spellings.isdisjoint(self.contract.variable_time)
        graph.set_origin(address)
        instruction.execute()
        if graph.size() > _MOST_NODES:
            raise Violation("function", f"computes more than the budget of {_MOST_NODES} values")

    def _fetch(self, address: int) -> Instruction:
        section = self.image.section_at(address)
        is_code = section and section.executable and not section.writable
        if section is None or not is_code:
            raise Violation("memory", "runs out of the code")
        self.address, offset = address, address - section.address
        instruction = self.instructions[address] = self.decode(section.data[offset : offset + 16])
        for byte in range(address, address + instruction.size):
            if byte in self.image.unresolved:
                raise Violation("function", self.image.unresolved[byte])
        return instruction

    def applied(
        self, meaning: Callable[..., None], operands: Sequence[object]
    ) -> Callable[[], None]:
        """An instruction's effect, unless its meaning is for another number of operands."""
        fits = _accepts(meaning, len(operands))
        return partial(meaning, self, *operands) if fits else refuse_instruction

    def check_preserved(self, now: Mapping[str, Node], on_entry: Mapping[str, Node]) -> None:
        for name, value in now.items():
            if value is not on_entry[name]:
                culprit = self.last_writers[name]
                raise Violation("abi", f"returns with the callee-saved {name} changed", culprit)

    def pointer_to(self, target: int) -> Node:
        """What the current instruction means by an address relative to itself."""
        for field in range(self.address, self.address + self.instructions[self.address].size):
            if field in self.image.references:
                return self._pointer_into(self.image.references[field], target)
        return self.code_pointer(target)

    def code_pointer(self, target: int) -> Node:
        """An address in the section of the current instruction."""
        earlier = [section for section in self.image.sections if section.address <= self.address]
        return self._pointer_into(len(earlier) - 1, target)

    def _pointer_into(self, section: int, target: int) -> Node:
        base = self.memory.sections[section]
        return bits.add(base, bits.const(target - self.image.sections[section].address, base.width))

    def jump(self, pointer: Node) -> None:
        """Goes to a place in the code, or returns if given the return address."""
        if pointer is self.return_address:
            self.next = None
            return
        base, offset = bits.split_offset(pointer)
        for start, section in zip(self.memory.sections, self.image.sections, strict=True):
            if base is start and 0 <= offset < len(section.data):
                self.next = section.address + offset
                return
        raise Violation("abi", "goes neither to its caller nor to its own code")

    def decide(self, value: Node, use: str) -> int:
        """The value of something that must not depend on data, such as a branch's condition."""
        if value.op == "const":
            return value.value
        if value.secret:
            raise Violation("constant-time", f"{use} depends on {describe_secret(value)}")
        raise Violation("function", f"cannot follow {use} that depends on data or on an address")

    def flag(self, name: str) -> Node:
        if compute := self.flags.get(name):
            return compute()
        raise Violation(
            "function", f"reads the {name} flag, which is undefined or not modelled here"
        )

    def note_operand(self, pieces: Iterable[Node]) -> None:
        """To be called with each value that an instruction reads."""
        for piece in pieces if self._is_variable_time else ():
            if piece.secret and not self.timing_leak:
                message = f"a variable-time instruction sees {describe_secret(piece)}"
                self.timing_leak = Violation("constant-time", message, self.address)


@cache
def _accepts(meaning: Callable[..., None], count: int) -> bool:
    try:
        signature(meaning).bind("state", *range(count))
    except TypeError:
        return False
    return True


def describe_secret(value: Node) -> str:
    source = next(node.variable for node in graph.unknowns(value) if node.secret)
    is_buffer = source.name.isidentifier()
    return f"the secret {source.name}[{source.position}]" if is_buffer else source.name
