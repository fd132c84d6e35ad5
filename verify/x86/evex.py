"""Reads the operands of an EVEX instruction, and checks Capstone's text against the bytes.

Capstone 5.0 scales the one-byte displacement of a storing vmovq wrongly.
"""

import re
from dataclasses import replace

from .operands import Address, Broadcast, Masked, MaskRegister, Operand, parse_operand

_DECORATED = re.compile(r"(.*?)(?: \{k([1-7])\}( \{z\})?|\{1to(\d+)\})?")


def parse_operands(code: bytes, text: str, lane_width: int) -> list[Operand]:
    """Raises KeyError or ValueError for what is not modelled, or not decoded faithfully."""
    operands = [_parse(code, operand, lane_width) for operand in text.split(", ")]
    mask, broadcasts, zeroes = code[3] & 7, bool(code[3] & 0x10), bool(code[3] & 0x80)
    first = operands[0]
    masking = (first.mask.number, first.zeroing) if isinstance(first, Masked) else (0, False)
    if masking != (mask, zeroes) or broadcasts != any(isinstance(x, Broadcast) for x in operands):
        raise ValueError(text)
    return operands


def _parse(code: bytes, text: str, lane_width: int) -> Operand:
    match = _DECORATED.fullmatch(text)
    assert match
    plain, mask, zeroing, copies = match.groups()
    operand = parse_operand(plain)
    if isinstance(operand, Address):
        operand = _rescaled(code, operand)
        if copies:
            return Broadcast(operand, int(copies) * operand.width)
    return Masked(operand, MaskRegister(int(mask)), bool(zeroing), lane_width) if mask else operand


def _rescaled(code: bytes, address: Address) -> Address:
    """In every modelled instruction, a one-byte displacement counts in units of the operand."""
    mode, has_index_byte = code[5] >> 6, code[5] & 7 == 4
    if mode != 1:
        return address
    units = int.from_bytes(code[6 + has_index_byte :][:1], "little", signed=True)
    return replace(address, displacement=units * address.width // 8)
