"""Proves absorbing into a bit-interleaved Keccak state, and squeezing from it."""

from ..core import bits
from ..core.graph import Node
from ..core.machine import Machine
from ..core.regions import entry_element
from ..core.vectors import lanes
from ..core.violation import Violation
from ..functions import Interleave
from ..reference import INTERLEAVED_BITS
from .outputs import final_elements, last_store
from .solver import counterexample


def prove_interleave(machine: Machine, f: Interleave) -> None:
    def on_entry(name: str) -> list[Node]:
        argument = machine.contract.argument(name)
        elements = [entry_element(machine.contract, argument, i) for i in range(argument.count)]
        return list(lanes(elements, 64))

    output = f.state if f.absorb else f.data
    written, states = lanes(final_elements(machine, output), 64), on_entry(f.state)
    for lane, data in enumerate(on_entry(f.data) if f.absorb else written):
        interleaved = bits.concat([bits.extract(data, bit, 1) for bit in INTERLEAVED_BITS])
        wanted = bits.xor(written[lane], states[lane]) if f.absorb else states[lane]
        if (witness := counterexample(bits.eq(interleaved, wanted))) is not None:
            store = last_store(machine, output, lane if f.absorb else 8 * lane)
            raise Violation("function", f"lane {lane} of {output} is wrong", store, [witness])
