"""Signing the return address. Cores without pointer authentication take these as no-ops.

A signed address is an unknown, which covers both kinds of core.
"""

from collections.abc import Callable
from functools import partial

from ..core import bits
from ..core.violation import Violation
from .operands import STACK, Register
from .state import LINK, State


def _sign(key: str, m: State) -> None:
    address = m.registers[LINK]
    if address is not m.return_address and bits.split_offset(address)[0] not in m.memory.sections:
        raise Violation("abi", "signs x30 when it holds no plain return address")
    signed = bits.junk(f"signed return address {len(m.signed)}", 64)
    m.signed[signed] = key, m.registers[STACK], address
    m.write(Register(LINK, 64), signed)


def _authenticate(key: str, m: State) -> None:
    if m.registers[LINK] not in m.signed:
        raise Violation("abi", "authenticates x30, which holds no signed address")
    signing_key, stack, address = m.signed[m.registers[LINK]]
    if signing_key != key or stack is not m.registers[STACK]:
        raise Violation("abi", "authenticates x30 with another key or stack pointer than signed it")
    m.write(Register(LINK, 64), address)


SEMANTICS: dict[str, Callable[..., None]] = {
    **{f"paci{key}sp": partial(_sign, key) for key in "ab"},
    **{f"auti{key}sp": partial(_authenticate, key) for key in "ab"},
}
