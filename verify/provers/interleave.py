"""Proves absorbing into a bit-interleaved Keccak state, and squeezing from it."""

from .. import bits
from ..functions import Interleave
from ..graph import Node
from ..machine import Machine
from ..reference import INTERLEAVED_BITS
from ..regions import entry_element
from ..vectors import lanes
from ..violation import Violation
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
