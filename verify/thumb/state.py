"""The ARMv7-M registers, access to operands, and the AAPCS."""

from collections.abc import Callable

from ..core import bits
from ..core.contract import Contract
from ..core.graph import Node
from ..core.machine import Machine
from ..core.sections import Image
from ..core.violation import Violation
from .operands import GENERAL, SINGLES, Address, Immediate, Linked, Register

_IN_REGISTERS = 4  # arguments; the rest are on the stack
_CALLEE_SAVED = (*GENERAL[4:12], "sp", *SINGLES[16:])


def word(value: int) -> Node:
    return bits.const(value, 32)


def _rotate(x: Node, count: int) -> Node:
    return bits.concat([bits.extract(x, count, 32 - count), bits.extract(x, 0, count)])


SHIFTS: dict[str, Callable[[Node, int], Node]] = {
    "lsl": bits.shl,
    "lsr": bits.lshr,
    "asr": bits.ashr,
    "ror": lambda x, count: _rotate(x, count % 32) if count % 32 else x,
}


class State(Machine):
    def __init__(self, image: Image, contract: Contract) -> None:
        super().__init__(image, contract, pointer_bits=32)
        self.address = self.next = image.entry & ~1  # the low bit of a symbol means Thumb
        self.registers = {n: bits.junk(f"the caller's {n}", 32) for n in (*GENERAL, *SINGLES)}
        self.conditions: list[str] = []  # of the instructions that remain in an IT block
        passed, stacked = (
            self.memory.arguments[:_IN_REGISTERS],
            self.memory.arguments[_IN_REGISTERS:],
        )
        self.registers.update(zip(GENERAL, passed, strict=False))
        self.registers["lr"] = self.return_address
        stack = self.memory.open_stack(align=8, end=4 * len(stacked))
        self.write(Register("sp"), stack)
        if stacked:
            self.memory.store(stack, stacked, 4, self.address)
        self._on_entry = dict(self.registers)

    def pass_through_veneer(self) -> None:
        self.flags = {}
        self.write(Register("r12"), self.left_by_veneer("r12", 32))

    def check_convention(self) -> None:
        self.check_preserved({name: self.registers[name] for name in _CALLEE_SAVED}, self._on_entry)

    def result(self) -> Node:
        return self.registers["r0"]

    def named_registers(self) -> dict[str, list[Node]]:
        return {name: [value] for name, value in self.registers.items()}

    def read(self, operand: Register | Immediate | Linked) -> Node:
        if isinstance(operand, Linked):
            return bits.zext(operand.value, 32)
        if isinstance(operand, Immediate):
            return word(operand.value)
        if operand.name == "pc":
            return self.code_pointer(self.address + 4)
        value = self.registers[operand.name]
        self.note_operand([value])
        return SHIFTS[operand.shift](value, operand.amount)

    def write(self, register: Register, value: Node) -> None:
        assert value.width == 32
        if register.name == "pc":
            raise Violation("function", "cannot follow a computed jump")
        if register.name == "sp":
            # An exception stacks its frame right below the stack pointer: there is no red zone.
            self.memory.move_stack(value, red_zone=0)
            if bits.split_offset(value)[1] % 4:
                raise Violation("abi", "the stack pointer is not a multiple of 4")
        self.registers[register.name] = value
        self.last_writers[register.name] = self.address

    def literal_base(self) -> Node:
        """What `adr` and a load from a literal count from."""
        section = self.image.section_at(self.address)
        if section is None or section.align < 4:
            raise Violation("memory", "counts from an aligned pc; align the section to 4 bytes")
        return self.code_pointer(self.address + 4 & ~3)

    def pointers(self, place: Address) -> tuple[Node, Node]:
        """The address of an access, and what its base register holds afterwards."""
        base = self.literal_base() if place.base.name == "pc" else self.read(place.base)
        moved = bits.add(base, self.read(place.offset))
        return base if place.post_indexed else moved, moved if place.writeback else base

    def exchange(self, target: Node) -> None:
        """A branch through a register. Its low bit must say Thumb, or a Cortex-M faults."""
        if target is not self.return_address:
            if bits.split_offset(target)[1] % 2 == 0:
                raise Violation("abi", "branches neither to its caller nor to a Thumb address")
            target = bits.sub(target, word(1))
        self.jump(target)
