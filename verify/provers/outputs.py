"""What a function left in its buffers."""

from ..core.machine import Machine
from ..core.vectors import Vector, lanes
from ..core.violation import Violation


def final_elements(machine: Machine, name: str) -> Vector:
    region, argument = machine.memory.buffers[name], machine.contract.argument(name)
    for byte in range(0 if region.scattered else argument.size):
        if byte not in region.cells:
            position = 8 * byte // argument.bits
            raise Violation(
                "function", f"returns without writing {name}[{position}]", machine.address
            )
    return lanes(region.read(0, argument.size), argument.bits)


def last_store(machine: Machine, name: str, position: int) -> int:
    """The instruction that wrote an element, or the return if none did."""
    byte = position * machine.contract.argument(name).bits // 8
    for store in reversed(machine.memory.buffers[name].stores):
        if 0 <= 8 * (byte - store.offset.constant) < sum(piece.width for piece in store.value):
            return store.address
    return machine.address
